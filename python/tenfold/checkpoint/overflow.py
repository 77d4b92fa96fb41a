"""Find the finite values that would round past the ends of a narrower type, or to 0."""

import math
from typing import NamedTuple

import numpy as np

import tenfold

from .element_types import converted, widen
from .tensor import Tensor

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


class Range(NamedTuple):
    """The values that round into a type, as long doubles: those hold any 64-bit integer."""

    low: np.longdouble
    high: np.longdouble
    tiny: np.longdouble
    """The greatest magnitude that rounds to 0."""


class Overflow(NamedTuple):
    total: int = 0
    first: int = -1


def range_of(name: str) -> Range | None:
    name = _SHORT_NAMES.get(name, name)
    if name in _INTEGERS:
        bits, is_signed = int(name.rpartition("t")[2]), not name.startswith("u")
        least, step = np.longdouble(-(2 ** (bits - 1)) * is_signed), np.longdouble(1)
        low, high = -_last_to_round_to(-least, step), _last_to_round_to(least + 2**bits - 1, step)
        return Range(low, high, step / 2)
    if name in _NUMPY_FLOATS:
        info = np.finfo(name)
    elif name in _OTHER_FLOATS:
        import ml_dtypes

        info = ml_dtypes.finfo(getattr(ml_dtypes, name))  # type: ignore[no-untyped-call]
    else:
        return None
    largest = np.longdouble(float(info.max))
    step = np.ldexp(np.longdouble(1), np.frexp(largest)[1] - 1 - info.nmant)
    high = _last_to_round_to(largest, step)
    return Range(-high, high, np.longdouble(float(info.smallest_subnormal)) / 2)


def find_overflow(tensor: Tensor, stats: tenfold.Stats, allowed: Range) -> Overflow:
    """The tensor is read again only if its `stats` leave room for doubt."""
    is_real = tensor.element.kind in ("integer", "float")
    least = stats.min if is_real else -stats.absmax  # the others may be magnitudes
    with np.errstate(over="ignore"):
        in_doubt = least <= float(allowed.low) or stats.max >= float(allowed.high)
    if not in_doubt or tensor.is_structure:  # a conversion keeps indices and scales as they are
        return Overflow()
    total, first = 0, -1
    for start, numbers, present in tensor.values():
        values = widen(numbers)
        outside = np.zeros(values.size, np.bool_)
        for part in (values.real, values.imag) if values.dtype.kind == "c" else (values,):
            outside |= (part < allowed.low) | (part > allowed.high)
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
            is_lost = (sizes <= allowed.tiny.astype(sizes.dtype)) & (sizes > 0)
        total += int(tenfold.count_nonzero(is_lost, where=present))
    return total


def could_fail(tensor: Tensor, allowed: Range | None) -> bool:
    """Whether its type leaves room for a NaN, an Inf, or a value that is not `allowed`."""
    bound = tensor.element.bound if tensor.nbytes else 0
    if allowed is None:
        return math.isinf(bound)
    return not allowed.low <= -bound <= bound <= allowed.high


def _last_to_round_to(end: np.longdouble, step: np.longdouble) -> np.longdouble:
    tie = end + step / 2
    # A tie goes to the even neighbour.
    return tie if end / step % 2 == 0 else np.longdouble(np.nextafter(tie, 0))
