"""Compare two stored tensors of one shape, a piece at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import tenfold

from .element_types import ElementType, Values, widen
from .stores import Bytes
from .tensor import Tensor

_Mask = NDArray[np.bool_]


class Tolerance(NamedTuple):
    """Values are close if |a - b| <= absolute + relative * |b|, as in `numpy.isclose`."""

    relative: float
    absolute: float


@dataclass(slots=True)
class Differences:
    """A tally of some of the elements."""

    count: int = 0
    gap: float | None = None
    """The largest |a - b| among them, if their type can be decoded."""
    index: int | None = None
    """Of the first with that gap, unless the elements are packed beyond telling apart."""

    def add(self, start: int, chosen: _Mask, gaps: Values | None) -> None:
        count = int(tenfold.count_nonzero(chosen))
        if count and gaps is not None:
            with np.errstate(over="ignore"):
                gaps = gaps.astype(np.float64, copy=False)
            gap, index = tenfold.max_with_index(gaps, where=chosen)
            if self.gap is None or gap > self.gap:
                self.gap, self.index = float(gap), start + int(index)
        elif count and self.index is None:
            self.index = start + int(tenfold.argmax(chosen))
        self.count += count


class Comparison(NamedTuple):
    unequal: Differences
    too_far: Differences
    """Those beyond the tolerance; with none given, all the unequal."""
    same_bytes: bool


def can_compare(a: Tensor, b: Tensor) -> bool:
    if a.element.is_like(b.element):
        return (a.shape, a.nbytes) == (b.shape, b.nbytes)
    return a.value_shape == b.value_shape and _is_numeric(a) and _is_numeric(b)


def compare(a: Tensor, b: Tensor, tolerance: Tolerance | None) -> Comparison:
    """Elements of one type are equal if their bits are, and of two types if their values are."""
    if tolerance is not None and (a.is_structure or b.is_structure):
        tolerance = Tolerance(0, 0)  # an index that is nearly right is wrong
    unequal, too_far = Differences(), Differences()
    element = a.element
    same_type = same_bytes = element.is_like(b.element)
    per_block = element.block_length * (element.numbers if _is_numeric(a) else 1)
    end = 0
    for piece_a, piece_b in zip(a.pieces(), b.pieces(), strict=True):
        start, end = end, end + piece_a.size // element.size * per_block
        changed = _changed_bytes(piece_a, piece_b, element) if same_type else None
        if changed is not None and not tenfold.any(changed):
            continue
        same_bytes = False
        if changed is not None and not (_is_numeric(a) and _is_numeric(b)):
            too_far.add(start, _in_units(changed, 1 if element.packed else element.size), None)
            continue
        x, y = a.decode(piece_a, start), b.decode(piece_b, start)
        reference = widen(y)
        gaps = _gaps(widen(x), reference)
        if changed is None:
            differing = gaps > 0
        elif per_block == 1:
            differing = _in_units(changed, element.size)
        else:  # only the values show which numbers of a block differ
            differing = x.view(f"u{x.itemsize}") != y.view(f"u{y.itemsize}")
        if tolerance is None:
            too_far.add(start, differing, gaps)
        else:
            unequal.add(start, differing, gaps)
            too_far.add(start, _beyond(tolerance, gaps, reference), gaps)
    if element.decode is None and element.packed:
        too_far.index = None
    return Comparison(unequal if unequal.count else too_far, too_far, same_bytes)


def _is_numeric(tensor: Tensor) -> bool:
    """A record has no one gap, so it is compared as bytes."""
    return tensor.element.decode is not None and tensor.element.fields is None


def _changed_bytes(a: Bytes, b: Bytes, element: ElementType) -> _Mask:
    changed: _Mask = a != b
    if element.padding:
        changed.reshape(-1, 16)[:, -element.padding :] = False
    return changed


def _in_units(changed: _Mask, size: int) -> _Mask:
    if size in (1, 2, 4, 8):
        return changed.view(f"u{size}").astype(np.bool_)
    mask: _Mask = tenfold.any(changed.reshape(-1, size), 1)
    return mask


def _gaps(x: Values, y: Values) -> Values:
    """|x - y|: 0 for two NaNs or equal infinities, and Inf for a lone one."""
    with np.errstate(all="ignore"):
        gaps: Values = np.abs(x - y)
        if not np.isfinite(gaps.max()):
            gaps[np.isnan(gaps)] = np.inf
            gaps[(x == y) | (np.isnan(x) & np.isnan(y))] = 0
    return gaps


def _beyond(tolerance: Tolerance, gaps: Values, reference: Values) -> _Mask:
    with np.errstate(all="ignore"):
        # In this order, since the magnitude of a finite complex number can overflow.
        allowed = tolerance.absolute + np.abs(tolerance.relative * reference)
        mask: _Mask = (gaps > allowed) | np.isinf(gaps)
    return mask
