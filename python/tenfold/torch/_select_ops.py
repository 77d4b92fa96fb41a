"""`top_k` and `quantile` as ops in `torch.ops.tenfold`, with their derivatives."""

# mypy: allow-untyped-calls

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from torch.autograd import forward_ad

from tenfold import _core, _reductions
from tenfold import _torch_internals as internals
from tenfold._torch_internals import check_value, never_traced
from tenfold.torch._autograd import at_this_level, may_record
from tenfold.torch._library import define
from tenfold.torch._operations import OPERATIONS, listed_dims, result_dtypes

_MEAN = OPERATIONS["mean"]
_INTERPOLATING = ("linear", "midpoint")
_ROUNDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "lower": torch.floor,
    "higher": torch.ceil,
    "nearest": torch.round,
}


def _top_k(x: Tensor, k: int, dim: int, mode: str, where: Tensor | None, nan_policy: str) -> Any:
    listed_dims(_MEAN, x.ndim, dim)  # its error says `dim` in place of `axis`
    return _core.top_k(x, k, dim, mode, where, nan_policy, True)


def _empty_top_k(x: Tensor, k: int, dim: int, *_: Any) -> tuple[Tensor, Tensor]:
    check_value(x.ndim > 0, lambda: "x: expected at least one axis, got shape ()")
    shape, [dim] = list(x.shape), listed_dims(_MEAN, x.ndim, dim)
    for is_in_range in (k >= 0, k <= shape[dim]):
        check_value(is_in_range, lambda: "k: expected 0 to the length of the dimension")
    shape[dim] = k
    return x.new_empty(shape), x.new_empty(shape, dtype=torch.int64)


def _quantile_dtype(x: Tensor, method: str) -> torch.dtype:
    is_mean = x.is_floating_point() or method in _INTERPOLATING
    return result_dtypes(_MEAN, x.dtype, None)[0] if is_mean else x.dtype


def _quantile(
    x: Tensor, q: Tensor, dims: list[int], keepdim: bool, method: str, *skipping: Any
) -> Any:
    found = _core.quantile(x, q, dims, method, keepdim, *skipping, False, True)
    return found.to(_quantile_dtype(x, method))


def _empty_quantile(
    x: Tensor, q: Tensor, dims: list[int], keepdim: bool, method: str, *_: Any
) -> Tensor:
    kept = [1 if d in dims else size for d, size in enumerate(x.shape) if keepdim or d not in dims]
    return x.new_empty((*q.shape, *kept), dtype=_quantile_dtype(x, method))


def index_at_rank(rows: Tensor, values: Tensor, ranks: Tensor, kept: Tensor | None) -> Tensor:
    """Where the element is that a stable sort of each row puts at its rank, given its value.

    For a NaN, it is the first one. All keep the last dimension.
    """
    is_equal = rows == values
    if values.isnan().any():
        is_equal |= rows.isnan() & values.isnan()
    if kept is not None:
        is_equal &= kept
    if (_reductions.count_nonzero(is_equal, -1) > 1).any():
        below = _reductions.count_nonzero(rows < values, -1, keepdims=True, where=kept)
        counter = torch.int32 if rows.shape[-1] < 2**31 else torch.int64
        is_equal &= is_equal.cumsum(-1, dtype=counter) > torch.where(
            values.isnan(), 0, ranks - below
        )
    index: Tensor = _reductions.argmax(is_equal, -1, keepdims=True)
    return index


def _terms(
    rows: Tensor, q: Tensor, method: str, where: Tensor | None, nan_policy: str
) -> tuple[Tensor, Tensor]:
    """The two elements of each quantile of a matrix's rows, and their weights."""
    indices, weights = (each.zero_() for each in _empty_terms(rows, q))
    if not rows.numel():
        return indices, weights
    rows = rows.detach().to(_quantile_dtype(rows, method))  # torch cannot compare float8
    kept = None if where is None else where.bool()
    skipping: dict[str, Any] = {"where": kept, "nan_policy": nan_policy}
    count = _reductions.count(rows, 1, keepdims=True, **skipping)
    place = (count - 1).clamp(min=0) * q.double()
    ends = ("lower", "higher") if method in _INTERPOLATING else (method,)
    for side, end in enumerate(ends):
        values = _core.quantile(rows, q, 1, end, True, kept, nan_policy, False, True)
        ranks = _ROUNDINGS[end](place).long()
        for i in range(len(q)):
            indices[:, i, side] = index_at_rank(rows, values[i], ranks[:, i, None], kept)[:, 0]
    if method in _INTERPOLATING:
        weights[..., 1] = place.frac() if method == "linear" else place.frac().ceil() / 2
    weights[..., 0] = (count > 0) * (1 - weights[..., 1])
    return indices, weights


def _empty_terms(rows: Tensor, q: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    shape = (rows.shape[0], q.shape[0], 2)
    return rows.new_empty(shape, dtype=torch.int64), rows.new_empty(shape, dtype=torch.float64)


def _weighted(x: Tensor, weights: Tensor) -> Tensor:
    """In float32 or wider. A weight of 0 gives 0, even for an infinity."""
    dtype = torch.float64 if x.dtype == torch.float64 else torch.float32
    return torch.where(weights != 0, x.to(dtype) * weights.to(dtype), 0)


class _TopK(internals.SingleLevelFunction):
    @staticmethod
    def forward(ctx: Any, x: Tensor, run: Callable[[], Any], _k: int, dim: int, *_: Any) -> Any:
        values, indices = run()
        ctx.dim, ctx.shape = dim, x.shape
        ctx.save_for_backward(indices)
        ctx.save_for_forward(indices)
        return values, indices

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: Tensor) -> Any:
        [indices] = ctx.saved_tensors
        found = _weighted(grad, indices >= 0)
        spread = found.new_zeros(ctx.shape).scatter_add(ctx.dim, indices.clamp(min=0), found)
        return spread.to(grad.dtype), *[None] * 6

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: None) -> Any:
        [indices] = ctx.saved_tensors
        with internals.forward_mode(True):
            found = _weighted(tangent.gather(ctx.dim, indices.clamp(min=0)), indices >= 0)
            return found.to(tangent.dtype), None


class _Rows(NamedTuple):
    """A tensor as a matrix, with a row for each of its slices."""

    shape: torch.Size
    dims: list[int]

    def order(self) -> list[int]:
        return [d for d in range(len(self.shape)) if d not in self.dims] + self.dims

    def of(self, x: Tensor) -> Tensor:
        sizes = [self.shape[d] for d in self.order()]
        kept = len(sizes) - len(self.dims)
        moved = x.expand(self.shape).permute(self.order())
        return moved.reshape(math.prod(sizes[:kept]), math.prod(sizes[kept:]))

    def restored(self, rows: Tensor) -> Tensor:
        order = self.order()
        moved = rows.reshape([self.shape[d] for d in order])
        return moved.permute([order.index(d) for d in range(len(order))])


class _Quantile(internals.SingleLevelFunction):
    """Finding the elements takes more passes, so that waits until a derivative is asked for."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, run: Callable[[], Tensor], q: Tensor, *options: Any) -> Any:
        dims, _, ctx.method, where, ctx.nan_policy = options
        result = run()
        ctx.rows, ctx.result = _Rows(x.shape, list(dims)), (result.shape, result.dtype)
        ctx.save_for_backward(x, q, where)
        ctx.save_for_forward(x, q, where)
        return result

    @staticmethod
    def terms(ctx: Any) -> tuple[Tensor, Tensor, Tensor]:
        x, q, where = ctx.saved_tensors
        rows = ctx.rows.of(forward_ad.unpack_dual(x).primal.detach())
        kept = None if where is None else ctx.rows.of(where)
        indices, weights = _TERMS(rows, q.reshape(-1), ctx.method, kept, ctx.nan_policy)
        return rows, indices.flatten(1), weights

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        rows, indices, weights = _Quantile.terms(ctx)
        found = _weighted(grad.reshape(weights.shape[1], len(rows)).T[..., None], weights)
        spread = found.new_zeros(rows.shape)
        if rows.shape[1] > 0:
            spread = spread.scatter_add(1, indices, found.flatten(1))
        return ctx.rows.restored(spread).to(rows.dtype), *[None] * 7

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, *_: Any) -> Any:
        shape, dtype = ctx.result
        with internals.forward_mode(True):
            rows, indices, weights = _Quantile.terms(ctx)
            if rows.shape[1] == 0:
                return tangent.new_zeros(shape, dtype=dtype)
            found = _weighted(ctx.rows.of(tangent).gather(1, indices).view(weights.shape), weights)
            return (found[..., 0] + found[..., 1]).T.reshape(shape).to(dtype)


def _define(schema: str, kernel: Any, empty_results: Any, node: Any = None) -> Any:
    @never_traced
    def with_autograd(overload: Any, keys: Any, x: Tensor, second: Any, /, *others: Any) -> Any:
        run = partial(internals.call_below_autograd, overload, keys, x, second, *others)
        if isinstance(second, Tensor) and _is_recording(second):
            raise RuntimeError("q: expected a tensor that needs no gradient. Give q.detach().")
        if node is None or not (may_record(x) and x.is_floating_point()):
            return run()
        return at_this_level(lambda run: cast(Any, node).apply(x, run, second, *others), run)

    return define(
        schema, never_traced(kernel), empty_results, lambda op: partial(with_autograd, op)
    )


def _is_recording(x: Tensor) -> bool:
    has_tangent = internals.may_have_tangents() and forward_ad.unpack_dual(x).tangent is not None
    return has_tangent or (x.requires_grad and torch.is_grad_enabled())


_SKIPPING = "Tensor? where, str nan_policy"
TOP_K = _define(
    f"top_k(Tensor x, SymInt k, int dim, str mode, {_SKIPPING}) -> (Tensor values, Tensor indices)",
    _top_k,
    _empty_top_k,
    _TopK,
)
QUANTILE = _define(
    f"quantile(Tensor x, Tensor q, int[] dim, bool keepdim, str method, {_SKIPPING}) -> Tensor",
    _quantile,
    _empty_quantile,
    _Quantile,
)
_TERMS = _define(
    f"_quantile_terms(Tensor rows, Tensor q, str method, {_SKIPPING}) -> (Tensor, Tensor)",
    _terms,
    _empty_terms,
)
