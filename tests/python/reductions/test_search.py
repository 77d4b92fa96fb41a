"""argmin, argmax, minmax, and the extremes with their indices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.lib.stride_tricks import sliding_window_view

import tenfold
from reference import quietly
from statistics_support import INDICES, PAIRS, SEARCHES, check_search, parts
from support import (
    COMPLEX,
    DTYPES,
    FLOAT32,
    FLOATS,
    INTEGERS,
    NARROW_FLOATS,
    WITH_INFINITY,
    around,
    assert_same_bits,
    axis_subsets,
    call,
    every_pattern,
    finfo,
    placed,
    sample,
)

every_op = pytest.mark.parametrize("op", SEARCHES)
NAN, INF = np.nan, np.inf


@every_op
def test_every_dtype_and_length(op):
    for dtype in DTYPES:
        for length in [*range(1, 10), *around(16, 32, 64, 256, 1024, 4096), 70_001]:
            check_search(op, placed(sample(op, dtype, length, seed=length), length % 64))


@every_op
def test_short_rows_and_narrow_columns(op):
    for dtype in DTYPES:
        for width in [*range(1, 11), *around(16, 32, 64)]:
            x = sample(op, dtype, (71, width), seed=width)
            check_search(op, x, 0)
            check_search(op, x, 1)


@every_op
def test_an_index_counts_through_the_reduced_axes_in_logical_order(op):
    for dtype in DTYPES:
        x = np.random.default_rng(0).integers(0, 4, (3, 5, 2, 9)).astype(dtype)  # many ties
        for axes in axis_subsets(4):
            check_search(op, x, axes, keepdims=True)
            check_search(op, x.T[::-1], axes[::-1])


@every_op
def test_unusual_views(op):
    line = sample(op, FLOAT32, 70)
    for x in (np.broadcast_to(line, (9, 70)), sliding_window_view(line, 11), line[0, ...]):
        for axes in axis_subsets(x.ndim):
            check_search(op, x, axes)
    check_search(op, line.reshape((7, *[1] * 62, 10)), (0, 63))


@every_op
def test_every_narrow_float_is_ordered(op):
    for dtype in NARROW_FLOATS:
        x = every_pattern(dtype)
        pairs = np.stack([x, np.roll(x, 1), np.random.default_rng(0).permutation(x)])
        check_search(op, pairs, 0)
        check_search(op, pairs.T.copy(), 1)


@every_op
def test_the_ends_of_each_type(op):
    ends = [(dtype, np.iinfo(dtype).min, np.iinfo(dtype).max) for dtype in INTEGERS]
    for dtype, low, high in ends + [(dtype, -INF, INF) for dtype in WITH_INFINITY]:
        for values in ([low] * 4, [high] * 4, [high - 1, high, low + 1, low]):
            x = np.repeat(np.array(values, dtype), 33)
            check_search(op, x)
            check_search(op, np.stack([x, x], 1), 0)


def test_zeros_tie_for_an_index_but_not_for_minmax():
    for dtype in FLOATS:
        for first in (0.0, -0.0):
            x = np.array([first, -first], dtype)
            assert tenfold.argmin(x) == tenfold.argmax(x) == 0, dtype
            assert_same_bits(tenfold.min_with_index(x)[0], x[0], dtype)
            assert_same_bits(tenfold.max_with_index(x)[0], x[0], dtype)
            assert_same_bits(np.array(tenfold.minmax(x)), np.array([-0.0, 0.0], dtype), dtype)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_order(dtype):
    x = np.array([2 - 9j, 1 + 9j, 2 + 1j, 1 + 3j, 2 + 1j, 1 + 3j], dtype)
    assert (tenfold.argmin(x), tenfold.argmax(x)) == (3, 2)
    x[4:] = complex(0, NAN), complex(NAN, 0)
    assert (tenfold.argmin(x), tenfold.argmax(x)) == (4, 4)


def test_cases_that_other_libraries_get_wrong():
    for dtype in FLOATS:
        tiny = finfo(dtype).smallest_subnormal
        for values in ([2, NAN, 9], [4, 9, 9], [0, tiny]):
            assert tenfold.argmax(np.array(values, dtype)) == 1, (dtype, values)
            assert tenfold.argmin(-np.array(values, dtype)) == 1, (dtype, values)
    assert tenfold.argmax(np.float32([0, 1e-40])) == 1
    for dtype in WITH_INFINITY:
        assert tenfold.argmax(np.array([NAN, -INF], dtype), nan_policy="omit") == 1, dtype
        assert tenfold.argmin(np.array([NAN, INF], dtype), nan_policy="omit") == 1, dtype


@every_op
def test_searching_an_empty_axis_is_refused(op):
    for dtype in DTYPES:
        for shape, axis in [((0,), None), ((3, 0), 1), ((0, 0), 1)]:
            with pytest.raises(ValueError):
                call(op, np.empty(shape, dtype), axis)
        assert all(part.shape == (0,) for part in parts(op, call(op, np.empty((0, 3), dtype), 1)))


@every_op
def test_a_full_search_gives_numpy_scalars(op):
    result = call(op, [[1.0, 5.0], [0.0, 2.0]])
    assert type(result) is (np.int64 if op in INDICES else tuple)
    assert all(isinstance(part, np.generic) for part in parts(op, result))


@every_op
def test_out(op):
    x = sample(op, FLOAT32, (6, 9))
    want = parts(op, call(op, x, 1))
    outs = [np.zeros(12, part.dtype)[::-2] for part in want]
    got = parts(op, call(op, x, 1, out=tuple(outs) if op in PAIRS else outs[0]))
    for result, out, wanted in zip(got, outs, want, strict=True):
        assert result is out
        assert_same_bits(out, wanted)


@pytest.mark.parametrize("op", PAIRS)
def test_a_pair_of_outs_may_overlap_the_input(op):
    x = sample(op, FLOAT32, (40, 40))
    want = call(op, x, 1)
    got = call(op, x, 1, out=(x[-1], x[-2] if op == "minmax" else np.zeros(40, np.int64)))
    for result, wanted in zip(got, want, strict=True):
        assert_same_bits(result, wanted)


@pytest.mark.parametrize("op", PAIRS)
def test_a_wrong_pair_of_outs_is_refused_and_left_alone(op):
    x = np.ones((3, 4), FLOAT32)
    first, second = (np.full(3, 7, part.dtype) for part in call(op, x, 1))
    for error, out in [
        (ValueError, (first, second[:2])),
        (TypeError, (first, second.astype(np.int8))),
        ((TypeError, ValueError), first),
        ((TypeError, ValueError), (first,)),
        ((TypeError, ValueError), (first, second, second)),
    ]:
        with pytest.raises(error, match="out"):
            call(op, x, 1, out=out)
        assert first.tolist() == second.tolist() == [7, 7, 7]


@given(st.data(), st.sampled_from(SEARCHES), st.sampled_from(FLOATS))
@quietly
def test_any_mix_of_ties_and_special_values(data, op, dtype):
    elements = st.sampled_from([0.0, -0.0, 1, -1, 2, INF, -INF, NAN])
    shapes = arrays.array_shapes(max_dims=3, max_side=20)
    x = data.draw(arrays.arrays(FLOAT32, shapes, elements=elements)).astype(dtype)
    x = x.transpose(data.draw(st.permutations(range(x.ndim))))
    check_search(op, x, data.draw(st.none() | arrays.valid_tuple_axes(x.ndim)))
