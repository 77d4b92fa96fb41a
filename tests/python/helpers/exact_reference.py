"""Exact sums, means and norms, in rational arithmetic."""

import math
from fractions import Fraction

import numpy as np

from reference import as_rows, result_dtype
from support import COMPLEX, FLOAT64, FLOATS, finfo

UNIT = 2**1074  # every float is a whole number of its reciprocal


def rounded(value, dtype):
    """A fraction to nearest, ties to even, as a float that `dtype` holds (or an infinity)."""
    if value == 0:
        return 0.0
    size = abs(value)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= Fraction(2) ** exponent > size
    step = Fraction(2) ** (max(exponent, finfo(dtype).minexp) - finfo(dtype).nmant)
    size = round(size / step) * step
    result = math.inf if size > Fraction(float(finfo(dtype).max)) else float(size)
    return -result if value < 0 else result


def in_units(value):
    numerator, denominator = value.as_integer_ratio()
    return numerator * (UNIT // denominator)


def to_53_bits(whole):
    """To nearest, ties to even, with no bound on the exponent."""
    dropped = max(whole.bit_length() - 53, 0)
    return round(Fraction(whole, 1 << dropped)) << dropped if dropped else whole


def norm2(values, dtype):
    total = 0
    for numerator, denominator in (value.as_integer_ratio() for value in values):
        total += to_53_bits(numerator**2) << 2 * (UNIT.bit_length() - denominator.bit_length())
    total = to_53_bits(total)
    shift = max(total.bit_length() - 60, 0) // 2
    return rounded(Fraction(math.sqrt(total >> 2 * shift)) * 2**shift / UNIT, dtype)


def of_row(op, row, dtype):
    values = (row.astype(FLOAT64) if row.dtype in FLOATS else row + row.dtype.type(0)).tolist()
    if op in ("norm1", "norm2"):
        values = list(map(abs, values))
    if not all(map(math.isfinite, values)):
        return sum(value for value in values if not math.isfinite(value))
    if op == "mean" and not values:
        return math.nan
    if op == "norm2":
        return norm2(values, dtype)
    total = Fraction(sum(map(in_units, values)), UNIT)
    return rounded(total / len(values) if op == "mean" else total, dtype)


def expected(op, x, axis=None, dtype=None, keep=None):
    dtype = np.dtype(dtype or result_dtype(op, x.dtype))
    rows, shape = as_rows(x, axis)
    flags, _ = as_rows(np.broadcast_to(True if keep is None else keep, x.shape), axis)
    part_type = np.finfo(dtype).dtype if dtype in COMPLEX else dtype
    parts = []
    for part in (rows.real, rows.imag) if dtype in COMPLEX else (rows,):
        values = [of_row(op, row[kept], part_type) for row, kept in zip(part, flags, strict=True)]
        parts.append(np.array(values, FLOAT64).astype(part_type))
        parts[-1][np.isnan(parts[-1])] = np.nan
    return np.stack(parts, -1).view(dtype).reshape(shape)
