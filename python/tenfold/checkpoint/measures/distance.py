"""How far some numbers are from their reference, in a form that merges over pieces and tensors."""

import decimal
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

import tenfold
from tenfold import Comparison, _core
from tenfold._compare import compare_mismatches
from tenfold.checkpoint.tensors.conversions import as_array, is_long_double, widen
from tenfold.checkpoint.tensors.element_types import Numbers, Values

DISTANCE_FIELDS = ("max_abs", "rel_l2", "cosine", "flushed_count")

# The squares of a float64 need more range than it has. As with floats, 1 / 0 is infinite here.
_WIDE = decimal.Context(prec=34, traps=[])
_Sums = tuple[decimal.Decimal, ...]


class Tolerance(NamedTuple):
    """Values are close if |a - b| <= absolute + relative * |b|, as in `numpy.isclose`."""

    relative: float
    absolute: float


class Mismatches(NamedTuple):
    total: int = 0
    gap: float | None = None
    """The largest |a - b| among them, if their type can be decoded."""
    place: int | None = None
    """Of the first with that gap, unless the elements are packed beyond telling apart."""

    def followed_by(self, later: "Mismatches", start: int) -> "Mismatches":
        """The later ones' place counts from `start`."""
        if later.place is not None and (self.place is None or (later.gap or 0) > (self.gap or 0)):
            return Mismatches(self.total + later.total, later.gap, start + later.place)
        return self._replace(total=self.total + later.total)


class Distance(NamedTuple):
    max_abs: float = 0.0
    flushed_count: int = 0
    sums: _Sums = (decimal.Decimal(0),) * 4
    """Of |a - b|^2, |a|^2, |b|^2 and a * b."""

    def merged(self, other: "Distance") -> "Distance":
        flushed_count = self.flushed_count + other.flushed_count
        sums = tuple(map(_WIDE.add, self.sums, other.sums))
        return Distance(max(self.max_abs, other.max_abs), flushed_count, sums)

    def fields(self) -> tuple[float, float, float, int]:
        """As `tenfold.compare` defines them."""
        gaps, a, b, cross = self.sums
        with decimal.localcontext(_WIDE):
            rel_l2 = float((gaps / b).sqrt()) if gaps else 0.0
            cosine = float(cross / (a * b).sqrt())
        cosine = math.copysign(1, cosine) if abs(cosine) > 1 else cosine
        return self.max_abs, rel_l2, cosine, self.flushed_count


def measure(a: Numbers, b: Numbers) -> tuple[Mismatches, Distance]:
    """The mismatches are the pairs whose values are unequal."""
    if _has_long_doubles(a, b):
        return _measure_long_doubles(widen(as_array(a)), widen(as_array(b)))
    fields, values, exponents = _core.compare_with_sums(a, b)
    found, sums = Comparison(*fields), _scaled(values, exponents)
    return _mismatches(found), Distance(float(found.max_abs), int(found.flushed_count), sums)


def beyond(tolerance: Tolerance, a: Numbers, b: Numbers) -> Mismatches:
    if _has_long_doubles(a, b):
        return _long_doubles_beyond(tolerance, widen(as_array(a)), widen(as_array(b)))
    return _mismatches(compare_mismatches(a, b, *tolerance, equal_nan=True))


def _scaled(values: Iterable[float], exponents: Iterable[int]) -> _Sums:
    """Each value times 2 to its exponent."""
    return tuple(
        _WIDE.multiply(_WIDE.create_decimal_from_float(value), _WIDE.power(2, exponent))
        for value, exponent in zip(values, exponents, strict=True)
    )


def _mismatches(found: Comparison) -> Mismatches:
    if not found.mismatch_count:
        return Mismatches()
    return Mismatches(int(found.mismatch_count), float(found.max_abs), int(found.max_abs_index))


def _has_long_doubles(*operands: Numbers) -> bool:
    """tenfold has no such dtype, and rounding to float64 would hide differences."""
    return any(isinstance(x, np.ndarray) and is_long_double(x.dtype) for x in operands)


def _long_doubles_beyond(tolerance: Tolerance, a: Values, b: Values) -> Mismatches:
    with np.errstate(all="ignore"):
        fails = ~np.isclose(a, b, *tolerance, equal_nan=True)
        gaps = np.nan_to_num(np.abs(a - b).astype(np.float64), nan=np.inf, posinf=np.inf)
    if not (count := int(tenfold.count_nonzero(fails))):
        return Mismatches()
    gap, index = tenfold.max_with_index(gaps, where=fails)
    return Mismatches(count, float(gap), int(index))


def _measure_long_doubles(a: Values, b: Values) -> tuple[Mismatches, Distance]:
    unequal = _long_doubles_beyond(Tolerance(0, 0), a, b)
    with np.errstate(all="ignore"):
        flushed_count = int(tenfold.count_nonzero((a == 0) & (b != 0)))
        are_finite, dtype = np.isfinite(a) & np.isfinite(b), np.result_type(a, b)
        a, b = a[are_finite].astype(dtype), b[are_finite].astype(dtype)
        sums = [np.vdot(x, y).real for x, y in ((a - b, a - b), (a, a), (b, b), (a, b))]
    fractions, exponents = np.frexp(sums)
    scaled = _scaled(map(float, fractions), exponents.tolist())
    return unequal, Distance(unequal.gap or 0.0, flushed_count, scaled)
