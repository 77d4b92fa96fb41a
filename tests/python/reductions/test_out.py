"""Writing into the caller's array."""

import numpy as np
import pytest

import tenfold
from reference import result_dtype
from support import DTYPES, FLOAT32, OPS, assert_same_bits, call, placed, sample, threads

every_op = pytest.mark.parametrize("op", OPS)


@every_op
def test_out_is_filled_and_returned(op):
    for dtype in DTYPES:
        x = sample(op, dtype, (3, 4, 5))
        for axis in (None, 1, (0, 2), ()):
            for keepdims in (False, True):
                want = call(op, x, axis, keepdims=keepdims)
                out = np.ones(want.shape, want.dtype)
                assert call(op, x, axis, keepdims=keepdims, out=out) is out
                assert_same_bits(out, want, f"{dtype} {axis} {keepdims}")


@every_op
def test_a_strided_out_is_written_and_nothing_around_it(op):
    x = sample(op, FLOAT32, (20, 9, 35))
    for axis in range(3):
        want = call(op, x, axis)
        m, n = want.shape
        for index in (np.s_[1 : m + 1, 2 : n + 2], np.s_[: 2 * m : 2, n:0:-1]):
            for order in "CF":
                frame = np.full((80, 80), 7, want.dtype, order)
                wanted = frame.copy()
                wanted[index] = want
                call(op, x, axis, out=frame[index])
                assert_same_bits(frame, wanted, f"axis {axis}, {index}, {order}")
        out = placed(np.zeros_like(want), 1)
        assert_same_bits(call(op, x, axis, out=out), want, f"axis {axis}, unaligned")


def test_out_has_the_dtype_that_was_asked_for():
    x, out = np.ones((2, 3), FLOAT32), np.zeros(2)
    assert tenfold.sum(x, 1, dtype=np.float64, out=out).tolist() == [3, 3]
    with pytest.raises(TypeError, match="out"):
        tenfold.sum(x, 1, dtype=np.float64, out=np.zeros(2, FLOAT32))


def test_out_receives_the_result_of_nothing():
    assert tenfold.prod(np.empty((2, 0)), 1, out=np.zeros(2)).tolist() == [1, 1]


@every_op
def test_out_may_overlap_the_input(op):
    dtype = result_dtype(op, FLOAT32)
    for size in (5, 600):
        original = sample(op, dtype, (size, size))
        for name, axis, part in [
            ("first row", 1, lambda x: x[0]),
            ("last row", 1, lambda x: x[-1]),
            ("last row", 0, lambda x: x[-1]),
            ("first column, reversed", 1, lambda x: x[::-1, 0]),
            ("last column", 0, lambda x: x[:, -1]),
            ("one element", None, lambda x: x[2, 2, ...]),
            ("itself", (), lambda x: x),
            ("its transpose", (), lambda x: x.T),
        ]:
            for step in (1, -1):
                x = original.copy()
                want = call(op, x[::step], axis)
                with threads(2):
                    got = call(op, x[::step], axis, out=part(x))
                assert_same_bits(got, want, f"{name} of {size}, axis {axis}, step {step}")


@every_op
def test_a_wrong_out_is_refused_and_left_alone(op):
    x = np.ones((3, 4), FLOAT32)
    dtype = result_dtype(op, FLOAT32)
    frozen = np.full(3, 7, dtype)
    frozen.flags.writeable = False
    for error, out in [
        *[(ValueError, np.full(shape, 7, dtype)) for shape in [(), 1, 4, (3, 1), (1, 3)]],
        (ValueError, frozen),
        *[(TypeError, np.full(3, 7, other)) for other in DTYPES if other != dtype],
    ]:
        before = out.copy()
        with pytest.raises(error, match="out"):
            call(op, x, 1, out=out)
        assert_same_bits(out, before)
    for out in ([0, 0, 0], 0.0, "abc"):
        with pytest.raises(TypeError, match="out"):
            call(op, x, 1, out=out)


def test_a_call_refused_for_another_reason_leaves_out_alone():
    x, out = np.ones((3, 4)), np.full(3, 7.0)
    for error, op, data, options in [
        (np.exceptions.AxisError, "sum", x, {"axis": 2}),
        (ValueError, "sum", x, {"axis": (1, 1)}),
        (ValueError, "sum", x, {"axis": 1, "keepdims": True}),
        (ValueError, "max", x[:, :0], {"axis": 1}),
        (TypeError, "sum", x + 1j, {"axis": 1, "dtype": np.float64}),
        (TypeError, "sum", x.astype(object), {"axis": 1}),
        (ValueError, "reduce", x, {"axis": 1, "mode": "median"}),
    ]:
        with pytest.raises(error):
            call(op, data, out=out, **options)
        assert out.tolist() == [7, 7, 7], (op, options)
