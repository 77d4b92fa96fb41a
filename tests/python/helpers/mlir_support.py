"""Run a module through IREE, and hold it to the native call's result."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import tenfold
from support import CUDNN_MODES, PRODUCTS, assert_same_bits, call, dtypes, finfo

ROUNDS = int(os.environ.get("TENFOLD_MLIR_ROUNDS", 1))
SEARCHES = ["argmin", "argmax", "min_with_index", "max_with_index", "absmax_with_index"]
OPS = [*CUDNN_MODES.values(), *SEARCHES]
FLOATS = dtypes("float16", "bfloat16", "float32", "float64")
DTYPES = [*FLOATS, *dtypes("int8", "uint8", "int16", "uint16", "int32", "int64")]
# For each kind of sum, the operation whose result bounds its error.
_SCALES = {"sum": "norm1", "mean": "norm1", "norm1": "norm1", "norm2": "norm2"}


def in_parallel(function, cases):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, cases))


def assert_native(got, op, x, case, result_dtype=None, **options):
    """Sums and products of floats are within their bounds, and all else has the native bits."""
    native = call(op, x, dtype=result_dtype, **options)
    assert type(got) is type(native), case
    if isinstance(native, tuple):
        for part, want in zip(got, native, strict=True):
            assert_same_bits(part, want, case)
    elif native.dtype not in FLOATS or op not in (*_SCALES, *PRODUCTS):
        assert_same_bits(got, native, case)
    else:
        assert (got.dtype, got.shape) == (native.dtype, native.shape), case
        with np.errstate(all="ignore"):
            _assert_close(got, op, x, case, options)


def _assert_close(got, op, x, case, options):
    want = np.asarray(call(op, x, dtype=np.float64, **options))
    counts = np.maximum(tenfold.count(x, **options), 1)
    if op in PRODUCTS:
        slack = abs(want) * (counts + 512) * 2.0**-51
    else:
        # Scaled down and up, so that the bound itself stays in range.
        unit = 2.0**-40 if x.dtype == np.float64 and tenfold.stats(x).absmax > 1e200 else 1
        scale = call(
            _SCALES[op],
            x.astype(np.float64) * unit if unit != 1 else x,
            dtype=np.float64,
            **options,
        )
        slack = (
            scale / (counts if op == "mean" else 1) * (1e-12 if got.dtype == "f8" else 1e-7) / unit
        )
    slack = np.where(np.isfinite(want), slack, 0) + np.finfo(np.float64).tiny  # IREE flushes less
    # The conversion to the result's type may round twice here, so the ends are widened a little.
    nudge = np.where(np.isfinite(want), abs(want), 0) * (2.0**-23 if got.itemsize == 2 else 0)
    low, high = (np.asarray(want + way * (slack + nudge)).astype(got.dtype) for way in (-1, 1))
    wide, low, high = (np.asarray(y).astype(np.float64) for y in (got, low, high))
    is_right = np.where(np.isnan(want), np.isnan(wide), (low <= wide) & (wide <= high))
    assert is_right.all(), f"{case}: got {wide[~is_right][:3]}, want {want[~is_right][:3]}"


def kinds_of_values(op, dtype, shape, rng):
    """Named arrays: ordinary ones, and those that each rule is about."""
    if dtype not in FLOATS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        yield "any", rng.integers(low, high, shape, dtype, endpoint=True)
        yield "ends", rng.choice(np.array([low, high, 0, 1], dtype), shape)
        yield "small", rng.choice(np.array([1, 1, 1, 3, -1 if low else 1], dtype), shape)
        yield "least", np.full(shape, low, dtype)
        return

    def some(*values, chances=None):
        return rng.choice(np.array(values, np.float64), shape, p=chances).astype(dtype)

    largest, least = float(finfo(dtype).max), float(finfo(dtype).smallest_subnormal)
    if dtype == np.float64 and op in (*_SCALES, *PRODUCTS):
        least = float(finfo(dtype).tiny)  # IREE's arithmetic flushes those below
    yield "noise", rng.normal(0, 0.02, shape).astype(dtype)
    yield "constant", some(0.1)
    yield "near one", np.exp(rng.normal(0, 0.01, shape)).astype(dtype)
    yield "huge", some(largest, -largest, largest / 3)
    yield "tiny", some(least, -3 * least, 100 * least, 0)
    yield "far apart", some(largest / 5, 5 / largest, 1, -1)
    yield "zeros", some(0.0, -0.0)
    yield "ties", some(-1, 0.0, -0.0, 2)
    yield "infinities", some(np.inf, -np.inf, 0, 1, chances=[0.02, 0.02, 0.02, 0.94])
    yield (
        "a few NaNs",
        some(np.nan, -np.nan, 2, -np.inf, 0.5, chances=[0.05, 0.05, 0.44, 0.02, 0.44]),
    )
    yield "mostly NaNs", some(np.nan, 3, chances=[0.9, 0.1])
    yield "only NaNs", some(np.nan)
