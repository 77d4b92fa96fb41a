"""Lists and references for searches, moments and `stats`."""

import numpy as np

from reference import (
    as_rows,
    assert_close,
    expected,
    extended,
    first_extreme,
    quietly,
    result_dtype,
    round_once,
    sum_bound,
)
from support import (
    COMPLEX,
    DTYPES,
    FLOAT64,
    INEXACT,
    assert_same_bits,
    call,
    finfo,
)

INDICES = ["argmin", "argmax"]
PAIRS = ["minmax", "min_with_index", "max_with_index", "absmax_with_index"]
SEARCHES = INDICES + PAIRS
MOMENTS = ["var", "std", "logsumexp"]
COUNT_FIELDS = ["count", "nan_count", "inf_count", "zero_count", "first_nonfinite"]
FLOAT_FIELDS = ["min", "max", "absmax", "mean", "std", "norm2"]


def accepted(op, dtypes=DTYPES):
    return [dtype for dtype in dtypes if not (op == "logsumexp" and dtype in COMPLEX)]


def parts(op, result):
    """The arrays in a result, whether it is one array, a pair or a record."""
    if op == "stats":
        return [getattr(result, name) for name in COUNT_FIELDS + FLOAT_FIELDS]
    return list(result) if op in PAIRS else [result]


def packed(op, **options):
    """`op` as a function that returns one array: the bytes of each result, along a last axis."""

    def reduction(x, axis):
        arrays = [np.array(part, order="C") for part in parts(op, call(op, x, axis, **options))]
        return np.concatenate([array[..., None].view(np.uint8) for array in arrays], -1)

    return reduction


def tolerance(dtype):
    return 1e-10 if sum_bound(dtype) == sum_bound(FLOAT64) else 1e-5


def expected_search(op, rows):
    if op == "minmax":
        return [expected(name, rows)[0] for name in ("min", "max")]
    if op == "absmax_with_index":
        # Complex numbers are ranked by magnitudes of float64, which can tie where true ones do not.
        sizes = call("absmax", rows, (), dtype=FLOAT64) if rows.dtype in COMPLEX else None
        index = first_extreme("max", abs(extended(rows)) if sizes is None else sizes)
        found = rows[np.arange(len(rows)), index][:, None]
        values = expected("absmax", found)[0] if sizes is None else call("absmax", found, 1)
        return [values, index.astype(np.int64)]
    index = first_extreme(op, rows).astype(np.int64)
    if op in INDICES:
        return [index]
    values = rows[np.arange(len(rows)), index]
    return [round_once(values, rows.dtype) if rows.dtype in INEXACT else values, index]


def check_search(op, x, axis=None, *, keepdims=False, case=""):
    case = f"{op} of {x.dtype}{list(x.shape)}, axis={axis} {case}"
    rows, shape = as_rows(x, axis, keepdims)
    got = parts(op, call(op, x, axis, keepdims=keepdims))
    for result, want in zip(got, expected_search(op, rows), strict=True):
        assert_same_bits(result, want.reshape(shape), case)


@quietly
def expected_moment(op, rows, correction=0, dtype=None):
    """The value for each row, in extended precision, and the error allowed."""
    values, count = extended(rows), rows.shape[1]
    relative = tolerance(FLOAT64 if dtype is not None and dtype == FLOAT64 else rows.dtype)
    if op == "logsumexp":
        if count == 0:
            return np.full(len(rows), -np.inf), 0
        values = np.sort(values, 1)
        top = values[:, -1]
        rest = np.log1p(np.exp(values[:, :-1] - top[:, None]).sum(1))
        return np.where(np.isfinite(top), top + rest, top), relative * (rest + np.abs(top) / 50)
    shifted = values - values[:, :1]
    squares = np.abs(shifted - shifted.sum(1, keepdims=True) / count) ** 2
    variance = squares.sum(1) / (count - correction if count > correction else np.nan)
    exact = variance if op == "var" else np.sqrt(variance)
    return exact, exact * relative


def check_moment(op, x, axis=None, *, keepdims=False, case="", **options):
    case = f"{op} of {x.dtype}{list(x.shape)}, axis={axis} {options} {case}"
    rows, shape = as_rows(x, axis, keepdims)
    got = call(op, x, axis, keepdims=keepdims, **options)
    assert (got.shape, got.dtype) == (shape, options.get("dtype", result_dtype(op, x.dtype))), case
    assert_close(got.ravel(), *expected_moment(op, rows, **options), case)


@quietly
def expected_stats(rows):
    """For each field, its value for each row and the error allowed."""
    values = extended(rows)
    finite, nan = np.isfinite(values), np.isnan(values)
    is_complex = rows.dtype in COMPLEX
    values = np.where(finite, np.abs(values) if is_complex else values, np.nan)
    count = finite.sum(1)
    first = np.concatenate([~finite, np.ones((len(rows), 1), bool)], 1).argmax(1)
    least = np.fmin.reduce(values, 1, initial=np.nan)
    greatest = np.fmax.reduce(values, 1, initial=np.nan)
    largest = np.fmax.reduce(np.abs(values), 1, initial=0)
    shifted = values - least[:, None]
    deviations = shifted - (np.nansum(shifted, 1) / count)[:, None]
    std = np.sqrt(np.nansum(deviations**2, 1) / count)
    norm = np.sqrt(np.nansum(values**2, 1))
    bound = 2 * sum_bound(rows.dtype)
    magnitude_error = bound * is_complex
    return {
        "count": (np.full(len(rows), rows.shape[1]), 0),
        "nan_count": (nan.sum(1), 0),
        "inf_count": ((~finite & ~nan).sum(1), 0),
        "zero_count": ((values == 0).sum(1), 0),
        "first_nonfinite": (np.where(first == rows.shape[1], -1, first), 0),
        "min": (least, least * magnitude_error),
        "max": (greatest, greatest * magnitude_error),
        "absmax": (largest, largest * magnitude_error),
        "mean": (np.nansum(values, 1) / count, np.nansum(np.abs(values), 1) / count * bound),
        "std": (std, std * tolerance(rows.dtype) + largest * magnitude_error),
        "norm2": (norm, norm * bound),
    }


def check_stats(x, axis=None, *, keepdims=False, case=""):
    rows, shape = as_rows(x, axis, keepdims)
    record = call("stats", x, axis, keepdims=keepdims)
    for name, (want, allowed) in expected_stats(rows).items():
        label = f"stats.{name} of {x.dtype}{list(x.shape)}, axis={axis} {case}"
        got = getattr(record, name)
        if name in COUNT_FIELDS:
            assert_same_bits(got, want.astype(np.int64).reshape(shape), label)
        else:
            assert (got.dtype, got.shape) == (FLOAT64, shape), label
            assert_close(got.ravel(), want, allowed, label)


def hard_spreads(dtype, length):
    """Named inputs on which a careless variance loses its digits or its range."""
    rng = np.random.default_rng(length)
    noise = rng.standard_normal(length).clip(-4, 4)
    info = finfo(dtype)
    top, bottom = float(info.max), float(info.smallest_subnormal)
    offset = min(1e6, 0.1 / float(info.eps))
    inputs = {
        "a large mean": noise + (1e6 if info.bits >= 32 else offset),
        "a drift": noise + np.linspace(0, offset, length),
        "a step": noise + offset * (np.arange(length) >= min(256, length // 2)),
        "one value an ulp away": 1 + float(info.eps) * (np.arange(length) == length // 2),
        "squares overflow": noise * top**0.5 * 4,
        "near the largest": noise / 4 * top,
        "both ends of the range": np.resize([top, -top], length),
        "a huge mean": top / 2 + noise * (top / 64),
        "squares underflow": noise * bottom**0.5 / 4,
        "subnormal": noise * bottom * 30,
    }
    for position in (0, length // 2, length - 1):
        outlier = min(top, 1e9) * (np.arange(length) == position)
        inputs[f"an outlier at {position}"] = np.where(outlier, outlier, noise)
    return [(name, values.astype(dtype)) for name, values in inputs.items()]
