"""Each operation's derivative, in both modes.

The rules are written in differentiable ops, and never branch on values, so that they can be
differentiated again, batched and compiled.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from torch.autograd import forward_ad

from tenfold.torch._operations import Operation, Options, result_dtypes


@dataclass(frozen=True, slots=True)
class Slices:
    """What a call reduced. Results in the rules keep the reduced dimensions."""

    op: Operation
    shape: torch.Size
    dims: list[int]
    options: Options
    working_dtype: torch.dtype

    @property
    def length(self) -> int:
        return math.prod(self.shape[d] for d in self.dims)

    @property
    def kept_shape(self) -> list[int]:
        return [1 if d in self.dims else size for d, size in enumerate(self.shape)]

    @property
    def natural_dtype(self) -> torch.dtype:
        """The result's dtype for an input of the working dtype."""
        return result_dtypes(self.op, self.working_dtype, None)[0]

    def reduce(self, name: str, x: Tensor, **options: Any) -> Tensor:
        result: Tensor = getattr(torch.ops.tenfold, name).default(x, self.dims, True, **options)
        return result

    def as_rows(self, x: Tensor) -> Tensor:
        """With each slice flattened into the last dimension."""
        moved = x.permute(self._order)
        return moved.reshape((*moved.shape[: x.ndim - len(self.dims)], self.length))

    def from_rows(self, rows: Tensor) -> Tensor:
        order = self._order
        moved = rows.reshape([self.shape[d] for d in order])
        return moved.permute([order.index(d) for d in range(len(order))])

    @property
    def _order(self) -> list[int]:
        return [d for d in range(len(self.shape)) if d not in self.dims] + self.dims


class Rule(Protocol):
    def saved(self, x: Tensor, results: Sequence[Tensor]) -> Sequence[Tensor]:
        """The tensors that the derivatives need. As in torch, others may be overwritten later."""

    def gradient(self, over: Slices, grads: Sequence[Tensor], /, *saved: Tensor) -> Tensor:
        """The input's gradient, in any shape that broadcasts to the input's."""

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        """The tangent of each result that is not an index."""


class _Linear:
    def saved(self, x: Tensor, results: Sequence[Tensor]) -> Sequence[Tensor]:
        return ()

    def gradient(self, over: Slices, grads: Sequence[Tensor], /, *saved: Tensor) -> Tensor:
        return grads[0] / over.length if over.op.name == "mean" else grads[0]

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        return [over.reduce(over.op.name, tangent)]


class _Indexed:
    """The element at the index takes all, as in `torch.max(x, dim)`."""

    def saved(self, x: Tensor, results: Sequence[Tensor]) -> Sequence[Tensor]:
        return results[1:]

    def gradient(self, over: Slices, grads: Sequence[Tensor], /, *saved: Tensor) -> Tensor:
        rows = over.as_rows(grads[0].new_zeros(()).expand(over.shape))
        indices = saved[0].reshape(*rows.shape[:-1], 1)
        return over.from_rows(rows.scatter(-1, indices, grads[0].reshape(indices.shape)))

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        rows = over.as_rows(tangent)
        return [rows.gather(-1, saved[0].reshape(*rows.shape[:-1], 1))]


class _Slope(NamedTuple):
    """A result's (conjugate) slope along every element, in two parts to spare a pass."""

    elements: Tensor
    divisor: Any = 1  # a real number, or one for each slice


class _Sloped:
    """A rule made from functions that give slopes, one for each result.

    A slope computes the result again, since the caller's may have been rounded to a narrow type.
    """

    def __init__(self, *slopes: Callable[[Slices, Tensor], _Slope]) -> None:
        self._slopes = slopes

    def saved(self, x: Tensor, results: Sequence[Tensor]) -> Sequence[Tensor]:
        return (x,)

    def gradient(self, over: Slices, grads: Sequence[Tensor], /, *saved: Tensor) -> Tensor:
        first, *rest = (
            slope.elements * (grad / slope.divisor)
            for grad, slope in zip(grads, self._at(over, *saved), strict=True)
        )
        total: Tensor = sum(rest, first)
        return total

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        return [
            over.reduce("sum", slope.elements.conj() * tangent) / slope.divisor
            for slope in self._at(over, *saved)
        ]

    def _at(self, over: Slices, x: Tensor) -> list[_Slope]:
        x = x.to(over.working_dtype)
        return [slope(over, x) for slope in self._slopes]


def _shared_among_ties(name: str) -> Callable[[Slices, Tensor], _Slope]:
    def slope(over: Slices, x: Tensor) -> _Slope:
        x = x.detach()
        ties = (x == over.reduce(name, x)) | x.isnan()
        return _Slope(ties, over.reduce("count_nonzero", ties))

    return slope


_min = _shared_among_ties("min")
_max = _shared_among_ties("max")


def _absmax(over: Slices, x: Tensor) -> _Slope:
    if not over.length:
        return _Slope(x)
    ties, count = _max(over, x.abs())
    return _Slope(x.sgn() * ties, count)


def _flat_at_zero(norm: Tensor) -> Tensor:
    """A divisor that gives the slope 0 where a norm has none."""
    return norm.masked_fill(norm == 0, math.inf)


def _norm2(over: Slices, x: Tensor) -> _Slope:
    # The norm cannot be the slope's divisor, because the reciprocal of a tiny norm overflows.
    return _Slope(x / _flat_at_zero(over.reduce("norm2", x)))


def _other_nonzeros(over: Slices, x: Tensor, zero: Tensor) -> Tensor:
    """The product of the other nonzero elements. A running product could overflow on the way."""
    return over.reduce("prod_nonzero", x) / x.masked_fill(zero, 1)


def _prod_nonzero(over: Slices, x: Tensor) -> _Slope:
    zero = x == 0
    return _Slope(_other_nonzeros(over, x, zero).masked_fill(zero, 0).conj())


def _prod(over: Slices, x: Tensor) -> _Slope:
    zero = x == 0
    if torch.is_grad_enabled() or forward_ad._current_level >= 0:
        # The next derivative needs to know which zeros make this one zero.
        other_zeros = _product_of_others(over, x.masked_fill(~zero, 1))
    else:
        zeros = over.reduce("count_nonzero", zero)
        other_zeros = (zeros == 0) | ((zeros == 1) & zero)
    return _Slope((_other_nonzeros(over, x, zero) * other_zeros).conj())


def _product_of_others(over: Slices, x: Tensor) -> Tensor:
    def of_earlier(rows: Tensor) -> Tensor:
        return torch.cat([torch.ones_like(rows[..., :1]), rows[..., :-1]], -1).cumprod(-1)

    rows = over.as_rows(x)
    return over.from_rows(of_earlier(rows) * of_earlier(rows.flip(-1)).flip(-1))


def _var(over: Slices, x: Tensor) -> _Slope:
    deviations = x - over.reduce("mean", x)
    # The mean was rounded, by much of the spread if it is far from zero.
    deviations = deviations - over.reduce("mean", deviations)
    return _Slope(deviations, torch.sym_max(over.length - over.options["correction"], 0.0) / 2)


def _std(over: Slices, x: Tensor) -> _Slope:
    deviations, divisor = _var(over, x)
    std = over.reduce("std", x, correction=over.options["correction"])
    return _Slope(deviations / _flat_at_zero(std), 2 * divisor)


def _logsumexp(over: Slices, x: Tensor) -> _Slope:
    return _Slope((x - over.reduce("logsumexp", x)).exp())


_LINEAR, _INDEXED = _Linear(), _Indexed()

RULES: dict[str, Rule] = {
    "sum": _LINEAR,
    "mean": _LINEAR,
    "prod": _Sloped(_prod),
    "prod_nonzero": _Sloped(_prod_nonzero),
    "min": _Sloped(_min),
    "max": _Sloped(_max),
    "minmax": _Sloped(_min, _max),
    "absmax": _Sloped(_absmax),
    "min_with_index": _INDEXED,
    "max_with_index": _INDEXED,
    "norm1": _Sloped(lambda over, x: _Slope(x.sgn())),
    "norm2": _Sloped(_norm2),
    "var": _Sloped(_var),
    "std": _Sloped(_std),
    "logsumexp": _Sloped(_logsumexp),
}
