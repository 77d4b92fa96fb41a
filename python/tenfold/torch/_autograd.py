"""Puts the derivatives into autograd.

`torch.library.register_autograd` has no forward mode and fails under `torch.func`. So this does
what torch's own ops do: it records one level, and leaves the outer ones to the dispatcher.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from tenfold import _torch_internals as internals
from tenfold._torch_internals import may_have_tangents, never_traced
from tenfold.torch._derivatives import RULES, Slices
from tenfold.torch._general import Selection
from tenfold.torch._operations import OPERATIONS, Dim, Operation, Options, listed_dims
from tenfold.torch._selected import SelectedSlices, Weighted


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
        return at_this_level(partial(record, op, x, dim, op.defaults | options), run)

    return kernel if op.differentiable else below


def general_autograd_kernel(op: Operation, overload: Any) -> Callable[..., Any]:
    below = partial(internals.call_below_autograd, overload)

    @never_traced
    def kernel(keys: Any, x: Tensor, dim: Dim, keepdim: bool, *given: Any, **options: Any) -> Any:
        run = partial(below, keys, x, dim, keepdim, *given, **options)
        where, weights, by, _, offsets, _ = given
        if not may_record(x) and (weights is None or not may_record(weights)):
            return run()

        def apply(run: Callable[[], Any]) -> Any:
            call = (op, dim, op.defaults | options, run)
            return _GENERAL_NODES[op.name].apply(x, weights, where, by, offsets, call)

        return at_this_level(apply, run)

    return kernel if op.differentiable else below


def at_this_level(apply: Callable[[Callable[[], Any]], Any], run: Callable[[], Any]) -> Any:
    if not internals.are_transforms_active():
        return apply(run)
    modes = torch.is_grad_enabled(), internals.is_forward_mode_enabled()
    with internals.allowing_single_level_functions():
        return apply(partial(_for_outer_levels, run, *modes))


def _for_outer_levels(run: Callable[[], Any], reverse: bool, forward: bool) -> Any:
    """A node's `forward` runs with both modes off, but outer transforms must still record."""
    with torch.set_grad_enabled(reverse), internals.forward_mode(forward):
        return run()


Call = tuple[Operation, Dim, Options, Callable[[], Any]]


class _Node(internals.SingleLevelFunction):
    @staticmethod
    def forward(ctx: Any, x: Tensor, call: Call) -> Any:
        returned, results = _run(ctx, x, call)
        _save(ctx, *RULES[call[0].name].saved(x, results))
        return returned

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        over = Slices(*_fields_of_slices(ctx))
        kept = [grad.reshape(over.kept_shape) for grad in _of_values(over, grads)]
        gradient = RULES[over.op.name].gradient(over, kept, *ctx.saved_tensors)
        return _cast(gradient, ctx.input_dtype).expand(over.shape), None

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: None) -> Any:
        over = Slices(*_fields_of_slices(ctx))
        # torch turns forward mode off here, which would make an outer level's derivative zero.
        with internals.forward_mode(True):
            tangent = tangent.to(over.working_dtype)
            return _as_results(
                ctx, over, RULES[over.op.name].tangents(over, tangent, *_primals(ctx))
            )


class _GeneralNode(internals.SingleLevelFunction):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weights: Any, where: Any, by: Any, offsets: Any, call: Call
    ) -> Any:
        returned, results = _run(ctx, x, call)
        saved = RULES[call[0].name].saved(x, results) if weights is None else (x, weights)
        ctx.is_weighted = weights is not None
        _save(ctx, where, by, offsets, *saved)
        return returned

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        over, saved = _selected(ctx, ctx.saved_tensors)
        spread = [over.spread(grad) for grad in _of_values(over, grads)]
        of_x = of_weights = None
        if not ctx.is_weighted:
            of_x = over.without_skipped(RULES[over.op.name].gradient(over, spread, *saved))
        else:
            weighted = Weighted(over, *saved)
            if ctx.needs_input_grad[0]:
                of_x = weighted.gradient_of_x(spread[0])
            if ctx.needs_input_grad[1]:
                of_weights = weighted.gradient_of_weights(spread[0]).to(saved[1].dtype)
        return (
            None if of_x is None else _cast(of_x, ctx.input_dtype),
            of_weights,
            None,
            None,
            None,
            None,
        )

    @staticmethod
    def jvp(ctx: Any, of_x: Any, of_weights: Any, *_: None) -> Any:
        with internals.forward_mode(True):
            over, saved = _selected(ctx, _primals(ctx))
            if ctx.is_weighted:
                return _as_results(ctx, over, [Weighted(over, *saved).tangent(of_x, of_weights)])
            tangent = over.without_skipped(of_x.to(over.working_dtype))
            tangents = RULES[over.op.name].tangents(over, tangent, *saved)
            return _as_results(ctx, over, map(over.collect, tangents))


def _classes(base: type) -> dict[str, Any]:
    """Each op has a class of its own, because the class's name shows in a result's `grad_fn`."""
    return {
        name: type(f"Tenfold{name.title().replace('_', '')}", (base,), {})
        for name, op in OPERATIONS.items()
        if op.differentiable
    }


_NODES, _GENERAL_NODES = _classes(_Node), _classes(_GeneralNode)


def _run(ctx: Any, x: Tensor, call: Call) -> tuple[Any, Sequence[Tensor]]:
    op, dim, options, run = call
    returned = run()
    results = returned if len(op.results) > 1 else (returned,)
    ctx.call = op, x.shape, dim, options
    ctx.input_dtype = x.dtype
    ctx.result_dtype, ctx.result_shape = results[0].dtype, results[0].shape
    return returned, results


def _save(ctx: Any, *tensors: Tensor | None) -> None:
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


def _primals(ctx: Any) -> list[Any]:
    return [
        None if each is None else forward_ad.unpack_dual(each).primal for each in ctx.saved_tensors
    ]


def _fields_of_slices(ctx: Any) -> tuple[Operation, torch.Size, list[int], Options, torch.dtype]:
    op, shape, dim, options = ctx.call
    working_dtype = _working_dtype(ctx.input_dtype, ctx.result_dtype)
    return op, shape, listed_dims(op, len(shape), dim), options, working_dtype


def _selected(ctx: Any, tensors: Sequence[Any]) -> tuple[SelectedSlices, list[Tensor]]:
    """The slices, and what the rule has saved, with a 1 for each element of x that is skipped."""
    where, by, offsets, *saved = tensors
    fields = _fields_of_slices(ctx)
    groups = None if by is None and offsets is None else ctx.result_shape[fields[2][0]]
    over = SelectedSlices(*fields, Selection(where=where, by=by, groups=groups, offsets=offsets))
    # x comes first, unless only indices were saved.
    if len(saved) > over.op.results.count("indices") and not ctx.is_weighted:
        saved[0] = over.without_skipped(saved[0].to(over.working_dtype), 1)
    return over, saved


def _of_values(over: Slices, grads: Sequence[Tensor]) -> list[Tensor]:
    named = zip(grads, over.op.results, strict=True)
    return [_cast(grad, over.natural_dtype) for grad, name in named if name != "indices"]


def _as_results(ctx: Any, over: Slices, of_values: Iterable[Tensor]) -> Any:
    tangents: list[Tensor | None] = [
        _cast(each, over.natural_dtype).to(ctx.result_dtype).reshape(ctx.result_shape)
        for each in of_values
    ]
    tangents += [None] * over.op.results.count("indices")
    return tuple(tangents) if len(tangents) > 1 else tangents[0]


def _working_dtype(x: torch.dtype, result: torch.dtype) -> torch.dtype:
    if {x, result} & {torch.float64, torch.complex128}:
        return torch.complex128 if x.is_complex else torch.float64
    return torch.complex64 if x.is_complex else torch.float32


def _cast(x: Tensor, dtype: torch.dtype) -> Tensor:
    return (x.real if x.is_complex() and not dtype.is_complex else x).to(dtype)
