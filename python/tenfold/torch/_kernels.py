"""Puts the routes into torch's dispatcher.

They are kernels of ATen's reductions under a dispatch key that every other op falls through. So
other ops cost no more, as they would under a `TorchFunctionMode`, and nothing that threads share
changes on entry or exit, as it would if the CPU's kernels were replaced.

A call that records a gradient is passed on to torch's autograd with a second key, which brings it
back underneath. So the graph is torch's own, and its backward pass may run outside the block.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold import _torch_internals as internals
from tenfold._torch_internals import bits_of, is_profiling, never_traced
from tenfold.torch._autograd import may_record
from tenfold.torch._grouped_routes import GROUPED_ROUTES
from tenfold.torch._keys import (
    LOWER_KEY,
    LOWER_KEY_NAME,
    ON_ANY_DEVICE,
    OPAQUE_KEYS,
    PLAIN_TYPES,
    UNUSUAL_KEYS,
    UPPER_KEY,
    UPPER_KEY_NAME,
    is_plain_sparse_call,
    without_keys,
)
from tenfold.torch._model.safe_ops import SAFE_REDUCTIONS
from tenfold.torch._operations import follows_numpy
from tenfold.torch._routes import ROUTES, Declined, Direct, Route
from tenfold.torch._select_routes import SELECT_ROUTES, SELF_RECORDING
from tenfold.torch._sparse_routes import SPARSE_ROUTES
from tenfold.torch._uncovered import report
from tenfold.torch._unique_routes import UNIQUE_ROUTES

ALL_ROUTES = ROUTES | GROUPED_ROUTES | SELECT_ROUTES | UNIQUE_ROUTES


def _kernel(overload: Any, route: Route, key: Any) -> Callable[..., Any]:
    if outs := internals.names_of_outs(overload):
        route = partial(_into_outs, route, outs)
    kernel = _python_kernel(overload, route, key)
    if not isinstance(route, Direct):
        return kernel
    # Between a model's layers the caches are cold, and Python code costs more than the reduction.
    dtypes = [each for each in route.dtypes if follows_numpy(route.op, each)]
    return _core.reduction_shortcut(kernel, route.op.number, dtypes, is_profiling, ON_ANY_DEVICE)


def _python_kernel(overload: Any, route: Route, key: Any) -> Callable[..., Any]:
    if key is LOWER_KEY:
        route = partial(_under_autograd, route)
    defers_gradients = key is UPPER_KEY and overload not in SELF_RECORDING

    @never_traced
    def kernel(keys: Any, x: Tensor, /, *arguments: Any, **options: Any) -> Any:
        if type(x) in PLAIN_TYPES and not bits_of(keys) & UNUSUAL_KEYS:
            if defers_gradients and (may_record(x) or _any_may_record(arguments)):
                keys = keys.add(LOWER_KEY)
            elif not isinstance(results := route(x, *arguments, **options), Declined):
                return results
        results = overload.redispatch(keys.remove(key), x, *arguments, **options)
        if (key is LOWER_KEY or bits_of(keys) & OPAQUE_KEYS) and _may_vary(overload, x, results):
            report(overload)
        return results

    return kernel


@never_traced
def _sparse_kernel(overload: Any, route: Route, keys: Any, /, *arguments: Any, **outs: Any) -> Any:
    """The lower key never sees a sparse call, so one that is yet to be recorded stays torch's."""
    tensors = (*arguments, *outs.values())
    if is_plain_sparse_call(keys) and all(type(each) in PLAIN_TYPES for each in tensors):
        is_above_autograd = bits_of(keys) & ON_ANY_DEVICE.autograd
        if not (is_above_autograd and _any_may_record(tensors)):
            with without_keys(), torch.no_grad():
                if not isinstance(results := route(*arguments, **outs), Declined):
                    return results
    return internals.pass_on(overload, keys.remove(UPPER_KEY), *arguments, **outs)


def _may_vary(overload: Any, x: Tensor, results: Any) -> bool:
    """Whether torch's own results may depend on the batch, the threads or the processor."""
    first = results[0] if isinstance(results, tuple) else results
    is_inexact = first.is_floating_point() or first.is_complex()
    is_listed = overload.overloadpacket.__name__.removesuffix("_") in SAFE_REDUCTIONS
    return is_inexact and not is_listed and not x.is_meta and x.numel() > 0


def _any_may_record(arguments: tuple[Any, ...]) -> bool:
    return any(isinstance(each, Tensor) and may_record(each) for each in arguments)


def _under_autograd(route: Route, /, *arguments: Any, **options: Any) -> Any:
    with internals.seeing_tangents():
        return route(*arguments, **options)


def _into_outs(
    route: Route, names: list[str], x: Tensor, /, *arguments: Any, **options: Any
) -> Any:
    outs = tuple(options.pop(name) for name in names)
    if any(map(may_record, outs)):
        return Declined("`out` is recording a gradient")
    if isinstance(returned := route(x, *arguments, **options), Declined):
        return returned
    pairs = list(zip(outs, returned if len(outs) > 1 else [returned], strict=True))
    if not all(_fits(out, result) for out, result in pairs):
        return Declined("`out` has another dtype, device or shape than the result")
    for out, result in pairs:
        (out if out.numel() else out.resize_(result.shape)).copy_(result)
    return outs if len(outs) > 1 else outs[0]


def _fits(out: Tensor, result: Tensor) -> bool:
    same_kind = (out.dtype, out.device) == (result.dtype, result.device)
    return same_kind and (out.shape == result.shape or not out.numel())


def _register() -> tuple[torch.library.Library, ...]:
    """The registrations last as long as what this returns."""
    others = torch.library.Library("_", "IMPL")
    others.fallback(torch.library.fallthrough_kernel, UPPER_KEY_NAME)
    internals.let_higher_order_ops_through(UPPER_KEY)

    reductions = torch.library.Library("aten", "IMPL")
    for overload, route in ALL_ROUTES.items():
        for key, name in ((UPPER_KEY, UPPER_KEY_NAME), (LOWER_KEY, LOWER_KEY_NAME)):
            reductions.impl(overload, _kernel(overload, route, key), name, with_keyset=True)
    for overload, route in SPARSE_ROUTES.items():
        kernel = partial(_sparse_kernel, overload, route)
        reductions.impl(overload, kernel, UPPER_KEY_NAME, with_keyset=True)
    return others, reductions


_libraries = _register()
