"""`reduce`: the reductions under cuDNN's names and numbers."""

import numpy as np
import pytest

import tenfold
from support import CUDNN_MODES, FLOAT32, assert_same_bits, axis_subsets, call, sample

every_mode = pytest.mark.parametrize("mode", CUDNN_MODES)


@every_mode
def test_a_mode_by_name_or_number(mode):
    op, number = CUDNN_MODES[mode], list(CUDNN_MODES).index(mode)
    x = sample("prod_nonzero", FLOAT32, (4, 9))
    for spelling in (mode, mode.lower(), mode.title(), number, np.int64(number)):
        assert_same_bits(tenfold.reduce(x, spelling), call(op, x), spelling)
        assert_same_bits(tenfold.reduce(x, spelling, 1), call(op, x, 1), spelling)


@every_mode
def test_options_are_passed_on(mode):
    x = sample("prod_nonzero", FLOAT32, (4, 9))
    options = {"axis": -1, "keepdims": True, "dtype": np.float64}
    out = np.zeros((4, 1))
    assert tenfold.reduce(x, mode, out=out, **options) is out
    assert_same_bits(out, call(CUDNN_MODES[mode], x, **options))


@every_mode
def test_out_shape_names_the_axes(mode):
    x = sample("prod_nonzero", FLOAT32, (2, 1, 3, 5))
    for axes in axis_subsets(4):
        want = call(CUDNN_MODES[mode], x, axes, keepdims=True)
        for shape in (want.shape, list(want.shape)):
            assert_same_bits(tenfold.reduce(x, mode, out_shape=shape), want, shape)


def test_out_shape_with_an_empty_axis():
    x = np.empty((0, 3), FLOAT32)
    assert_same_bits(tenfold.reduce(x, "MUL", out_shape=(1, 3)), np.ones((1, 3), FLOAT32))
    assert tenfold.reduce(x, "MUL", out_shape=(0, 1)).shape == (0, 1)


@pytest.mark.parametrize("mode", ["", "median", "ADD ", 9, -1, 256])
def test_an_unknown_mode_is_refused(mode):
    with pytest.raises(ValueError, match="mode"):
        tenfold.reduce(np.ones(3), mode)


@pytest.mark.parametrize("shape", [(), (4,), (4, 6, 1), (2, 6), (4, 0), (4, -1), (6, 4)], ids=str)
def test_an_out_shape_that_does_not_fit_is_refused(shape):
    with pytest.raises(ValueError, match="out_shape"):
        tenfold.reduce(np.ones((4, 6)), "ADD", out_shape=shape)


@pytest.mark.parametrize("axis", [0, ()], ids=str)
def test_axis_and_out_shape_together_are_refused(axis):
    with pytest.raises(ValueError, match="out_shape"):
        tenfold.reduce(np.ones((4, 6)), "ADD", axis, out_shape=(1, 6))
