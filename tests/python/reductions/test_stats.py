"""The one-pass summary."""

import math

import numpy as np
import pytest

import tenfold
from statistics_support import check_stats, hard_spreads, parts
from support import (
    BFLOAT16,
    COMPLEX,
    DTYPES,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INEXACT,
    NARROW_FLOATS,
    around,
    axis_subsets,
    every_pattern,
    sample,
    threads,
)

NAN, INF = np.nan, np.inf


def unhealthy(dtype, shape, share):
    x = sample("count_nonzero", dtype, shape)
    if dtype in INEXACT:
        rng = np.random.default_rng(1)
        spots = rng.random(shape) < share
        x[spots] = rng.choice([NAN, -NAN, INF, -INF, -0.0], spots.sum())
    return x


def test_an_example():
    record = tenfold.stats(np.float32([3, 0, -INF, NAN, -4, INF, -0.0]))
    assert not isinstance(record, tuple)
    assert all(isinstance(part, np.generic) for part in parts("stats", record))
    assert (record.count, record.nan_count, record.inf_count, record.zero_count) == (7, 1, 2, 2)
    assert (record.first_nonfinite, record.min, record.max, record.absmax) == (2, -4, 3, 4)
    assert [record.mean, record.std, record.norm2] == pytest.approx([-0.25, math.sqrt(6.1875), 5])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_length(dtype):
    for length in [0, 1, 2, 3, *around(8, 64, 256), 4097, 40_001]:
        for share in (0, 0.002, 0.3) if dtype in INEXACT else [0]:
            check_stats(unhealthy(dtype, length, share), case=f"share {share}")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_subset_of_axes(dtype):
    x = unhealthy(dtype, (5, 3, 37), 0.05)
    for axes in axis_subsets(3):
        check_stats(x, axes, keepdims=True)
        check_stats(x.T, axes)


def test_nothing_finite():
    for dtype in INEXACT:
        for x in (np.empty((3, 0)), np.empty((0, 3)), np.tile([INF, NAN, -INF], (2, 99))):
            check_stats(x.astype(dtype), 1)


def test_the_first_nonfinite_element_is_found_anywhere():
    for dtype in FLOATS:
        for length in (2, 9, 131):
            for value in (NAN, -INF):
                x = np.triu(np.full((length, length), value)).astype(dtype)
                check_stats(x, 1)
                check_stats(x.T.copy(), 0)
    x = np.ones(2**20 + 3, FLOAT32)
    with threads(7):
        for count, position in enumerate(sorted(around(*range(2**16, 2**20, 2**16)))[::-1], 1):
            x[position] = NAN
            record = tenfold.stats(x)
            assert (record.first_nonfinite, record.nan_count) == (position, count)


def test_finite_values_after_a_long_run_of_nans():
    x = sample("stats", FLOAT32, 50_000) + 1e6
    x[:20_000] = NAN
    check_stats(x)


@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
def test_every_narrow_float(dtype):
    check_stats(every_pattern(dtype))
    check_stats(every_pattern(dtype), ())


@pytest.mark.parametrize("dtype", [FLOAT16, BFLOAT16, FLOAT32, FLOAT64], ids=str)
def test_hard_spreads(dtype):
    for length in (2, 1000, 20_001):
        for name, x in hard_spreads(dtype, length):
            check_stats(x, case=name)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_input_is_described_by_its_magnitudes(dtype):
    record = tenfold.stats(np.array([3 + 4j, -13j, complex(1, INF), complex(1, NAN)], dtype))
    assert (record.nan_count, record.inf_count, record.first_nonfinite) == (1, 1, 2)
    assert [record.min, record.max, record.mean, record.std] == pytest.approx([5, 13, 9, 4])


def test_counts_do_not_stall():
    record = tenfold.stats(np.zeros((2**24 + 101, 2), FLOAT16), 0)
    assert record.count.tolist() == record.zero_count.tolist() == [2**24 + 101] * 2
