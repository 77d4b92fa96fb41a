"""Puts the derivatives into autograd.

`torch.library.register_autograd` has no forward mode and fails under `torch.func`. So this does
what torch's own ops do: it records one level, and leaves the outer ones to the dispatcher.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from tenfold import _torch_internals as internals
from tenfold._torch_internals import may_have_tangents, never_traced
from tenfold.torch._derivatives import RULES, Slices
from tenfold.torch._operations import OPERATIONS, Dim, Operation, Options, listed_dims


def may_record(x: Tensor) -> bool:
    return (x.requires_grad and torch.is_grad_enabled()) or may_have_tangents()


def record(op: Operation, x: Tensor, dim: Dim, options: Options, run: Callable[[], Any]) -> Any:
    """What `run` returns, with its derivative attached."""
    dim = tuple(dim) if isinstance(dim, list) else dim  # the caller may change a list
    return _NODES[op.name].apply(x, (op, dim, options, run))


def autograd_kernel(op: Operation, overload: Any) -> Callable[..., Any]:
    below = partial(internals.call_below_autograd, overload)

    @never_traced
    def kernel(keys: Any, x: Tensor, dim: Dim = None, keepdim: bool = False, **options: Any) -> Any:
        if not may_record(x):
            return below(keys, x, dim, keepdim, **options)
        run = partial(below, keys, x, dim, keepdim, **options)
        options = op.defaults | options
        if not internals.are_transforms_active():
            return record(op, x, dim, options, run)
        modes = torch.is_grad_enabled(), internals.is_forward_mode_enabled()
        with internals.allowing_single_level_functions():
            return record(op, x, dim, options, partial(_for_outer_levels, run, *modes))

    return kernel if op.differentiable else below


def _for_outer_levels(run: Callable[[], Any], reverse: bool, forward: bool) -> Any:
    """A node's `forward` runs with both modes off, but outer transforms must still record."""
    with torch.set_grad_enabled(reverse), internals.forward_mode(forward):
        return run()


class _Node(internals.SingleLevelFunction):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, call: tuple[Operation, Dim, Options, Callable[[], Any]]
    ) -> Any:
        op, dim, options, run = call
        returned = run()
        results = returned if len(op.results) > 1 else (returned,)
        ctx.call = op, x.shape, dim, options
        ctx.input_dtype = x.dtype
        ctx.result_dtype, ctx.result_shape = results[0].dtype, results[0].shape
        saved = RULES[op.name].saved(x, results)
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)
        return returned

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        over = _slices(ctx)
        kept = [
            _cast(grad, over.natural_dtype).reshape(over.kept_shape)
            for grad, name in zip(grads, over.op.results, strict=True)
            if name != "indices"
        ]
        gradient = RULES[over.op.name].gradient(over, kept, *ctx.saved_tensors)
        return _cast(gradient, ctx.input_dtype).expand(over.shape), None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: None) -> Any:
        over = _slices(ctx)
        # torch turns forward mode off here, which would make an outer level's derivative zero.
        with internals.forward_mode(True):
            tangent = tangent.to(over.working_dtype)
            saved = [forward_ad.unpack_dual(each).primal for each in ctx.saved_tensors]
            tangents: list[Tensor | None] = [
                _cast(each, over.natural_dtype).to(ctx.result_dtype).reshape(ctx.result_shape)
                for each in RULES[over.op.name].tangents(over, tangent, *saved)
            ]
        tangents += [None] * over.op.results.count("indices")
        return tuple(tangents) if len(tangents) > 1 else tangents[0]


# Each op has a class of its own, because the class's name shows in a result's `grad_fn`.
_NODES: dict[str, Any] = {
    name: type(f"Tenfold{name.title().replace('_', '')}", (_Node,), {})
    for name, op in OPERATIONS.items()
    if op.differentiable
}


def _slices(ctx: Any) -> Slices:
    op, shape, dim, options = ctx.call
    working_dtype = _working_dtype(ctx.input_dtype, ctx.result_dtype)
    return Slices(op, shape, listed_dims(op, len(shape), dim), options, working_dtype)


def _working_dtype(x: torch.dtype, result: torch.dtype) -> torch.dtype:
    if {x, result} & {torch.float64, torch.complex128}:
        return torch.complex128 if x.is_complex else torch.float64
    return torch.complex64 if x.is_complex else torch.float32


def _cast(x: Tensor, dtype: torch.dtype) -> Tensor:
    return (x.real if x.is_complex() and not dtype.is_complex else x).to(dtype)
