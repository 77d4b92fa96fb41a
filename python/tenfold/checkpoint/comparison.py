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
    if a.shape != b.shape:
        return False
    both_decode = a.element.decode is not None and b.element.decode is not None
    return both_decode or (a.dtype, a.nbytes) == (b.dtype, b.nbytes)


def compare(a: Tensor, b: Tensor, tolerance: Tolerance | None) -> Comparison:
    """Elements of one type are equal if their bits are, and of two types if their values are."""
    unequal, too_far = Differences(), Differences()
    same_type = same_bytes = a.dtype == b.dtype
    decode_a, decode_b = a.element.decode, b.element.decode
    end = 0
    for piece_a, piece_b in zip(a.pieces(), b.pieces(), strict=True):
        start, end = end, end + piece_a.size // a.element.size * a.element.block_length
        if same_type and not tenfold.any(piece_a != piece_b):
            continue
        same_bytes = False
        if decode_a is None or decode_b is None:
            too_far.add(start, _differing_units(piece_a, piece_b, a.element), None)
            continue
        x, y = decode_a(piece_a), decode_b(piece_b)
        reference = widen(y)
        gaps = _gaps(widen(x), reference)
        differing = _differing_bits(x, y) if same_type else gaps > 0
        if tolerance is None:
            too_far.add(start, differing, gaps)
        else:
            unequal.add(start, differing, gaps)
            too_far.add(start, _beyond(tolerance, gaps, reference), gaps)
    if decode_a is None and a.element.packed:
        too_far.index = None
    return Comparison(unequal if unequal.count else too_far, too_far, same_bytes)


def _differing_units(a: Bytes, b: Bytes, element: ElementType) -> _Mask:
    """Of elements or, if they are packed, of bytes."""
    unit = 1 if element.packed else element.size
    mask: _Mask = tenfold.any((a != b).reshape(-1, unit), 1)
    return mask


def _differing_bits(x: Values, y: Values) -> _Mask:
    if x.itemsize > 8:
        return _differing_bits(x.real, y.real) | _differing_bits(x.imag, y.imag)
    mask: _Mask = x.view(f"u{x.itemsize}") != y.view(f"u{x.itemsize}")
    return mask


def _gaps(x: Values, y: Values) -> Values:
    """|x - y| in float64: 0 for two NaNs or equal infinities, and Inf for a lone one."""
    with np.errstate(all="ignore"):
        gaps: Values = np.abs(x - y).astype(np.float64, copy=False)
        if np.isnan(tenfold.max(gaps)):
            gaps[np.isnan(gaps)] = np.inf
        if np.isinf(tenfold.max(gaps)):
            gaps[(x == y) | (np.isnan(x) & np.isnan(y))] = 0
    return gaps


def _beyond(tolerance: Tolerance, gaps: Values, reference: Values) -> _Mask:
    with np.errstate(all="ignore"):
        allowed = tolerance.absolute + tolerance.relative * np.abs(reference)
        mask: _Mask = (gaps > allowed) | np.isinf(gaps)
    return mask
