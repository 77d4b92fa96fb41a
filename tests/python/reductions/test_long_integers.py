"""The variance of 64-bit integers is right at any mean, as of timestamps in nanoseconds."""

import itertools
import math
from fractions import Fraction

import dask.array
import numpy as np
import pytest

import tenfold
from support import THREAD_COUNTS, assert_same_bits, layouts, threads

NOW = 1_700_000_000_000_000_000
CENTRES = [(NOW, np.int64), (-NOW, np.int64), (2**53, np.int64), (2**64 - 2**50, np.uint64)]


def exact_variance(numbers, correction=0):
    numbers = [int(each) for each in numbers]
    count = len(numbers)
    squares = count * sum(each * each for each in numbers) - sum(numbers) ** 2
    return float(Fraction(squares, count) / (count - correction))


def around(centre, dtype, spread, shape):
    steps = np.random.default_rng(spread).integers(0, spread, shape, endpoint=True)
    return dtype(centre) + steps.astype(dtype)


def in_blocks(op, x, size):
    partial = tenfold.Partial(op, x.shape, x.dtype)
    for start in range(0, len(x), size):
        partial.update(x[start : start + size], (start,))
    return tenfold.Partial.load(partial.save()).finish()


def test_timestamps():
    x = NOW + np.arange(100)
    assert tenfold.std(x) == tenfold.stats(x).std == math.sqrt(833.25)
    assert tenfold.std(x, dtype=np.float32) == np.float32(math.sqrt(833.25))
    assert tenfold.std(dask.array.from_array(x, 7)).compute() == math.sqrt(833.25)
    assert tenfold.var(np.full(1000, NOW + 1)) == 0
    assert np.isnan(tenfold.var(x[:1], correction=1))


@pytest.mark.parametrize(("centre", "dtype"), CENTRES)
def test_every_spread(centre, dtype):
    for bits, length in itertools.product(range(0, 50, 3), (2, 9, 3001)):
        x = around(centre, dtype, 2**bits, length)
        want = exact_variance(x)
        for got in (
            tenfold.var(x),
            tenfold.std(x) ** 2,
            tenfold.stats(x).std ** 2,
            in_blocks("var", x, 1 + length // 7),
            in_blocks("stats", x, 1 + length // 3).std ** 2,
        ):
            assert got == pytest.approx(want, rel=2e-10, abs=0), (bits, length)


def test_the_ends_of_the_types_and_outliers():
    for dtype in (np.int64, np.uint64):
        ends = np.iinfo(dtype)
        for x in (
            [ends.max] * 5000 + [ends.max - 1],
            [ends.min, ends.min + 1, ends.min],
            [ends.max - 700, ends.max - 1] * 3000 + [ends.max - 2**40],
            [ends.max, ends.min, ends.max - 1],
        ):
            x = np.array(x, dtype)
            for got in (tenfold.var(x), in_blocks("var", x, 1000)):
                assert got == pytest.approx(exact_variance(x), rel=1e-10)


def test_each_slice_in_any_layout_with_a_mask():
    x = around(NOW, np.int64, 300, (37, 530))
    x[::3] -= NOW  # these rows need no second pass
    keep = np.random.default_rng(0).random(x.shape) < 0.7
    keep[4] = False
    want = tenfold.var(x, 1, where=keep, correction=1)
    rows = [
        exact_variance(row[k], 1) if k.any() else np.nan for row, k in zip(x, keep, strict=True)
    ]
    np.testing.assert_allclose(want, rows, rtol=1e-10)
    for (name, stored), count in zip(layouts(x), itertools.cycle(THREAD_COUNTS), strict=False):
        with threads(count):
            assert_same_bits(tenfold.var(stored, 1, where=keep, correction=1), want, name)
    assert_same_bits(tenfold.var(np.ma.MaskedArray(x, ~keep), 1, correction=1).data, want)
    assert_same_bits(tenfold.var(x[1], where=keep[1], correction=1), want[1])


def test_results_that_floats_get_right_keep_their_bits():
    seconds = NOW + 10**9 * np.random.default_rng(0).integers(0, 1000, (50, 77))
    assert_same_bits(tenfold.var(seconds, 1), tenfold.var(seconds.astype(np.float64), 1))
