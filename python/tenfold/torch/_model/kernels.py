"""Puts the routes of `reproducible()` into torch's dispatcher, and a watch over all other ops.

The block adds two keys to its thread's calls. Safe ops fall through both. Any other op meets the
watch key first, as it was called, and the lower key last, with dense tensors and beneath autograd.
So the graph is torch's own, except for attention.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold import _torch_internals as internals
from tenfold._adapters.torch import internals as register_with_extension
from tenfold._torch_internals import bits_of, never_traced, pass_on
from tenfold.torch._kernels import ALL_ROUTES
from tenfold.torch._keys import (
    LOWER_KEY,
    LOWER_KEY_NAME,
    ON_THE_CPU,
    OPAQUE_KEYS,
    WATCH_KEY,
    WATCH_KEY_NAME,
    without_keys,
)
from tenfold.torch._model import safe_ops
from tenfold.torch._model.arguments import broadcast_together, broadcasts
from tenfold.torch._model.gradients import batch_of
from tenfold.torch._model.ops import call
from tenfold.torch._model.routes import route_of
from tenfold.torch._routes import FLOATS, Declined
from tenfold.torch._uncovered import report

Kernel = Callable[..., Any]

_aten: Any = torch.ops.aten
_CPU, _META = internals.bits_named("CPU"), internals.bits_named("Meta")

_REDUCTIONS = {op.name() for op in ALL_ROUTES}


def _names(text: str) -> set[str]:
    return {f"aten::{name}" for name in safe_ops.words(text)}


# Those that a model runs for every token. The extension serves their plainest calls by itself.
_SHORTCUTS = _names(
    """
    mm addmm bmm _softmax _log_softmax exp expm1 log log1p log2 sqrt rsqrt sin cos tanh erf sigmoid
    silu gelu pow.Tensor_Scalar
    """
)
# It hands these straight to torch, unless they have an `alpha` or are complex.
_GUARDED = _names(
    "add.Tensor add_.Tensor sub.Tensor mul.Tensor mul_.Tensor div.Tensor div_.Tensor _to_copy"
)


@cache
def _is_left_to_torch(whole_name: str) -> bool:
    """Whether an op is safe, or only calls others."""
    namespace, _, name = whole_name.partition("::")
    if namespace != "aten":
        return namespace in safe_ops.SAFE_NAMESPACES or internals.is_composite(whole_name)
    bare = name.partition(".")[0]
    if bare in safe_ops.SAFE or bare.removesuffix("_") in safe_ops.SAFE:
        return name not in safe_ops.EXCEPTIONS
    if bare.startswith("_foreach_"):  # on the CPU, a loop over the plain op
        return True
    return internals.is_composite(whole_name) and not bare.startswith("fbgemm")


@never_traced
def _watch(keys: Any, op: Any, /, *arguments: Any, **options: Any) -> Any:
    if not route_of(op) or bits_of(keys) & OPAQUE_KEYS:
        if not _is_left_to_torch(op.name()):
            report(op)
        keys = keys.remove(LOWER_KEY)
    return pass_on(op, keys.remove(WATCH_KEY), *arguments, **options)


@never_traced
def _serve(keys: Any, op: Any, /, *arguments: Any, **options: Any) -> Any:
    keys = keys.remove(LOWER_KEY)
    if _is_left_to_torch(op.name()):
        return pass_on(op, keys, *arguments, **options)
    is_exact = bits_of(keys) == _META
    if bits_of(keys) == _CPU and (route := route_of(op)):
        if not isinstance(results := route(*arguments, **options), Declined):
            return results
        is_exact = results.is_exact
    with without_keys():  # so that torch's own error comes before any report
        results = pass_on(op, keys, *arguments, **options)
    if not is_exact:
        report(op)
    return results


@never_traced
def _for_op(kernel: Kernel, name: str, keys: Any, /, *arguments: Any, **options: Any) -> Any:
    return kernel(keys, internals.op_named(name), *arguments, **options)


@never_traced
def _linear(keys: Any, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """torch adds the bias before rounding or after, by the layout, unless `x` is a matrix."""
    proceed = partial(_aten.linear.default.redispatch, keys.remove(WATCH_KEY))
    if (
        bias is None
        or x.ndim in (0, 2)
        or weight.ndim != 2
        or bits_of(keys) & OPAQUE_KEYS
        or not x.numel()
    ):
        return proceed(x, weight, bias)
    return proceed(x.reshape(-1, x.shape[-1]), weight, bias).view(*x.shape[:-1], len(weight))


@never_traced
def _attention(
    keys: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    **options: Any,
) -> Any:
    """torch chooses between two algorithms, by the layout and by what records a gradient."""
    given = (q, k, v, attn_mask)
    if torch.is_autocast_enabled("cpu"):
        q, k, v, attn_mask = (_as_autocast_does(each) for each in given)
    if (
        dropout_p == 0
        and not bits_of(keys) & OPAQUE_KEYS
        and all(each is None or _holds_its_data(each) for each in given)
        and not internals.may_have_tangents()
        and _torch_accepts(q, k, v, attn_mask, options.get("enable_gqa", False))
    ):
        return call("attention", q, k, v, attn_mask, is_causal, options.get("scale"), True)
    op = _aten.scaled_dot_product_attention.default
    return op.redispatch(keys.remove(WATCH_KEY), *given, dropout_p, is_causal, **options)


def _holds_its_data(x: Tensor) -> bool:
    return x.is_cpu and type(x).__torch_dispatch__ is Tensor.__torch_dispatch__


def _as_autocast_does(x: Any) -> Any:
    is_cast = x is not None and x.is_floating_point() and x.dtype != torch.float64
    return x.to(torch.get_autocast_dtype("cpu")) if is_cast else x


def _torch_accepts(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, shares_heads: bool
) -> bool:
    if (
        min(q.ndim, k.ndim, v.ndim) < 2
        or not q.dtype == k.dtype == v.dtype
        or q.dtype not in FLOATS
    ):
        return False
    if q.shape[-1] != k.shape[-1] or k.shape[-2] != v.shape[-2]:
        return False
    batches = [list(x.shape[:-2]) for x in (q, k, v)]
    if shares_heads and all(
        batch and batch[-1] and not q.shape[-3] % batch[-1] for batch in batches
    ):
        batches = [[*batch[:-1], q.shape[-3]] for batch in batches]
    if not broadcast_together(*batches):
        return False
    return mask is None or (
        mask.dtype in (torch.bool, torch.float32, q.dtype)
        and broadcasts(mask.shape, (*batch_of(q, k, v), q.shape[-2], k.shape[-2]))
    )


@never_traced
def _layer_norm(keys: Any, /, *arguments: Any) -> Any:
    return _aten.layer_norm.default.redispatch(keys.remove(WATCH_KEY), *arguments)


# These composite ops are met before torch takes them apart.
_WHOLE: dict[str, Kernel] = {
    "aten::linear": _linear,
    "aten::scaled_dot_product_attention": _attention,
    "aten::layer_norm": _layer_norm,
}


def _kernels_of(name: str) -> Iterator[tuple[str, Kernel]]:
    """The kernels to register for one op. A single fallback cannot serve all ops, since torch
    prefers an op's generic kernel to it, and cannot call it under a dispatch mode."""
    through, is_left = torch.library.fallthrough_kernel, _is_left_to_torch(name)
    watch, serve = (partial(_for_op, kernel, name) for kernel in (_watch, _serve))
    bare = name.partition("::")[2].partition(".")[0]
    if name in _REDUCTIONS:  # accelerate() has their kernels
        yield WATCH_KEY_NAME, through
    elif name in _WHOLE:
        yield WATCH_KEY_NAME, _core.model_shortcut(bare, _WHOLE[name], ON_THE_CPU)
    elif name in _SHORTCUTS:
        yield WATCH_KEY_NAME, _core.model_shortcut(bare, watch, ON_THE_CPU)
        yield LOWER_KEY_NAME, _core.model_shortcut(bare, serve, ON_THE_CPU)
    elif name in _GUARDED:
        proceed = internals.cpu_kernel_of(internals.op_named(name))
        yield WATCH_KEY_NAME, through
        yield LOWER_KEY_NAME, _core.guard_shortcut(bare, proceed, serve, ON_THE_CPU)
    else:
        yield WATCH_KEY_NAME, through if is_left else watch
        if not internals.is_composite(name):
            can_pass = is_left and not internals.selects_its_backend(name)
            yield LOWER_KEY_NAME, through if can_pass else serve


@cache
def register() -> list[torch.library.Library]:
    """The registrations last as long as what this returns."""
    register_with_extension()
    library_of = cache(partial(torch.library.Library, kind="IMPL"))
    libraries = [library_of("_")]
    for key, key_name, kernel in (
        (WATCH_KEY, WATCH_KEY_NAME, _watch),
        (LOWER_KEY, LOWER_KEY_NAME, _serve),
    ):
        libraries[0].fallback(kernel, key_name, with_keyset=True)
        internals.let_higher_order_ops_through(key)
    for name in internals.names_of_ops():
        namespace, _, rest = name.partition("::")
        if (library := library_of(namespace)) not in libraries:
            libraries.append(library)
        for key_name, kernel in _kernels_of(name):
            library.impl(rest, kernel, key_name, with_keyset=True)
    return libraries
