"""Results against the reference, over dtypes, lengths, alignments and layouts."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.lib.stride_tricks import sliding_window_view

import tenfold
from invariance import REPRESENTATIVE
from reference import check
from support import (
    BOOL,
    DTYPES,
    FLOAT32,
    FLOAT64,
    INTEGERS,
    OPS,
    SUMS,
    around,
    assert_same_bits,
    axis_subsets,
    call,
    placed,
    sample,
    stored_as,
    threads,
)

every_op = pytest.mark.parametrize("op", OPS)


@every_op
def test_every_dtype_and_length(op):
    for dtype in DTYPES:
        for length in [*range(1, 19), *around(32, 64, 128, 256, 512, 1024, 2048, 4096), 16_385]:
            check(op, sample(op, dtype, length, seed=length))


@every_op
def test_short_rows_and_narrow_columns(op):
    for dtype in DTYPES:
        for width in [*range(1, 10), 12, *around(16, 32, 64)]:
            x = sample(op, dtype, (71, width), seed=width)
            check(op, x, 0)
            check(op, x, 1)


@pytest.mark.parametrize("op", SUMS)
def test_long_sums_keep_their_order(op):
    for dtype in (FLOAT32, FLOAT64):
        values = sample(op, dtype, 3 * 2**17 + 3)
        for length in around(2**13, 2**14, 2**15, 2**16, 2**17):
            # A float64 result shows the order even where rounding to float32 would hide it.
            with threads(2):
                check(op, values[:length])
                check(op, values[:length], dtype=FLOAT64)
                check(op, values[: 3 * length].reshape(length, 3), 0)


@every_op
def test_every_alignment(op):
    for dtype in DTYPES:
        for shape, axis in [((5,), None), ((333,), None), ((9, 37), 0), ((37, 5), 1)]:
            x = sample(op, dtype, shape)
            want = check(op, x, axis)
            for offset in [*range(17), 24, 32, 48, 60, 63]:
                got = call(op, placed(x, offset), axis)
                assert_same_bits(got, want, f"{dtype}{shape} at byte {offset}")


@every_op
def test_every_subset_of_axes(op):
    for dtype in DTYPES:
        x = sample(op, dtype, (3, 5, 2, 19))
        for axes in axis_subsets(4):
            want = check(op, x, axes)
            assert_same_bits(call(op, x, axes[::-1]), want, f"{dtype}, {axes} listed backwards")


@every_op
def test_zero_and_overlapping_strides(op):
    for dtype in REPRESENTATIVE:
        line = sample(op, dtype, 70)
        for name, x in [
            ("repeated rows", np.broadcast_to(line, (9, 70))),
            ("repeated columns", np.broadcast_to(line[:, None], (70, 9))),
            ("one value", np.broadcast_to(line[0], (5, 13))),
            ("sliding window", sliding_window_view(line, 11)),
            ("reversed sliding window", sliding_window_view(line[::-1], 11)[::2]),
        ]:
            for axes in axis_subsets(2):
                check(op, x, axes, case=name)


@every_op
def test_a_memory_mapped_file(op, tmp_path):
    x = sample(op, FLOAT32, (32, 128))
    x.tofile(tmp_path / "values")
    mapped = np.memmap(tmp_path / "values", FLOAT32, "r", shape=x.shape)
    for axis in (None, 0, 1):
        assert_same_bits(call(op, mapped, axis), check(op, x, axis), axis)


@every_op
def test_rank_64(op):
    small = sample(op, FLOAT32, (2,) * 8).T
    x = small[(slice(None), *[None] * 7) * 8]
    assert x.ndim == 64
    for axes in [tuple(range(64)), (0,), (63,), tuple(range(0, 64, 16)), tuple(range(1, 64))]:
        want = check(op, small, tuple(a // 8 for a in axes if a % 8 == 0))
        got = call(op, x, axes, keepdims=True)
        assert got.shape == tuple(1 if a in axes else n for a, n in enumerate(x.shape)), axes
        assert_same_bits(got.reshape(want.shape), want, axes)


@every_op
def test_many_axes_that_cannot_be_merged(op):
    x = stored_as(sample(op, FLOAT32, (2,) * 12), (5, 0, 7, 2, 9, 4, 11, 6, 1, 8, 3, 10))
    for axis in (None, tuple(range(0, 12, 2)), (1, 2, 7)):
        check(op, x, axis)


@every_op
def test_rank_0(op):
    for dtype in DTYPES:
        x = sample(op, dtype, ())
        want = check(op, x)
        for axis in ((), 0, -1):
            for keepdims in (False, True):
                assert_same_bits(call(op, x, axis, keepdims=keepdims), want, f"{dtype} {axis}")


def test_the_mean_of_long_integers_loses_nothing_to_cancellation():
    big = 2**62 + 1
    assert tenfold.mean(np.int64([big, -big, 3, -(2**63), 2**63 - 1] * 50)) == 2 / 5
    assert tenfold.mean(np.full((99, 2), 2**64 - 1, np.uint64), 0).tolist() == [2.0**64] * 2
    assert tenfold.mean(np.int64([-7, 100, -8]), where=np.bool_([1, 0, 1])) == -7.5


def test_integers_against_python():
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        low = -(2**63) if limits.min else 0
        for values in ([limits.min] * 3, [limits.max] * 5, sample("prod", dtype, 99).tolist()):
            x = np.array(values, dtype)
            sizes = [abs(value) for value in values]
            for op, exact in [
                ("sum", sum(values)),
                ("norm1", sum(sizes)),
                ("prod", math.prod(values)),
                ("prod_nonzero", math.prod(filter(None, values))),
            ]:
                assert int(call(op, x)) == (exact - low) % 2**64 + low, (op, x)
            assert (int(tenfold.min(x)), int(tenfold.max(x))) == (min(values), max(values)), x
            assert int(tenfold.absmax(x)) == max(sizes), x
            assert abs(tenfold.mean(x) - sum(values) / len(x)) <= 2e-14 * max(sizes), x
            assert tenfold.norm2(x) == pytest.approx(math.hypot(*values), rel=2e-14), x


@pytest.mark.parametrize("op", ["sum", "norm1", "count_nonzero", "mean", "norm2"])
def test_narrow_integers_do_not_overflow_on_the_way(op):
    length = 2**17 + 4
    for dtype in [BOOL, *INTEGERS]:
        for value in [1] if dtype == BOOL else [np.iinfo(dtype).min, np.iinfo(dtype).max]:
            x = np.full(length, value, dtype)
            check(op, x)
            check(op, x.reshape(-1, 2), 0)


@given(st.data(), st.sampled_from(OPS), st.sampled_from(DTYPES), st.booleans(), st.integers(0, 99))
def test_any_view(data, op, dtype, keepdims, seed):
    shape = data.draw(arrays.array_shapes(max_dims=4, max_side=12))
    steps = [data.draw(st.sampled_from([1, 1, -1, 2, -3])) for _ in shape]
    order = data.draw(st.permutations(range(len(shape))))
    axis = data.draw(st.none() | arrays.valid_tuple_axes(len(shape)))
    x = sample(op, dtype, shape, seed)[tuple(slice(None, None, step) for step in steps)]
    check(op, x.transpose(order), axis, keepdims=keepdims)
