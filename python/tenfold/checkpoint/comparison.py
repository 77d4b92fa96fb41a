"""Compare two stored tensors of one shape, a piece at a time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import tenfold

from .._compare import compare_mismatches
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

    def add(self, start: int, later: "Differences") -> None:
        """The later tally's index counts from `start`."""
        self.count += later.count
        if later.index is not None and (self.index is None or (later.gap or 0) > (self.gap or 0)):
            self.gap, self.index = later.gap, start + later.index


class Comparison(NamedTuple):
    unequal: Differences
    """Complete only if none is too far."""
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
            too_far.add(start, _marked(_in_units(changed, 1 if element.packed else element.size)))
            continue
        x, y = a.decode(piece_a, start), b.decode(piece_b, start)
        if tolerance is not None:
            too_far.add(start, _beyond(tolerance, x, y))
            if too_far.count:
                continue  # the others will not be shown
        differing = _beyond(Tolerance(0, 0), x, y)
        if changed is not None:
            # Only the values show which numbers of a block differ.
            bits = _marked(
                _in_units(changed, element.size) if per_block == 1 else _bits(x) != _bits(y)
            )
            # Zeros and NaNs can differ in their bits alone.
            differing = replace(
                differing if differing.count else replace(bits, gap=0.0), count=bits.count
            )
        (too_far if tolerance is None else unequal).add(start, differing)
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


def _bits(values: Values) -> Values:
    return values.view(f"u{values.itemsize}")


def _marked(mask: _Mask) -> Differences:
    count = int(tenfold.count_nonzero(mask))
    return Differences(count, None, int(tenfold.argmax(mask)) if count else None)


def _beyond(tolerance: Tolerance, x: Values, y: Values) -> Differences:
    if any(each.dtype.type in (np.longdouble, np.clongdouble) for each in (x, y)):
        return _beyond_in_long_double(tolerance, widen(x), widen(y))
    found = compare_mismatches(x, y, *tolerance, equal_nan=True)
    if not found.mismatch_count:
        return Differences()
    return Differences(int(found.mismatch_count), float(found.max_abs), int(found.max_abs_index))


def _beyond_in_long_double(tolerance: Tolerance, x: Values, y: Values) -> Differences:
    """tenfold has no such dtype, and rounding to float64 would hide differences."""
    with np.errstate(all="ignore"):
        fails = ~np.isclose(x, y, *tolerance, equal_nan=True)
        gaps = np.nan_to_num(np.abs(x - y).astype(np.float64), nan=np.inf, posinf=np.inf)
    if not (count := int(tenfold.count_nonzero(fails))):
        return Differences()
    gap, index = tenfold.max_with_index(gaps, where=fails)
    return Differences(count, float(gap), int(index))
