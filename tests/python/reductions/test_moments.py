"""var, std and logsumexp."""

import math
import statistics

import numpy as np
import pytest

import tenfold
from reference import result_dtype
from statistics_support import MOMENTS, accepted, check_moment, hard_spreads
from support import (
    BFLOAT16,
    COMPLEX,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INEXACT,
    WITH_INFINITY,
    around,
    assert_same_bits,
    axis_subsets,
    call,
    finfo,
    sample,
)

every_op = pytest.mark.parametrize("op", MOMENTS)
var_and_std = pytest.mark.parametrize("op", ["var", "std"])
NAN, INF = np.nan, np.inf


@every_op
def test_every_dtype_and_length(op):
    for dtype in accepted(op):
        for length in [*range(1, 10), *around(32, 256, 4096), 40_001]:
            check_moment(op, sample(op, dtype, length, seed=length))


@every_op
def test_every_subset_of_axes(op):
    for dtype in accepted(op):
        x = sample(op, dtype, (5, 3, 37))
        for axes in axis_subsets(3):
            check_moment(op, x, axes, keepdims=len(axes) == 2)


@every_op
def test_dtype_and_out(op):
    for source in FLOATS:
        x = sample(op, source, (5, 70))
        for target in (FLOAT16, FLOAT32, FLOAT64):
            check_moment(op, x, 1, dtype=target)
    want = call(op, x, 1)
    out = x[:, 0]
    assert call(op, x, 1, out=out) is out
    assert_same_bits(out, want)
    with pytest.raises(TypeError, match="dtype"):
        call(op, x, dtype=np.int64)


@every_op
def test_of_nothing(op):
    for dtype in accepted(op):
        want = np.full(3, -INF if op == "logsumexp" else NAN, result_dtype(op, dtype))
        assert_same_bits(call(op, np.empty((3, 0), dtype), 1), want, dtype)
        assert call(op, np.empty((0, 3), dtype), 1).shape == (0,), dtype


@every_op
def test_a_nan_anywhere(op):
    for dtype in FLOATS:
        for length in (1, 3, 70):
            x = np.ones((length, length), dtype)
            np.fill_diagonal(x, -NAN)
            for axis in (0, 1):
                want = np.full(length, NAN, result_dtype(op, dtype))
                assert_same_bits(call(op, x, axis), want, f"{length} {dtype}")


@var_and_std
def test_correction(op):
    for dtype in (FLOAT32, FLOAT64, COMPLEX[0], np.dtype(np.int16)):
        for correction in (0, 1, 1.5, 4, 5, 6):
            check_moment(op, sample(op, dtype, (3, 5)), 1, correction=correction)


def test_against_exact_arithmetic():
    for dtype, tolerance in [(FLOAT32, 1e-5), (FLOAT64, 1e-10)]:
        x = sample("var", dtype, 3000) + 1e6
        exact = statistics.pvariance(x.tolist())
        assert tenfold.var(x) == pytest.approx(exact, rel=tolerance)
        exact = statistics.stdev(x.tolist())
        assert tenfold.std(x, correction=1) == pytest.approx(exact, rel=tolerance)


@var_and_std
def test_hard_spreads(op):
    for dtype in (FLOAT16, BFLOAT16, FLOAT32, FLOAT64):
        for length in (2, 9, 1000, 40_001):
            for name, x in hard_spreads(dtype, length):
                check_moment(op, x, case=name)
                if length <= 1000:
                    check_moment(op, np.stack([x, x[::-1]], 1), 0, case=name)


@var_and_std
def test_large_integers_with_a_small_spread(op):
    check_moment(op, 2**30 + sample(op, np.int8, 5000).astype(np.int32))


@var_and_std
def test_a_constant_has_no_spread(op):
    assert call(op, np.full((100_000, 3), 1000.1, FLOAT32), 0).tolist() == [0, 0, 0]
    for dtype in INEXACT:
        for value in (0.1, -100.1, finfo(dtype).max, finfo(dtype).smallest_subnormal):
            for axis in (None, 0, 1):
                got = call(op, np.full((7001, 3), value, dtype), axis)
                assert_same_bits(got, np.zeros_like(got), f"{dtype} {value} {axis}")


@var_and_std
def test_the_spread_of_an_infinity_is_nan(op):
    for dtype in WITH_INFINITY:
        for values in ([INF], [1, -INF], [INF, 1, 2]):
            want = np.array(NAN, result_dtype(op, dtype))
            assert_same_bits(call(op, np.array(values, dtype)), want, f"{dtype} {values}")


def test_logsumexp_keeps_a_tiny_remainder():
    assert tenfold.logsumexp(np.float64([0, -50])) / math.exp(-50) == pytest.approx(1, rel=1e-10)
    for dtype, gaps in [(FLOAT32, (10, 20, 50, 80)), (FLOAT64, (10, 50, 300, 700))]:
        for gap in gaps:
            for length in (2, 70, 20_000):
                for position in (0, length // 2, length - 1):
                    x = np.full(length, -gap, dtype)
                    x[position] = 0
                    check_moment("logsumexp", x, case=f"gap {gap}, zero at {position}")


def test_logsumexp_over_the_whole_range():
    for dtype in (FLOAT16, BFLOAT16, FLOAT32, FLOAT64):
        top = float(finfo(dtype).max)
        noise = sample("logsumexp", FLOAT64, 20_000)
        for name, values in [
            ("large", noise + 1000),
            ("small", noise - 1000),
            ("wide", noise * 300),
            ("rising", np.linspace(-200, 200, 20_000)),
            ("falling", np.linspace(200, -200, 20_000)),
            ("both ends", np.array([-top, top, top])),
            ("the lowest", np.array([-top, -top])),
        ]:
            check_moment("logsumexp", values.astype(dtype), case=name)


def test_logsumexp_of_infinities():
    for dtype in WITH_INFINITY:
        for background, last, want in [
            (-INF, -INF, -INF),
            (-INF, 2, 2),
            (-INF, INF, INF),
            (1, INF, INF),
            (INF, INF, INF),
            (INF, NAN, NAN),
            (-INF, NAN, NAN),
        ]:
            for length in (1, 70, 20_000):
                x = np.array([background] * length + [last], dtype)
                wanted = np.array(want, result_dtype("logsumexp", dtype))
                for view in (x, x[::-1]):
                    assert_same_bits(tenfold.logsumexp(view), wanted, f"{dtype} {view}")


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_logsumexp_refuses_complex_input(dtype):
    with pytest.raises(TypeError):
        tenfold.logsumexp(np.ones(3, dtype))
