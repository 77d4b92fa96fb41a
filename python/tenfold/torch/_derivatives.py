"""Each operation's derivative, in both modes.

The rules are written in differentiable ops, and branch on values only through `surely`, so that
they can be differentiated again, batched and compiled. Like the reductions, they neither overflow
nor underflow on the way to a result that its type can hold.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from tenfold.torch._operations import Operation, Options, result_dtypes
from tenfold.torch._scaling import (
    greatest_exponent,
    logarithm_of,
    powers_for,
    scaled,
    size_of,
    split,
    surely,
    times_real,
)


@dataclass(frozen=True)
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
    def count(self) -> Any:
        """How many elements each slice has."""
        return self.length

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

    def running_steps(self, logarithms: Tensor) -> Tensor:
        """Rounds the logarithms, but keeps their running sum along each slice nearly the same."""
        return self.from_rows(steps_along(self.as_rows(logarithms)))

    def product_of_others(self, x: Tensor) -> Tensor:
        def of_earlier(rows: Tensor) -> Tensor:
            return torch.cat([torch.ones_like(rows[..., :1]), rows[..., :-1]], -1).cumprod(-1)

        rows = self.as_rows(x)
        return self.from_rows(of_earlier(rows) * of_earlier(rows.flip(-1)).flip(-1))

    def as_rows(self, x: Tensor) -> Tensor:
        """With each slice flattened into the last dimension."""
        moved = x.permute(self._order)
        return moved.reshape((*moved.shape[: x.ndim - len(self.dims)], self.length))

    def from_rows(self, rows: Tensor) -> Tensor:
        order = self._order
        moved = rows.reshape([self.shape[d] for d in order])
        return moved.permute([order.index(d) for d in range(len(order))])

    def to_indices(self, values: Tensor, indices: Tensor) -> Tensor:
        """Zeros of the input's shape, with each slice's value at its index."""
        rows = self.as_rows(values.new_zeros(()).expand(self.shape))
        indices = indices.reshape(*rows.shape[:-1], 1)
        return self.from_rows(rows.scatter(-1, indices, values.reshape(indices.shape)))

    def at_indices(self, x: Tensor, indices: Tensor) -> Tensor:
        rows = self.as_rows(x)
        return rows.gather(-1, indices.reshape(*rows.shape[:-1], 1)).reshape(self.kept_shape)

    @property
    def _order(self) -> list[int]:
        return [d for d in range(len(self.shape)) if d not in self.dims] + self.dims


def steps_along(rows: Tensor) -> Tensor:
    running = rows.cumsum(-1).round()
    return running - torch.nn.functional.pad(running, (1, 0))[..., :-1]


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
        return grads[0] / over.count if over.op.name == "mean" else grads[0]

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        return [over.reduce(over.op.name, tangent)]


class _Indexed:
    """The element at the index takes all, as in `torch.max(x, dim)`."""

    def saved(self, x: Tensor, results: Sequence[Tensor]) -> Sequence[Tensor]:
        return results[1:]

    def gradient(self, over: Slices, grads: Sequence[Tensor], /, *saved: Tensor) -> Tensor:
        return over.to_indices(grads[0], saved[-1])

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        return [over.at_indices(tangent, saved[-1])]


class _IndexedMagnitude:
    """The same, through that element's absolute value."""

    def saved(self, x: Tensor, results: Sequence[Tensor]) -> Sequence[Tensor]:
        return x, results[1]

    def gradient(self, over: Slices, grads: Sequence[Tensor], /, *saved: Tensor) -> Tensor:
        return over.to_indices(grads[0] * self._sign(over, *saved), saved[1])

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        return [over.at_indices(tangent, saved[1]) * self._sign(over, *saved).conj()]

    def _sign(self, over: Slices, x: Tensor, indices: Tensor) -> Tensor:
        return _direction(over.at_indices(x.to(over.working_dtype), indices))


class _Slope(NamedTuple):
    """A result's (conjugate) slope along every element: elements / divisor * 2**exponent."""

    elements: Tensor
    divisor: Any = 1  # a real number, or one for each slice
    exponent: Tensor | None = None  # for each slice or element; None if no slope is above 1

    def times(self, grad: Tensor) -> Tensor:
        powers: list[Tensor] = []
        if self.exponent is None:
            factor = grad / self.divisor
        else:
            mantissa, exponent = split(grad)
            first, *powers = powers_for(self.elements, exponent + self.exponent)
            factor = mantissa / self.divisor * first
        product: Tensor = self.elements * factor
        for power in powers:
            product = times_real(product, power)
        return product

    def along(self, over: Slices, tangent: Tensor) -> Tensor:
        """The sum over each slice of the slopes times the tangent."""
        if not over.length:
            return over.reduce("sum", tangent)
        slopes, exponents = split(self.elements.to(tangent.dtype).conj())
        mantissas, more = split(tangent)
        terms = slopes * mantissas
        exponents = exponents + more + (0 if self.exponent is None else self.exponent)
        # The terms are added in the unit of the greatest.
        unit = over.reduce("max", exponents.masked_fill(terms == 0, -math.inf)).nan_to_num(0, 0, 0)
        total = over.reduce("sum", scaled(terms, exponents - unit))
        return scaled(total / self.divisor, unit)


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
            slope.times(grad) for grad, slope in zip(grads, self._at(over, *saved), strict=True)
        )
        total: Tensor = sum(rest, first)
        return total

    def tangents(self, over: Slices, tangent: Tensor, /, *saved: Tensor) -> Sequence[Tensor]:
        return [slope.along(over, tangent) for slope in self._at(over, *saved)]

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


def _in_range(over: Slices, x: Tensor) -> tuple[Tensor, Tensor]:
    """x over a power of two for each slice, and its exponent. That is 0 unless the slice is so huge
    that its sums could overflow, or so tiny that its differences would lose bits."""
    parts = size_of(x) if x.is_complex() else x.detach()
    exponent, most = logarithm_of(over.reduce("absmax", parts)).floor(), greatest_exponent(x)
    excess = exponent - exponent.clamp(-most // 2, most - 32)
    return x if surely(excess == 0) else times_real(x, (-excess).exp2()), excess


def _direction(x: Tensor) -> Tensor:
    return (split(x)[0] if x.is_complex() else x).sgn()


def _absmax(over: Slices, x: Tensor) -> _Slope:
    if not over.length:
        return _Slope(x)
    ties, count, _ = _max(over, (_in_range(over, x)[0] if x.is_complex() else x).abs())
    return _Slope(_direction(x) * ties, count)


def _over_norm(elements: Tensor, norm: Tensor, divisor: Any = 1) -> _Slope:
    """The slope is 0 where the norm is, and so has none."""
    mantissa, exponent = split(norm.masked_fill(norm == 0, math.inf))
    return _Slope(elements, mantissa * divisor, -exponent)


def _norm2(over: Slices, x: Tensor) -> _Slope:
    x, _ = _in_range(over, x)
    return _over_norm(x, over.reduce("norm2", x))


def _of_product(over: Slices, x: Tensor) -> _Slope:
    """For each element, the product of the others."""
    # Dividing by a zero or an infinity would not take it out again, so those are kept apart.
    is_special = (x == 0) | ~x.isfinite()
    ordinary = x.masked_fill(is_special, 1)
    # Exponents that follow the running product keep both it and each mantissa near 1.
    steps = over.running_steps(_logarithm_of_magnitude(ordinary).to(torch.float64))
    mantissas = scaled(ordinary, -steps.to(x.real.dtype))
    others = over.reduce("prod", mantissas) / mantissas
    if not surely(~is_special):
        others = others * over.product_of_others(x.masked_fill(~is_special, 1))
    return _Slope(others.conj(), 1, (over.reduce("sum", steps) - steps).to(x.real.dtype))


def _logarithm_of_magnitude(x: Tensor) -> Tensor:
    if not x.is_complex():
        return logarithm_of(x)
    mantissa, exponent = split(x.detach())
    return exponent + mantissa.abs().log2()


def _prod_nonzero(over: Slices, x: Tensor) -> _Slope:
    zero = x == 0
    slope = _of_product(over, x.masked_fill(zero, 1))
    return slope._replace(elements=slope.elements.masked_fill(zero, 0))


def _deviations(over: Slices, x: Tensor) -> Tensor:
    deviations = x - over.reduce("mean", x)
    # The mean was rounded, by much of the spread if it is far from zero.
    return deviations - over.reduce("mean", deviations)


def _freedom(over: Slices) -> Any:
    freedom = over.count - over.options["correction"]
    return freedom.clamp(min=0) if isinstance(freedom, Tensor) else torch.sym_max(freedom, 0.0)


def _var(over: Slices, x: Tensor) -> _Slope:
    x, exponent = _in_range(over, x)
    return _Slope(_deviations(over, x), _freedom(over) / 2, exponent)


def _std(over: Slices, x: Tensor) -> _Slope:
    x, _ = _in_range(over, x)
    std = over.reduce("std", x, correction=over.options["correction"])
    return _over_norm(_deviations(over, x), std, _freedom(over))


def _logsumexp(over: Slices, x: Tensor) -> _Slope:
    if not over.length:
        return _Slope(x)
    # Not x minus the result, in which rounding may have swallowed the logarithm of the sum.
    top = over.reduce("max", x.detach())
    gaps = x - top
    if not surely(top.isfinite()):  # an infinity less itself is a NaN
        gaps = gaps.masked_fill(x == top.masked_fill(top.isfinite(), math.nan), 0)
    weights = gaps.exp()
    return _Slope(weights, over.reduce("sum", weights))


_LINEAR, _INDEXED = _Linear(), _Indexed()

RULES: dict[str, Rule] = {
    "sum": _LINEAR,
    "mean": _LINEAR,
    "prod": _Sloped(_of_product),
    "prod_nonzero": _Sloped(_prod_nonzero),
    "min": _Sloped(_min),
    "max": _Sloped(_max),
    "minmax": _Sloped(_min, _max),
    "absmax": _Sloped(_absmax),
    "min_with_index": _INDEXED,
    "max_with_index": _INDEXED,
    "absmax_with_index": _IndexedMagnitude(),
    "norm1": _Sloped(lambda over, x: _Slope(_direction(x))),
    "norm2": _Sloped(_norm2),
    "var": _Sloped(_var),
    "std": _Sloped(_std),
    "logsumexp": _Sloped(_logsumexp),
}
