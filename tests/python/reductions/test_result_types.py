"""The dtype and shape of each result, the results of nothing, and the `dtype` argument."""

import numpy as np
import pytest

import tenfold
from reference import check, result_dtype
from support import (
    BFLOAT16,
    BOOL,
    COMPLEX,
    DIFFERENTIABLE,
    DTYPES,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    INEXACT,
    INTEGERS,
    OPS,
    assert_same_bits,
    call,
    sample,
)

OF_NOTHING = {
    "sum": 0,
    "prod": 1,
    "absmax": 0,
    "mean": np.nan,
    "norm1": 0,
    "norm2": 0,
    "prod_nonzero": 1,
    "any": False,
    "all": True,
    "count_nonzero": 0,
}


@pytest.mark.parametrize("op", OPS)
def test_a_full_reduction_is_a_numpy_scalar_of_the_result_dtype(op):
    for dtype in DTYPES:
        result = call(op, np.ones((2, 3), dtype))
        assert isinstance(result, np.generic), dtype
        assert result.dtype == result_dtype(op, dtype), dtype


@pytest.mark.parametrize("op", OPS)
def test_a_partial_reduction_is_a_new_writable_array(op):
    for dtype in DTYPES:
        x = np.ones((2, 3), dtype)
        for axis in (0, ()):
            result = call(op, x, axis)
            assert type(result) is np.ndarray, dtype
            assert result.dtype == result_dtype(op, dtype), dtype
            assert result.flags.writeable and not np.shares_memory(result, x), dtype


@pytest.mark.parametrize("op", OPS)
def test_shapes_follow_numpy(op):
    x = sample(op, FLOAT32, (2, 1, 3, 4))
    for axis in [None, 0, 1, -1, -4, np.int64(2), (), (2,), (3, 0), (-1, 1), (0, 1, 2, 3)]:
        for keepdims in (False, True):
            result = check(op, x, axis, keepdims=keepdims)
            assert result.shape == np.sum(x, axis, keepdims=keepdims).shape, (axis, keepdims)


@pytest.mark.parametrize("op", OF_NOTHING)
def test_of_nothing(op):
    for dtype in DTYPES:
        value = OF_NOTHING[op]
        if op == "mean" and dtype in COMPLEX:
            value = complex(np.nan, np.nan)
        for shape, axis in [((0,), None), ((3, 0), 1), ((0, 70), 0), ((2, 0, 3), (0, 1))]:
            want = np.full(np.zeros(shape).sum(axis).shape, value, result_dtype(op, dtype))
            assert_same_bits(call(op, np.empty(shape, dtype), axis), want, f"{dtype}{shape}")


@pytest.mark.parametrize("op", ["min", "max"])
def test_an_extreme_of_nothing_is_refused(op):
    for dtype in DTYPES:
        for shape, axis in [((0,), None), ((3, 0), 1), ((3, 0), None), ((0, 0), 1)]:
            with pytest.raises(ValueError):
                call(op, np.empty(shape, dtype), axis)


@pytest.mark.parametrize("op", OPS)
def test_an_empty_batch_gives_an_empty_result(op):
    for dtype in DTYPES:
        x = np.empty((0, 3), dtype)
        assert_same_bits(call(op, x, 1), np.empty(0, result_dtype(op, dtype)), dtype)
        assert call(op, x, ()).shape == (0, 3), dtype


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_dtype_converts_between_floats(op):
    for source in FLOATS:
        x = sample(op, source, (5, 70))
        for target in (FLOAT16, BFLOAT16, FLOAT32, FLOAT64):
            for axis in (None, 0, 1):
                check(op, x, axis, dtype=target)


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_dtype_converts_between_complex_types(op):
    for source in COMPLEX:
        for target in COMPLEX:
            check(op, sample(op, source, (5, 70)), 1, dtype=result_dtype(op, target))


def test_dtype_makes_a_real_sum_complex():
    x = sample("sum", FLOAT32, (5, 70))
    for target in COMPLEX:
        check("sum", x, 1, dtype=target)


@pytest.mark.parametrize("op", ["sum", "prod", "norm1", "prod_nonzero"])
def test_integer_results_wrap_into_dtype(op):
    for source in [BOOL, *INTEGERS]:
        x = sample(op, source, (3, 700))
        for target in INTEGERS:
            check(op, x, 1, dtype=target)


@pytest.mark.parametrize("op", ["sum", "mean", "norm1", "norm2", "min", "max", "absmax"])
def test_dtype_makes_an_integer_result_a_float(op):
    for source in INTEGERS:
        for target in (FLOAT32, FLOAT64):
            check(op, sample(op, source, (3, 70)), 1, dtype=target)


def test_a_wider_dtype_widens_the_arithmetic():
    assert tenfold.sum(np.float32([2**24, 1, 2**-20]), dtype=np.float64) == 2**24 + 1 + 2**-20
    assert tenfold.sum(np.float16([60000, 60000]), dtype=np.float32) == 120000
    assert tenfold.prod(np.float32([2**100, 2**100]), dtype=np.float64) == 2.0**200
    assert tenfold.prod(np.int64([2**40, 2**40]), dtype=np.float64) == 2.0**80


def test_a_narrower_dtype_does_not_round_the_input():
    assert tenfold.sum(np.float64([1 + 2**-30, -1]), dtype=np.float32) == 2**-30
    assert tenfold.sum(np.float32([1e6, -1e6, 3]), dtype=np.float16) == 3
    assert tenfold.prod(np.float64([2.0**300, 2.0**-299]), dtype=np.float32) == 2


def test_dtype_is_spelled_as_in_numpy():
    for spelling in (np.float64, np.dtype("float64"), "float64", "f8", float):
        assert_same_bits(tenfold.sum(np.float32([1, 2]), dtype=spelling), np.float64(3), spelling)


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_a_dtype_that_would_lose_a_kind_is_refused(op):
    for source in DTYPES:
        natural = result_dtype(op, source)
        if natural not in INEXACT:
            continue
        for target in [BOOL, *INTEGERS, *(FLOATS if natural in COMPLEX else [])]:
            with pytest.raises(TypeError, match="dtype"):
                call(op, np.ones(3, source), dtype=target)
