"""Derivatives with a mask, groups or weights.

The rules of `_derivatives` serve here too. To them, a result has a value for each element of its
group, and an element that is in none, or is skipped, looks like a harmless 1.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from tenfold.torch._derivatives import Slices, steps_along
from tenfold.torch._general import Selection
from tenfold.torch._scaling import times_real


@dataclass(frozen=True)
class SelectedSlices(Slices):
    selection: Selection  # with its number of groups, and no weights or fill
    ids: Tensor | None = field(init=False)  # flat, and with the number of groups for "none"
    skipped: Tensor = field(init=False)  # broadcasts to the input

    def __post_init__(self) -> None:
        where, _, by, groups, offsets, _ = self.selection
        ids, skipped = None, None if where is None else where == 0
        if groups is not None:
            if by is None:
                assert offsets is not None
                places = torch.arange(self.length, device=offsets.device)
                by = torch.searchsorted(offsets.long().contiguous(), places, right=True) - 1
            ids = by.reshape(-1).long()
            ids = ids.masked_fill(ids < 0, groups)
            outside = (ids == groups).reshape(self._reduced_shape)
            skipped = outside if skipped is None else skipped | outside
        object.__setattr__(self, "ids", ids)
        object.__setattr__(self, "skipped", torch.tensor(False) if skipped is None else skipped)

    @property
    def count(self) -> Any:
        counts = self.totals("count_nonzero", ~self.skipped).to(self.working_dtype.to_real())
        # A skipped element gets a count above the correction, so that nothing divides by 0.
        return self.spread(counts).masked_fill(
            self.skipped, 1 + abs(self.options.get("correction", 0))
        )

    def totals(self, name: str, x: Tensor, weights: Tensor | None = None, **options: Any) -> Tensor:
        """An op's result for these groups, with the reduced dimensions kept."""
        overload = getattr(torch.ops.tenfold, f"{name}_general").default
        selection = self.selection._replace(weights=weights)
        result: Tensor = overload(x.expand(self.shape), self.dims, True, *selection, **options)
        return result

    def reduce(self, name: str, x: Tensor, **options: Any) -> Tensor:
        return self.spread(self.totals(name, x, **options)).masked_fill(self.skipped, 1)

    def spread(self, result: Tensor) -> Tensor:
        """Gives each element its group's entry of a result."""
        if self.ids is None:
            return result.reshape(self.kept_shape)
        shape = self.kept_shape
        shape[self.dims[0]] = self.selection.groups or 0
        result = result.reshape(shape)
        if len(self.dims) == 1:
            nothing = result.new_zeros(self.kept_shape)
            return torch.cat([result, nothing], self.dims[0]).index_select(self.dims[0], self.ids)
        rows = result.permute(self._order).flatten(len(shape) - len(self.dims))
        return self.from_rows(pad(rows, (0, 1)).index_select(-1, self.ids))

    def collect(self, x: Tensor) -> Tensor:
        """The reverse of `spread`. An empty group gets 0."""
        is_first = (
            self.is_at(self.totals("argmax", ~self.skipped)) if self.length else ~self.skipped
        )
        return self.totals("sum", torch.where(is_first, x, 0))

    def is_at(self, indices: Tensor) -> Tensor:
        """Whether each element is the one that its group's index names."""
        places = torch.arange(self.length, device=indices.device).reshape(self._reduced_shape)
        return self.spread(indices) == places

    def to_indices(self, values: Tensor, indices: Tensor) -> Tensor:
        return torch.where(self.is_at(indices), values, 0)

    def at_indices(self, x: Tensor, indices: Tensor) -> Tensor:
        return self.reduce("sum", self.to_indices(x, indices))

    def without_skipped(self, x: Tensor, filler: float = 0) -> Tensor:
        return x.expand(self.shape).masked_fill(self.skipped, filler)

    def running_steps(self, logarithms: Tensor) -> Tensor:
        if self.ids is None:
            return super().running_steps(logarithms)
        order = self.ids.argsort(stable=True)
        return self._unsorted(steps_along(self.as_rows(logarithms)[..., order]), order)

    def product_of_others(self, x: Tensor) -> Tensor:
        if self.ids is None:
            return super().product_of_others(x)
        ids, order = self.ids.sort(stable=True)
        rows = self.as_rows(x)[..., order]
        later = _product_of_earlier(rows.flip(-1), ids.flip(-1)).flip(-1)
        return self._unsorted(_product_of_earlier(rows, ids) * later, order)

    def _unsorted(self, rows: Tensor, order: Tensor) -> Tensor:
        return self.from_rows(rows[..., order.argsort()])

    @property
    def _reduced_shape(self) -> list[int]:
        return [size if d in self.dims else 1 for d, size in enumerate(self.shape)]


def _product_of_earlier(rows: Tensor, ids: Tensor) -> Tensor:
    """Within each run of equal ids. Each round doubles how far back the products reach."""

    def moved(values: Tensor, distance: int) -> Tensor:
        is_same_run = pad(ids[distance:] == ids[:-distance], (distance, 0))[: len(ids)]
        return torch.where(is_same_run, values.roll(distance, -1), 1)

    products, distance = moved(rows, 1), 1
    while distance < len(ids):
        products, distance = products * moved(products, distance), 2 * distance
    return products


class Weighted:
    """The slopes of a weighted sum or mean: along x, weights / total; along the weights,
    deviations / total. They are in float64, which holds any such total of narrower numbers."""

    def __init__(self, over: SelectedSlices, x: Tensor, weights: Tensor) -> None:
        self._over = over
        self._wide = torch.complex128 if x.is_complex() else torch.float64
        self._x, self._weights = x, weights
        self._total: Tensor | None = None
        if over.op.name == "mean":
            self._total = over.reduce("sum", weights, dtype=torch.float64)

    def gradient_of_x(self, grad: Tensor) -> Tensor:
        return self._over.without_skipped(self._weighed(grad))

    def gradient_of_weights(self, grad: Tensor) -> Tensor:
        terms = self._over.without_skipped((self._slopes().conj() * grad).real)
        return terms.sum_to_size(self._weights.shape)

    def tangent(self, of_x: Tensor | None, of_weights: Tensor | None) -> Tensor:
        terms = [] if of_x is None else [self._weighed(of_x)]
        terms += [] if of_weights is None else [self._slopes() * of_weights]
        return self._over.totals("sum", sum(terms[1:], terms[0]).to(self._wide))

    def _weighed(self, factors: Tensor) -> Tensor:
        weights = self._over.without_skipped(self._weights)
        if self._total is None:
            return times_real(factors, weights.double())
        return times_real(factors, weights.double() / self._total)

    def _slopes(self) -> Tensor:
        over = self._over
        x = over.without_skipped(self._x).to(self._wide)
        if self._total is None:
            return x
        mean = over.spread(over.totals("mean", self._x, self._weights, dtype=self._wide))
        return over.without_skipped(x - mean) / self._total
