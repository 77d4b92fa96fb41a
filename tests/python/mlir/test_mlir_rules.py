"""A module keeps the native rules: for every operation and dtype, on any values, at any length.

Each compilation takes a second, so the usual run gives each operation and dtype one seeded shape.
TENFOLD_MLIR_ROUNDS sets how many they get, and above 1 also tries each at a length of 2**26.
"""

import itertools
import math

import numpy as np
import pytest

import tenfold
from mlir_support import DTYPES, FLOATS, OPS, ROUNDS, assert_native, in_parallel, kinds_of_values
from support import assert_same_bits, dtypes
from tenfold import mlir

BFLOAT16 = FLOATS[1]
NAN, INF = np.nan, np.inf
f2, f4, f8 = np.float16, np.float32, np.float64


def some_shape(rng, rank):
    while math.prod(shape := rng.choice([1, 2, 3, 7, 64, 129, 1024, 5001], rank).tolist()) > 2**17:
        pass
    return shape


def some_result_dtype(op, dtype, rng):
    natural = np.asarray(getattr(tenfold, op.removesuffix("_with_index"))(np.ones(1, dtype))).dtype
    if natural in FLOATS:
        return FLOATS[rng.integers(4)]
    if op.startswith("arg"):
        return rng.choice(["int32", "int64", "float64"])
    if op in ("sum", "prod", "norm1", "prod_nonzero"):
        return rng.choice(["int8", "uint16", "int32", "uint64", "float32", "float64"])
    return natural if dtype == np.int64 else rng.choice(["int64", "float64"])


def check_some_description(op, dtype, round_number):
    rng = np.random.default_rng([OPS.index(op), DTYPES.index(dtype), round_number])
    rank = int(rng.integers(1, 5))
    shapes = [some_shape(rng, rank)]
    declared = [None if rng.random() < 0.35 else size for size in shapes[0]]
    shapes.append([size or int(rng.integers(1, 4)) for size in declared])
    order = rng.permutation(rank).tolist() if rng.random() < 0.3 else list(range(rank))
    options = {
        "axis": tuple(rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist()),
        "keepdims": bool(rng.random() < 0.3),
        "nan_policy": "omit" if rng.random() < 0.4 else "propagate",
        "result_dtype": some_result_dtype(op, dtype, rng) if rng.random() < 0.3 else None,
    }
    case = f"{op} of {dtype}{declared} stored as {order}, {options}"
    try:
        function = mlir.compile(op, declared, dtype, permutation=order, **options)
    except RuntimeError as error:
        raise AssertionError(case) from error
    for shape in shapes:
        for kind, x in kinds_of_values(op, dtype, shape, rng):
            assert_native(function(x.transpose(order)), op, x, f"{case}: {kind}{shape}", **options)


@pytest.mark.parametrize("round_number", range(ROUNDS))
@pytest.mark.parametrize("op", OPS)
def test_every_dtype(op, round_number):
    in_parallel(lambda dtype: check_some_description(op, dtype, round_number), DTYPES)


# The operation, its elements, and the result.
KNOWN = [
    ("mean", f4([2e38, 2e38]), f4(2e38)),
    ("mean", f8([1.5e308, 1.5e308]), f8(1.5e308)),
    ("mean", np.int64([2**53 + 1, -(2**53)]), f8(0.5)),
    ("mean", np.int64([2**63 - 1, -(2**63), 0]), f8(-1 / 3)),
    ("sum", f4([3e38, 3e38, -3e38]), f4(3e38)),
    ("sum", f4([2.0**-149, 2.0**-149]), f4(2.0**-148)),
    ("norm2", f4([3e20, 4e20]), f4(5e20)),
    ("norm2", f4([3e-30, 4e-30]), f4(5e-30)),
    ("norm2", f8([3, 4]) * 2.0**600, f8(5 * 2.0**600)),
    ("norm2", f8([3, 4]) * 2.0**-600, f8(5 * 2.0**-600)),
    ("norm2", (f8([3, 4]) * 2.0**100).astype(BFLOAT16), BFLOAT16.type(5 * 2.0**100)),
    ("prod", f4([1e30, 1e30, 1e30, 0]), f4(0)),
    ("prod", f4([2.0**100, 2.0**100, 2.0**-100, 2.0**-100]), f4(1)),
    ("prod", f4([3 * 2.0**-73, 2.0**-73, 2.0**73, 2.0**73]), f4(3)),
    ("prod", f8([3 * 2.0**-600, -5 * 2.0**-600, 7 * 2.0**600, 2.0**600]), f8(-105)),
    ("prod_nonzero", f4([2.0**-140, 0, 2.0**100]), f4(2.0**-40)),
    ("absmax", np.int8([-128, 5]), np.uint8(128)),
    *(("argmax", np.array([2, NAN, 9], dtype), np.int64(1)) for dtype in FLOATS),
    ("argmax", f4([4, 9, 9]), np.int64(1)),
    ("argmax", f4([0, 1e-40]), np.int64(1)),
]


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_cases_that_others_get_wrong(is_dynamic):
    def check(case):
        op, x, want = case
        function = mlir.compile(op, [None] if is_dynamic else x.shape, x.dtype)
        assert_same_bits(function(x), want, f"{op} of {x.dtype}{x}")

    in_parallel(check, KNOWN)


def test_a_nan_is_found_or_omitted_wherever_it_is():
    x = np.ones((4096, 4096), f4)
    np.fill_diagonal(x, NAN)
    assert np.isnan(mlir.compile("max", x.shape, f4, 1)(x)).all()
    assert mlir.compile("argmax", [2], f4, nan_policy="omit")(f4([NAN, -INF])) == 1


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
def test_a_result_is_rounded_once(dtype):
    """At, just above and just below each of many ties, subnormal ones and the last one too."""
    bits = np.dtype(f"u{dtype.itemsize}")
    top = np.array(INF, dtype).view(bits)
    codes = np.r_[0:2000, np.random.default_rng(0).integers(top, size=5000), top - 1].astype(bits)
    low = codes.view(dtype).astype(f8)
    high = np.where(codes + 1 < top, (codes + 1).view(dtype).astype(f8), 0)
    high[codes + 1 == top] = 2.0 ** np.frexp(low[-1])[1]
    ties = (low + high) / 2
    x = np.concatenate([np.nextafter(ties, 0), ties, np.nextafter(ties, INF)])
    want = np.concatenate([codes, codes + codes % 2, codes + 1]).view(dtype)
    function = mlir.compile("max", [None], f8, (), result_dtype=dtype)
    assert_same_bits(function(x), want)
    assert_same_bits(function(-x), -want)


def test_a_product_whose_significands_drift_out_of_range_and_back():
    function = mlir.compile("prod", (None, 2), f8, 0)
    for length in (2150, 100_000):  # the first dips among the subnormals
        x = np.repeat([[0.71, 1.41], [1 / 0.71, 1 / 1.41]], length, axis=0)
        assert_native(function(x), "prod", x, str(length), axis=0)


SUMS = ["sum", "mean", "norm1", "norm2"]
LONG = list(itertools.product(OPS, DTYPES))
if ROUNDS == 1:
    LONG = list(zip(SUMS, dtypes("float32", "float16", "float64", "bfloat16"), strict=True))


@pytest.mark.large
@pytest.mark.parametrize(("op", "dtype"), LONG, ids=str)
def test_long_rows_and_columns(op, dtype):
    length = 2**26 if ROUNDS > 1 else 2**24 + 100
    rng = np.random.default_rng([OPS.index(op), DTYPES.index(dtype)])
    layouts = [([1, length], 1), ([length, 2], 0)]
    for number, (shape, axis) in enumerate(layouts, OPS.index(op) + DTYPES.index(dtype)):
        declared = [None, None] if number % 2 else shape
        function = mlir.compile(op, declared, dtype, axis)
        # A pattern of odd length, repeated, is quicker to make.
        for kind, pattern in itertools.islice(kinds_of_values(op, dtype, 100_003, rng), 3):
            x = np.resize(pattern, shape)
            assert_native(function(x), op, x, f"{kind} {declared}", axis=axis)
