"""`exact=True` against rational arithmetic, rounded once."""

import math
import pickle

import dask.array
import numpy as np
import pytest

import tenfold
from exact_reference import expected
from support import (
    COMPLEX,
    DTYPES,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INEXACT,
    SUMS,
    THREAD_COUNTS,
    assert_same_bits,
    axis_subsets,
    call,
    finfo,
    layouts,
    random_bits,
    threads,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def check(x, axis=None, dtype=None, case="", **skipping):
    keep = skipping.get("where", True) & ((x == x) | ("nan_policy" not in skipping))
    for op in SUMS[:2] if x.dtype in COMPLEX or dtype in COMPLEX else SUMS:
        got = call(op, x, axis, dtype=dtype, exact=True, **skipping)
        assert_same_bits(got, expected(op, x, axis, dtype, keep), f"{op} {case}")


def ill_conditioned(dtype, shape, spread, rng):
    """Magnitudes `spread` binades apart, most of which the last axis cancels."""
    *outer, length = shape
    top = min(spread // 2, finfo(dtype).maxexp - 2)
    x = np.ldexp(rng.uniform(-2, 2, shape), rng.integers(top - spread, top + 1, shape))
    x = x.astype(dtype)
    pairs = length * 2 // 5
    largest_first = np.take_along_axis(x, np.argsort(-np.abs(x.astype(FLOAT64)), -1), -1)
    largest_first[..., length - pairs :] = -largest_first[..., :pairs]
    return rng.permuted(largest_first, axis=len(outer))


def finite_bits(dtype, shape):
    x = random_bits(dtype, shape).copy()
    if x.dtype in INEXACT:
        x[~np.isfinite(x)] = 1
    return x


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("spread", [4, 25, 45, 100, 280, 2100])
def test_ill_conditioned_rows_and_columns(dtype, spread):
    rng = np.random.default_rng(spread)
    for length in (1, 2, 3, 8, 9, 33, 70, 530):
        x = ill_conditioned(dtype, (19, length), spread, rng)
        check(x, 1, case=f"rows of {length}")
        check(x.T.copy(), 0, case=f"columns of {length}")


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("spread", [10, 60, 250])
def test_order_and_threads_change_nothing(dtype, spread):
    rng = np.random.default_rng(spread)
    x = ill_conditioned(dtype, (300 * 401,), spread, rng)
    for op in SUMS:
        want = expected(op, x)
        for count in THREAD_COUNTS:
            with threads(count):
                for y in (x, np.sort(x), rng.permutation(x), x.reshape(300, 401).T, x[::-1]):
                    assert_same_bits(call(op, y, exact=True), want)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_to_every_float(dtype):
    x = finite_bits(dtype, (11, 13))
    for result in COMPLEX if dtype in COMPLEX else INEXACT:
        check(x, 1, result, case=f"to {result}")
        check(x[:, :2], 1, result, case=f"pairs to {result}")
    assert_same_bits(tenfold.mean(x, exact=True), expected("mean", x))
    if dtype not in INEXACT:
        assert_same_bits(tenfold.sum(x, 0, exact=True), tenfold.sum(x, 0))


@pytest.mark.parametrize("dtype", [FLOAT32, *COMPLEX], ids=str)
def test_every_layout_and_subset_of_axes(dtype):
    x = finite_bits(dtype, (3, 10, 9))
    for axes in axis_subsets(3):
        want = expected("mean", x, axes)
        for name, y in layouts(x):
            assert_same_bits(tenfold.mean(y, axes, exact=True), want, f"{name} over {axes}")


@pytest.mark.parametrize("dtype", INEXACT, ids=str)
def test_skipped_elements_nans_and_infinities(dtype):
    rng = np.random.default_rng(5)
    x = finite_bits(dtype, (40, 30))
    for value in (np.nan, np.inf, -np.inf):
        x[rng.random(x.shape) < 0.02] = value
    mask = rng.random(x.shape) < 0.7
    mask[3] = False
    for axis in (0, 1):
        check(x, axis)
        check(x, axis, nan_policy="omit")
        check(x, axis, where=mask)
        check(x, axis, where=mask[:, :1], nan_policy="omit")
    with pytest.raises(ValueError, match="NaN"):
        tenfold.sum(x, exact=True, nan_policy="raise")


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_at_and_beside_ties(dtype):
    info = finfo(dtype)
    tiny, half = float(info.smallest_subnormal), float(info.eps) / 2
    top = math.ldexp(half, info.maxexp - 1)
    rows = [
        [start, step, nudge, 0]
        for start, step in [(1, half), (1 + 2 * half, half), (2, -half), (float(info.max), top)]
        for nudge in (0, tiny, -tiny, half**2, -(half**2), half**3)
    ]
    rows += [[n * tiny, 0, 0, 0] for n in range(1, 11)]
    rows += [[info.max, info.max, -info.max, 0], [info.max] * 4, [-0.0] * 4]
    x = np.array(rows, dtype)
    for y in (x, -x, x[:, :3]):
        check(y, 1)
        check(y, 1, FLOAT32)


def test_a_nan_in_one_part_leaves_the_others_count_whole():
    x = ill_conditioned(FLOAT64, (2000,), 900, np.random.default_rng(4)).astype(complex)
    x.imag[0] = np.nan
    shards = tenfold.Partial("mean", x.shape, x.dtype)
    shards.update(x, (0,))
    assert_same_bits(shards.finish(), expected("mean", x))


def test_means_of_few_float64_are_often_ties():
    rng = np.random.default_rng(1)
    for length in (2, 3, 4, 6, 10):
        check(rng.uniform(1, 2, (500, length)), 1)


def test_integers_beyond_float64():
    assert tenfold.mean(np.int64([2**62 + 1, -(2**62), 2]), exact=True) == 1
    assert tenfold.sum(np.uint64([2**64 - 1] * 3), dtype=FLOAT64, exact=True) == 3 * 2.0**64


def test_out_nothing_and_other_operations():
    x = ill_conditioned(FLOAT64, (50, 20), 500, np.random.default_rng(2))
    out = np.zeros(100)
    tenfold.sum(x, 1, out=out[::-2], exact=True)
    assert_same_bits(out[::-2], expected("sum", x, 1))
    assert not out[::2].any()
    assert tenfold.reduce(x, "AVG", exact=True) == expected("mean", x)
    assert tenfold.sum(x[:0], exact=True) == 0
    assert np.isnan(tenfold.mean(x[:0], exact=True))
    with pytest.raises(ValueError, match="exact: prod does not take"):
        tenfold.reduce(x, "MUL", exact=True)
    with pytest.raises(TypeError, match="exact"):
        tenfold.max(x, exact=True)


def test_a_sum_in_doubt_is_not_taken_for_float8s_overflow():
    x = np.array([1e300, 1, -1e300])
    assert tenfold.sum(x, dtype="float8_e4m3fn", exact=True) == 1


def test_norms_at_the_ends_of_the_range_and_beside_ties():
    for rows in (
        [[1e308, 1e308, 1e-308], [5e-324, 5e-324, 0], [3e-200, 4e-200, 0], [1.7e308] * 3],
        [[1, 2**-27, 2**-27], [1, 2**-26.5, 5e-324], [2.0**500, 2.0**473.5, 2.0**-500]],
    ):
        check(np.array(rows), 1)
    # The squares of these add up to that of a float32 midpoint, or all but.
    tie = np.float32([2**24, 2**12, 2**12, 1, 0])
    for nudge in (0, 1e-3, 0.5):
        tie[-1] = nudge
        check(tie)
        assert (
            tenfold.norm2(tie, exact=True)
            == tenfold.norm2(list(tie[:, None]))
            == 2**24 + 2 * (nudge == 0.5)
        )


@pytest.mark.parametrize("op", ["norm1", "norm2"])
def test_norms_in_groups_and_in_saved_shards(op):
    x = ill_conditioned(FLOAT64, (6, 300), 1500, np.random.default_rng(6))
    assert_same_bits(
        call(op, x.ravel(), offsets=np.arange(7) * 300, exact=True), expected(op, x, 1)
    )
    parts = [tenfold.Partial(op, x.shape, x.dtype, 1, exact=True) for _ in range(2)]
    parts[0].update(x[:, 77:], (0, 77))
    parts[1].update(x[:, :77], (0, 0))
    with pytest.raises(ValueError, match="same exact"):
        parts[0].merge(tenfold.Partial(op, x.shape, x.dtype, 1))
    parts[0].merge(pickle.loads(pickle.dumps(parts[1])))
    assert_same_bits(parts[0].finish(), expected(op, x, 1))
    lazy = call(op, dask.array.from_array(x, (4, 70)), 1, exact=True)
    assert_same_bits(lazy.compute(), expected(op, x, 1))
    with pytest.raises(TypeError, match="real dtype for an exact"):
        call(op, x.astype(complex), exact=True)
