"""NaN, infinities, signed zeros, and the order of complex numbers."""

import numpy as np
import pytest

import tenfold
from reference import check, result_dtype, round_once
from support import (
    COMPLEX,
    DIFFERENTIABLE,
    DTYPES,
    FLOATS,
    INEXACT,
    OPS,
    WITH_INFINITY,
    assert_same_bits,
    call,
    finfo,
    threads,
)

NAN, INF = np.nan, np.inf


def one_in_each_row(length, background, value, dtype):
    x = np.full((length, length), background, dtype)
    np.fill_diagonal(x, value)
    return x


def assert_every_position_gives(want, op, background, value, dtype):
    for length in (2, 3, 8, 17, 64, 131):
        x = one_in_each_row(length, background, value, dtype)
        for axis in (0, 1):
            case = f"{op} of {value} among {length} {dtype} {background}, axis {axis}"
            wanted = np.full(length, want, result_dtype(op, dtype))
            assert_same_bits(call(op, x, axis), wanted, case)


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_any_nan_anywhere_gives_the_positive_quiet_nan(op):
    for dtype in FLOATS:
        all_ones = np.frombuffer(b"\xff" * dtype.itemsize, dtype)[0]
        for nan in (NAN, -NAN, all_ones):
            for background in (1, 0, INF if dtype in WITH_INFINITY else -1):
                assert_every_position_gives(NAN, op, background, nan, dtype)


@pytest.mark.parametrize("op", ["min", "max", "absmax"])
def test_one_nan_in_4096_values(op):
    for dtype in FLOATS:
        x = np.linspace(-9, 9, 4096).astype(dtype)
        for position in range(4096):
            saved, x[position] = x[position], NAN
            assert np.isnan(call(op, x)), (dtype, position)
            x[position] = saved


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_one_nan_in_any_threads_share(op):
    x = np.ones(2**20 + 3, np.float32)
    with threads(7):
        for position in [*range(0, len(x), 2**16), len(x) - 1]:
            x[position] = -NAN
            assert_same_bits(call(op, x), np.float32(NAN), position)
            x[position] = 1


def test_the_deciding_element_is_found_anywhere():
    for dtype in DTYPES:
        for op in ("max", "absmax", "any", "count_nonzero", "sum", "norm1", "norm2"):
            assert_every_position_gives(1, op, 0, 1, dtype)
        for op in ("min", "all", "prod"):
            assert_every_position_gives(0, op, 1, 0, dtype)


def test_infinities():
    for dtype in WITH_INFINITY:
        for op in ("sum", "mean", "min", "prod", "prod_nonzero"):
            assert_every_position_gives(-INF, op, 1, -INF, dtype)
        for op in ("absmax", "norm1", "norm2"):
            assert_every_position_gives(INF, op, 1, -INF, dtype)
        assert_every_position_gives(-INF, "max", -INF, -INF, dtype)
        assert_every_position_gives(INF, "min", INF, INF, dtype)
        assert_every_position_gives(NAN, "sum", INF, -INF, dtype)
        assert_every_position_gives(NAN, "mean", INF, -INF, dtype)
        assert_every_position_gives(NAN, "prod", 0, INF, dtype)
        assert_every_position_gives(INF, "prod_nonzero", 0, INF, dtype)


def test_signed_zeros():
    for dtype in FLOATS:
        assert_every_position_gives(-0.0, "min", 0.0, -0.0, dtype)
        assert_every_position_gives(0.0, "max", -0.0, 0.0, dtype)
        assert_every_position_gives(-0.0, "max", -1, -0.0, dtype)
        assert_every_position_gives(-0.0, "prod", 1, -0.0, dtype)
        assert_every_position_gives(1, "prod_nonzero", 0.0, -0.0, dtype)
        for op in ("sum", "mean", "absmax", "norm1", "norm2", "any", "all", "count_nonzero"):
            assert_every_position_gives(0, op, -0.0, -0.0, dtype)


def test_nan_subnormals_and_imaginary_parts_are_nonzero():
    for dtype in INEXACT:
        tiny = finfo(dtype).smallest_subnormal
        for value in [NAN, tiny, *([complex(0, tiny)] if dtype in COMPLEX else [])]:
            assert_every_position_gives(1, "any", 0, value, dtype)
            assert_every_position_gives(1, "all", 1, value, dtype)
            assert_every_position_gives(1, "count_nonzero", 0, value, dtype)


@pytest.mark.parametrize("op", OPS)
def test_a_nan_leaves_other_rows_alone(op):
    for dtype in FLOATS:
        x = np.full((20, 20), 1.5, dtype)
        x[7, 11] = NAN
        check(op, x, 0)
        check(op, x, 1)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_numbers_order_by_real_then_imaginary_part(dtype):
    assert_every_position_gives(2 - 9j, "max", 1 + 9j, 2 - 9j, dtype)
    assert_every_position_gives(1 + 3j, "max", 1 + 2j, 1 + 3j, dtype)
    assert_every_position_gives(1 + 9j, "min", 2 - 9j, 1 + 9j, dtype)
    assert_every_position_gives(1 + 2j, "min", 1 + 3j, 1 + 2j, dtype)


@pytest.mark.parametrize("op", ["min", "max"])
def test_a_complex_extreme_is_the_first_nan_element(op):
    for dtype in COMPLEX:
        for first in (complex(5, -NAN), complex(-NAN, 5), complex(NAN, -NAN)):
            for length, position in [(3, 0), (3, 1), (300, 150), (400_000, 190_000)]:
                x = np.full(length, 1 + 1j, dtype)
                x[position], x[-1] = first, complex(7, NAN)
                with threads(7):
                    assert_same_bits(call(op, x), round_once(first, dtype), f"{first} of {length}")


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_parts_and_magnitudes(dtype):
    x = np.array([3 + 4j, 0, -12j], dtype)
    assert (tenfold.absmax(x), tenfold.norm1(x), tenfold.norm2(x)) == (12, 17, 13)
    assert tenfold.prod_nonzero(x) == 48 - 36j
    x[1] = complex(1, -NAN)
    assert_same_bits(tenfold.sum(x), np.array(complex(4, NAN), dtype))
    for op in ("absmax", "norm1", "norm2"):
        assert_same_bits(call(op, x), np.array(NAN, x.real.dtype), op)
