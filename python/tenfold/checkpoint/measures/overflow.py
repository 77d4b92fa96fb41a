"""Find the finite values that would round past the ends of a narrower type, or to 0."""

import math
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

import tenfold
from tenfold.checkpoint.tensors.conversions import converted, widen
from tenfold.checkpoint.tensors.tensor import Tensor

_SHORT_NAMES = {"fp16": "float16", "half": "float16", "bf16": "bfloat16", "fp32": "float32"}
_INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (4, 8, 16, 32, 64))
_NUMPY_FLOATS = ("float16", "float32", "float64")
_OTHER_FLOATS = (
    "bfloat16",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float4_e2m1fn",
)
TARGETS = (*_NUMPY_FLOATS, *_OTHER_FLOATS, *_INTEGERS)


class End(NamedTuple):
    """One end of a type's range, as a magnitude."""

    last: int | Fraction
    step: int | Fraction
    """From the last value to the one that would come next."""

    @property
    def tie(self) -> Fraction:
        return self.last + Fraction(self.step) / 2

    def admits(self, magnitude: int | Fraction) -> bool:
        """Whether it rounds to the last value or less. A tie goes to the even neighbour."""
        return magnitude < self.tie or (magnitude == self.tie and self.last // self.step % 2 == 0)


class Range(NamedTuple):
    below: End
    above: End
    least: float
    """The least magnitude other than 0."""


class Overflow(NamedTuple):
    total: int = 0
    first: int = -1


def range_of(name: str) -> Range | None:
    name = _SHORT_NAMES.get(name, name)
    if name in _INTEGERS:
        bits, is_signed = int(name.rpartition("t")[2]), not name.startswith("u")
        below = 2 ** (bits - 1) * is_signed
        return Range(End(below, 1), End(2**bits - 1 - below, 1), 1)
    if name in _NUMPY_FLOATS:
        info = np.finfo(name)
    elif name in _OTHER_FLOATS:
        import ml_dtypes

        info = ml_dtypes.finfo(getattr(ml_dtypes, name))  # type: ignore[no-untyped-call]
    else:
        return None
    step = Fraction(2) ** (math.frexp(float(info.max))[1] - 1 - int(info.nmant))
    end = End(Fraction(float(info.max)), step)
    return Range(end, end, float(info.smallest_subnormal))


def find_overflow(tensor: Tensor, stats: tenfold.Stats, allowed: Range) -> Overflow:
    """The tensor is read again only if its `stats` leave room for doubt."""
    is_real = tensor.element.kind in ("integer", "float")
    least = stats.min if is_real else -stats.absmax  # the others may be magnitudes
    low, high = _bounds(allowed, np.dtype(np.float64))
    in_doubt = least <= low or stats.max >= high
    if not in_doubt or tensor.is_structure:  # a conversion keeps indices and scales as they are
        return Overflow()
    total, first = 0, -1
    for start, numbers, present in tensor.values():
        values = numbers if numbers.dtype.kind in "iu" else widen(numbers)
        low, high = _bounds(allowed, values.real.dtype)
        outside = np.zeros(values.size, np.bool_)
        for part in (values.real, values.imag) if values.dtype.kind == "c" else (values,):
            outside |= (part < low) | (part > high)
        outside &= np.isfinite(values) if present is None else np.isfinite(values) & present
        total += int(tenfold.count_nonzero(outside))
        if total and first < 0:
            first = tensor.position(start + int(tenfold.argmax(outside)))
    return Overflow(total, first)


def count_underflow(tensor: Tensor, allowed: Range) -> int:
    """The values that are not 0, but round to it."""
    if tensor.is_structure or (tensor.element.kind == "integer" and tensor.scaling is None):
        return 0
    total = 0
    for _, values, present in tensor.values():
        if values.itemsize < 4:  # NumPy is slow on narrower types
            values = converted(values, "float32")
        with np.errstate(all="ignore"):
            sizes = abs(values.real)
            if values.dtype.kind == "c":
                sizes = np.maximum(sizes, abs(values.imag))
            # A power of two is exact in the values' type, or else is 0 there.
            is_lost = (sizes <= sizes.dtype.type(allowed.least) / 2) & (sizes > 0)
        total += int(tenfold.count_nonzero(is_lost, where=present))
    return total


def could_fail(tensor: Tensor, allowed: Range | None) -> bool:
    """Whether its type leaves room for a NaN, an Inf, or a value that is not `allowed`."""
    bound = tensor.element.bound if tensor.nbytes else 0
    if allowed is None or math.isinf(bound):
        return math.isinf(bound)
    return not (allowed.below.admits(int(bound)) and allowed.above.admits(int(bound)))


@cache
def _bounds(allowed: Range, dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """The least and the greatest value of `dtype` that fit, so that comparing rounds nothing."""
    return -_last_admitted(allowed.below, dtype), _last_admitted(allowed.above, dtype)


def _last_admitted(end: End, dtype: np.dtype[Any]) -> Any:
    if dtype.kind in "iu":
        whole = math.floor(end.tie)
        return whole if end.admits(whole) else whole - 1
    with np.errstate(over="ignore"):
        value = dtype.type(end.last.numerator) / end.last.denominator + float(end.step) / 2
    while np.isinf(value) or not end.admits(Fraction(*value.as_integer_ratio())):
        value = np.nextafter(value, 0)
    return value
