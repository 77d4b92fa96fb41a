"""The promised error bounds against exact arithmetic, and the whole range of each type."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tenfold
from reference import assert_close, check, extended, sum_bound
from support import (
    BFLOAT16,
    COMPLEX,
    FLOAT8,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    SUMS,
    assert_same_bits,
    call,
    finfo,
)

TYPES = [FLOAT16, BFLOAT16, FLOAT32, FLOAT64]
every_type = pytest.mark.parametrize("dtype", TYPES, ids=str)
SCALE = 2**1074  # makes every float an integer


def as_extended(number):
    """A Fraction of any size, to 63 bits."""
    shift = number.numerator.bit_length() - number.denominator.bit_length() - 62
    return np.ldexp(np.longdouble(int(number / Fraction(2) ** shift)), shift)


def exact_values(x):
    return [Fraction(value) for value in x.astype(FLOAT64).tolist()]


def by_row_and_column(op, x):
    return np.array([call(op, x), *call(op, np.stack([x, x, x], 1), 0)])


def check_sums(x, case=""):
    ratios = map(float.as_integer_ratio, x.astype(FLOAT64).tolist())
    values = [top * (SCALE // bottom) for top, bottom in ratios]
    total = as_extended(Fraction(sum(values), SCALE))
    size = as_extended(Fraction(sum(map(abs, values)), SCALE))
    norm = np.sqrt(as_extended(Fraction(sum(value * value for value in values), SCALE**2)))
    bound = sum_bound(x.dtype)
    rounding = 2.0**-53 if x.dtype == FLOAT64 else 2.0**-24
    for op, exact, allowed in [
        ("sum", total, size * bound),
        ("norm1", size, size * bound),
        ("mean", total / len(x), size / len(x) * (bound + rounding)),
        ("norm2", norm, norm * (bound + rounding)),
    ]:
        got = by_row_and_column(op, x)
        assert_close(got, np.full(4, exact), allowed, f"{op} of {len(x)} {x.dtype}, {case}")


def check_product(x, case=""):
    exact = as_extended(math.prod(exact_values(x)))
    allowed = abs(exact) * len(x) * (2.0**-53 if x.dtype == FLOAT64 else 2.0**-24)
    assert_close(by_row_and_column("prod", x), np.full(4, exact), allowed, f"{x.dtype} {case}")
    spaced = np.zeros(3 * len(x), x.dtype)
    spaced[1::3] = x
    got = by_row_and_column("prod_nonzero", spaced)
    assert_close(got, np.full(4, exact), allowed, f"{x.dtype} {case}, between zeros")


def hard_inputs(dtype, length):
    rng = np.random.default_rng(length)
    info = finfo(dtype)
    top, bottom = float(info.max), float(info.smallest_subnormal)
    unit, signs = rng.uniform(0.5, 1, length), rng.choice([-1, 1], length)
    half = 100 * unit[: length // 2]
    exponents = rng.integers(info.minexp - info.nmant, info.maxexp, length)
    yield "one sign", unit
    yield "cancelling", rng.permutation([*half, *-half, 0.001])
    yield "one large, many small", np.array([1, *[float(info.eps) * 0.49] * length])
    yield "every exponent", np.ldexp(signs * unit, exponents)
    yield "near the largest", signs * unit * top
    yield "overflowing midway", np.array([*[top] * length, *[-top] * length, top / 2])
    yield "squares overflow", unit * math.sqrt(top) * 4
    yield "squares underflow", unit * math.sqrt(bottom) / 4
    yield "squares are subnormal", unit * math.sqrt(bottom) * 8
    yield "subnormal", signs * rng.integers(1, 100, length) * bottom
    yield "zeros, then tiny", np.array([*[0] * length, 3 * bottom, 4 * bottom])
    yield "tiny, then huge", np.array([*unit * bottom * 64, top / 4])


@every_type
def test_sums_of_hard_inputs(dtype):
    for length in (2, 9, 300, 5000):
        for name, values in hard_inputs(dtype, length):
            check_sums(values.astype(dtype), name)


@given(st.data(), st.sampled_from([FLOAT16, FLOAT32, FLOAT64]))
def test_sums_of_any_finite_values(data, dtype):
    floats = st.floats(allow_nan=False, allow_infinity=False, width=8 * dtype.itemsize)
    check_sums(np.array(data.draw(st.lists(floats, min_size=1, max_size=40)), dtype))


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_error_does_not_grow_with_length(dtype):
    length = 2**23 + 5
    x = np.full(length, 0.1, dtype)
    value = extended(x[0])
    norm = value * np.sqrt(np.longdouble(length))
    for op, exact in [("sum", value * length), ("mean", value), ("norm2", norm)]:
        assert_close(call(op, x), exact, exact * sum_bound(dtype) * 1.25, op)
    x = np.random.default_rng(0).random(2**20).astype(dtype)
    exact = np.longdouble(math.fsum(x.tolist()))
    assert_close(tenfold.sum(x), exact, exact * sum_bound(dtype))


def test_a_column_of_ones_does_not_stall():
    x = np.ones((2**24 + 100, 2), np.float32)
    assert tenfold.sum(x, 0).tolist() == [16777316, 16777316]
    assert tenfold.norm1(x[:, 0]) == 16777316
    assert tenfold.mean(x, 0).tolist() == [1, 1]
    assert tenfold.count_nonzero(x, 0).tolist() == [16777316, 16777316]


def test_narrow_ones_do_not_stall():
    assert tenfold.sum(np.ones((2500, 2), np.float16), 0).tolist() == [2500, 2500]
    for dtype, op in itertools.product([*FLOAT8, FLOAT16, BFLOAT16], SUMS):
        for length in (2500, 70_000):
            check(op, np.ones((length, 2), dtype), 0)
            check(op, np.ones((2, length), dtype), 1)


@every_type
def test_a_mean_of_the_largest_values_is_finite(dtype):
    for length in (2, 8, 1024, 2**17):
        x = np.full(length, -finfo(dtype).max, dtype)
        assert_same_bits(by_row_and_column("mean", x), np.full(4, x[0]), length)
        assert_same_bits(by_row_and_column("sum", x), np.full(4, -np.inf, dtype), length)


def test_cases_that_other_libraries_get_wrong():
    assert tenfold.mean(np.float32([2e38, 2e38])) == np.float32(2e38)
    assert float(tenfold.norm2(np.float32([3e20, 4e20]))) / 5e20 == pytest.approx(1, rel=2e-7)
    assert float(tenfold.norm2(np.float32([3e-30, 4e-30]))) / 5e-30 == pytest.approx(1, rel=2e-7)
    assert tenfold.prod(np.float32([2.0**100, 2.0**100, 2.0**-100, 2.0**-100])) == 1
    assert tenfold.prod(np.float32([1e-22, 1e-22, 1e22, 1e22])) == pytest.approx(1, rel=1e-6)
    assert_same_bits(tenfold.absmax(np.int8([-128, 5])), np.uint8(128))


@every_type
def test_products_leave_the_range_and_return(dtype):
    info = finfo(dtype)
    rng = np.random.default_rng(0)
    large = 2.0 ** (info.maxexp - 3)
    faint = math.sqrt(float(info.smallest_subnormal)) * 2.7
    for big, repeats in itertools.product((large, 1 / faint), (2, 5, 150)):
        noise = np.exp2(rng.uniform(-0.1, 0.1, 2 * repeats)) * rng.choice([-1, 1], 2 * repeats)
        x = (np.repeat([big, 1 / big], repeats) * noise).astype(dtype)
        for name, order in [("up", x), ("down", x[::-1]), ("mixed", rng.permutation(x))]:
            check_product(order, f"{big} x {repeats}, {name}")
    tiny = float(info.smallest_subnormal)
    check_product(np.array([3 * tiny, 5 * tiny, large, large], dtype), "subnormal factors")
    check_product(np.array([1024 * tiny, 0.125, 0.125], dtype), "subnormal result")
    check_product(np.array([large, -large], dtype), "overflow")
    check_product(np.array([tiny, tiny], dtype), "underflow")
    assert tenfold.prod(np.array([*[large] * 40, 0], dtype)) == 0
    assert tenfold.prod(np.array([*[tiny] * 40, np.inf], dtype)) == np.inf


def test_the_exponent_of_a_product_does_not_wrap():
    x = np.full(2**22 + 2**20, 2.0**1000)  # the exponents add up to more than 2**32
    assert tenfold.prod(x) == np.inf
    assert tenfold.prod(1 / x) == 0
    assert tenfold.prod(np.concatenate([x, 1 / x])) == 1


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_values_at_the_ends_of_the_range(dtype):
    info = finfo(dtype)
    large = 2.0 ** (info.maxexp - 6)
    for scale in (large, 1 / large, float(info.smallest_subnormal)):
        x = (np.array([3 + 4j, -5 + 12j, 8 - 6j]) * scale).astype(dtype)
        for op in ("absmax", "norm1", "norm2"):
            check(op, x, case=f"times {scale}")
    x = np.array([large * (1 + 1j)] * 3 + [(1 - 1j) / large] * 3, dtype)
    assert tenfold.prod(x) == tenfold.prod(x[::-1]) == 8
    x = np.full(4, complex(info.max, -info.max), dtype)
    assert tenfold.mean(x) == x[0]
