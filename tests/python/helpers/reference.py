"""What each reduction should return, worked out without tenfold."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from support import (
    BOOL,
    COMPLEX,
    FLOAT8,
    FLOAT32,
    FLOAT64,
    INEXACT,
    NARROW_FLOATS,
    PRODUCTS,
    SIGNED,
    SUMS,
    UNSIGNED,
    assert_same_bits,
    call,
    finfo,
)

quietly = np.errstate(all="ignore")  # as a decorator


def result_dtype(op, dtype):
    dtype = np.dtype(dtype)
    if op in ("any", "all"):
        return BOOL
    if op in ("count_nonzero", "argmin", "argmax"):
        return np.dtype(np.int64)
    if op in ("min", "max"):
        return dtype
    if dtype in COMPLEX:
        return dtype if op in ("sum", "mean", *PRODUCTS) else np.finfo(dtype).dtype
    if op == "absmax":
        return np.dtype(f"u{dtype.itemsize}") if dtype in SIGNED else dtype
    if dtype in INEXACT:
        return FLOAT32 if dtype in FLOAT8 else dtype
    if op in ("sum", "norm1", *PRODUCTS):
        return np.dtype(np.uint64 if dtype in UNSIGNED else np.int64)
    return FLOAT64


def as_rows(x, axis=None, keepdims=False):
    """A matrix with one row per result, in logical order, and the shape of the result."""
    axes = range(x.ndim) if axis is None else sorted(normalize_axis_tuple(axis, x.ndim))
    kept = [a for a in range(x.ndim) if a not in axes]
    sizes = [math.prod(x.shape[a] for a in group) for group in (kept, axes)]
    shape = [1 if a in axes else n for a, n in enumerate(x.shape) if keepdims or a in kept]
    return x.transpose([*kept, *axes]).reshape(sizes), tuple(shape)


@quietly
def extended(x):
    """The same values with 64 bits of precision or more, and room for any square."""
    if x.dtype in NARROW_FLOATS:
        x = x.astype(FLOAT32)
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def spacing(values, dtype):
    """The gap between neighbouring numbers of `dtype` near each value."""
    exponent = np.where(values == 0, finfo(dtype).minexp, np.frexp(values)[1] - 1)
    exponent = np.maximum(exponent, finfo(dtype).minexp) - finfo(dtype).nmant
    return np.ldexp(np.ones_like(values), exponent)


@quietly
def round_once(values, dtype):
    """To nearest, ties to even, with canonical NaNs. (ml_dtypes rounds through float32.)"""
    values, dtype = np.asarray(values), np.dtype(dtype)
    if dtype in COMPLEX:
        result = np.empty(values.shape, dtype)
        result.real = round_once(values.real, result.real.dtype)
        result.imag = round_once(values.imag, result.real.dtype)
        return result
    if values.dtype != FLOAT64:
        values = extended(values)
    step = spacing(values, dtype)
    result = np.array(np.rint(values / step) * step, FLOAT64).astype(dtype)
    result[np.isnan(result)] = np.nan
    return result


@quietly
def ordered_total(op, rows, wide=False):
    """The order of summation: adjacent pairs, level by level, the lowest three in float32."""
    length = max(8, 1 << max(rows.shape[1] - 1, 0).bit_length())
    terms = np.zeros((len(rows), length), FLOAT64 if wide or rows.dtype == FLOAT64 else FLOAT32)
    terms[:, : rows.shape[1]] = rows
    if op in ("norm1", "norm2"):
        terms = np.abs(terms) if op == "norm1" else terms * terms
    for level in range(length.bit_length() - 1):
        if level == 3:
            terms = terms.astype(FLOAT64)
        terms = terms[:, 0::2] + terms[:, 1::2]
    return terms[:, 0].astype(FLOAT64) + 0.0


def sum_bound(dtype):
    """The promised error of a sum, as a fraction of the sum of magnitudes."""
    single = dtype in INEXACT and finfo(dtype).bits <= 32
    return 4 * 2.0**-24 if single else 128 * 2.0**-53


def _ordered(op, rows, dtype, count):
    wide = finfo(dtype).bits == 64
    parts = [rows.real, rows.imag] if rows.dtype in COMPLEX else [rows]
    totals = [ordered_total(op, part, wide) for part in parts]
    if op in ("mean", "norm2"):
        totals = [total / count if op == "mean" else np.sqrt(total) for total in totals]
    joined = np.stack(totals, -1).view(np.complex128)[:, 0] if len(parts) == 2 else totals[0]
    return round_once(joined, dtype)


def _wrapping(op, rows):
    words = rows.astype(np.uint64)
    if op == "norm1":
        words = np.where(rows < 0, -words, words)
    if op == "prod_nonzero":
        words[words == 0] = 1
    return words.prod(1) if op in PRODUCTS else words.sum(1)


def first_extreme(op, rows):
    """The index of the first NaN, else of the first element equal to the least or greatest."""
    values = extended(rows)
    candidates = np.ones(rows.shape, bool)
    for part in [values.real, values.imag] if rows.dtype in COMPLEX else [values]:
        key = np.where(candidates, -part if "min" in op else part, -np.inf)
        candidates &= key == key.max(1, keepdims=True)
    nan = np.isnan(values)
    return np.where(nan.any(1), nan.argmax(1), candidates.argmax(1))


def _extreme(op, rows):
    values = extended(rows)
    best = values[np.arange(len(rows)), first_extreme(op, rows)]
    if rows.dtype in COMPLEX:
        return best
    winning_zero = ((values == 0) & (np.signbit(values) == (op == "min"))).any(1)
    zero = -0.0 if op == "min" else 0.0
    return np.where((best == 0) & winning_zero, zero, best)


@quietly
def expected(op, rows, dtype=None, count=None):
    """The result for each row and the error allowed before rounding, or None if its bits are fixed.

    `count` is what a mean divides by, if not the length of a row.
    """
    dtype = result_dtype(op, rows.dtype) if dtype is None else np.dtype(dtype)
    count = rows.shape[1] if count is None else count
    is_complex = rows.dtype in COMPLEX
    if op in SUMS and rows.dtype in INEXACT and not (is_complex and "norm" in op):
        return _ordered(op, rows, dtype, count), None
    if op in ("sum", "norm1", *PRODUCTS) and dtype not in INEXACT:
        return _wrapping(op, rows).astype(dtype), None

    values = extended(rows)
    if op in ("any", "all", "count_nonzero"):
        return getattr(np, op)(values != 0, axis=1).astype(dtype), None
    if op in ("min", "max") or (op == "absmax" and not is_complex):
        best = np.abs(values).max(1, initial=0) if op == "absmax" else _extreme(op, rows)
        if dtype in INEXACT:
            return round_once(best, dtype), None
        return best.astype(result_dtype(op, rows.dtype)).astype(dtype), None

    wide = finfo(dtype).bits == 64 or rows.dtype not in INEXACT
    bound = sum_bound(FLOAT64 if wide else rows.dtype)
    unit = 2.0**-24 if bound == sum_bound(FLOAT32) else 2.0**-53
    if op in PRODUCTS:
        product = (np.where(values == 0, 1, values) if op == "prod_nonzero" else values).prod(1)
        return product, np.abs(product) * unit * rows.shape[1] * (3 if is_complex else 1)
    sizes = np.abs(values)
    if op == "absmax":
        return sizes.max(1, initial=0), sizes.max(1, initial=0) * 3 * unit
    if op == "norm2":
        norm = np.sqrt((sizes * sizes).sum(1))
        return norm, norm * (bound + 2 * unit)
    divisor = count if op == "mean" else 1
    total = (sizes if op == "norm1" else values).sum(1)
    return total / divisor, sizes.sum(1) / divisor * (bound + 3 * unit)


@quietly
def assert_close(got, exact, allowed, case=""):
    """`got` is a rounding of something within `allowed` of `exact`."""
    got, exact = np.asarray(got), np.asarray(exact)
    assert got.shape == exact.shape, f"{case}: wrong shape"
    if got.dtype in COMPLEX:
        assert_close(got.real, exact.real, allowed, f"{case}, real part")
        assert_close(got.imag, exact.imag, allowed, f"{case}, imaginary part")
        return
    allowed = np.where(np.isfinite(exact), allowed, 0)
    low, high = (extended(round_once(exact + side * allowed, got.dtype)) for side in (-1, 1))
    value = extended(got)
    good = np.where(np.isnan(exact), np.isnan(value), (low <= value) & (value <= high))
    at = np.argmin(good) if good.size else 0
    assert good.all(), f"{case}: at {at} got {got.flat[at]!r}, want {exact.flat[at]!r}"
    nans = got[np.isnan(value)]
    assert_same_bits(nans, np.full(nans.shape, np.nan, got.dtype), f"{case}: a canonical NaN")


def assert_expected(got, want, allowed, case=""):
    if allowed is None:
        assert_same_bits(np.ravel(got), want, case)
    else:
        assert_close(np.ravel(got), want, allowed, case)


def check(op, x, axis=None, *, keepdims=False, dtype=None, case=""):
    """Calls tenfold, holds the result to the reference, and returns it."""
    case = f"{op} of {x.dtype}{list(x.shape)}, axis={axis}, dtype={dtype} {case}"
    got = call(op, x, axis, keepdims=keepdims, dtype=dtype)
    rows, shape = as_rows(x, axis, keepdims)
    assert got.shape == shape, case
    assert got.dtype == (result_dtype(op, x.dtype) if dtype is None else dtype), case
    assert_expected(got, *expected(op, rows, dtype), case)
    return got
