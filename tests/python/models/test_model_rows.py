"""Softmax, its relatives and the norms, against NumPy in extended precision."""

import math

import numpy as np
import pytest

import tenfold
from model_reference import FLOATS, assert_same_bits, epsilon, layouts, noise, wide

LENGTHS = [1, 2, 7, 16, 33, 100, 1025, 5000]
each_dtype = pytest.mark.parametrize("dtype", FLOATS, ids=str)


def long(x):
    return wide(x).astype(np.longdouble)


def log_softmax(x):
    gaps = long(x) - long(x).max(-1, keepdims=True)
    return gaps - np.log(np.exp(gaps).sum(-1, keepdims=True))


def assert_close(got, expected, dtype, roundings=4, least=0):
    tolerance = max(roundings * epsilon(np.promote_types(dtype, "f4")), epsilon(dtype))
    assert got.dtype == dtype
    np.testing.assert_allclose(wide(got), wide(expected), tolerance, tolerance * least)


@each_dtype
@pytest.mark.parametrize("length", LENGTHS)
def test_logits(dtype, length):
    x = (noise((5, length), "f8") * 2).astype(dtype)
    ids = np.array([0, length - 1, -100, length // 2, 0])
    logs, working = log_softmax(x), np.promote_types(dtype, "f4")
    assert_close(tenfold.softmax(x), np.exp(logs), dtype, 10, 1e-4 * (dtype == np.float16))
    assert_close(tenfold.log_softmax(x), logs, dtype)
    assert_close(tenfold.entropy(x), -(np.exp(logs) * logs).sum(-1), working)
    chosen = tenfold.log_softmax(x.astype(working))[range(5), ids.clip(0)]
    assert_same_bits(tenfold.token_logprobs(x, ids), np.where(ids < 0, 0, chosen))


@each_dtype
def test_logits_without_a_share_change_nothing(dtype):
    x = noise((4, 45), dtype)
    places = np.sort(np.random.default_rng(3).choice(3000, 45, replace=False))
    for filler in (-math.inf, -30000):
        padded = np.full((4, 3000), filler, dtype)
        padded[:, places] = x
        assert_same_bits(tenfold.softmax(padded)[:, places], tenfold.softmax(x))
        assert np.count_nonzero(wide(tenfold.softmax(padded))) == x.size
        assert_same_bits(tenfold.log_softmax(padded)[:, places], tenfold.log_softmax(x))
        assert_same_bits(tenfold.entropy(padded), tenfold.entropy(x))


@each_dtype
def test_logits_that_are_not_finite(dtype):
    inf, nan = math.inf, math.nan
    x = np.array([[-inf, 0], [-inf, -inf], [inf, 0], [0, -nan]], dtype)
    assert_same_bits(tenfold.softmax(x), np.array([[0, 1], [0, 0], [nan] * 2, [nan] * 2], dtype))
    expected = np.array([[-inf, 0], [-inf, -inf], [nan] * 2, [nan] * 2], dtype)
    assert_same_bits(tenfold.log_softmax(x), expected)
    np.testing.assert_array_equal(tenfold.entropy(x), [0, 0, nan, nan])
    np.testing.assert_array_equal(tenfold.token_logprobs(x, [0, 0, 1, -1]), [-inf, -inf, nan, 0])


def test_a_confident_row_keeps_its_precision():
    x = np.float32([12, 0, 0, -1])
    assert_close(tenfold.log_softmax(x), log_softmax(x), np.dtype("f4"))
    assert tenfold.softmax(np.float32([3e38, -3e38])).tolist() == [1, 0]
    assert tenfold.softmax(np.float32([0, -100]))[1] == np.float32(math.exp(-100))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_millions_of_equal_logits(dtype):
    x = np.zeros(5_000_000, dtype)
    assert tenfold.softmax(x)[-1] == dtype(1 / len(x))
    assert tenfold.entropy(x) == pytest.approx(math.log(len(x)), 2 * epsilon(dtype))


def normed(x, eps, is_centred):
    x = long(x)
    x = x - x[..., :1] * is_centred
    x = x - x.mean(-1, keepdims=True) * is_centred
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


@each_dtype
@pytest.mark.parametrize("length", LENGTHS)
def test_norms(dtype, length):
    x, weight, bias = noise((5, length), dtype), noise(length, "f4", 1), noise(length, dtype, 2)
    assert_close(tenfold.rms_norm(x, eps=1e-3), normed(x, 1e-3, False), dtype, 8, 1e-3)
    assert_close(tenfold.rms_norm(x, weight, eps=0), normed(x, 0, False) * weight, dtype, 8, 1e-3)
    expected = normed(x, 1e-5, True) * weight + long(bias)
    assert_close(tenfold.layer_norm(x, weight, bias, eps=1e-5), expected, dtype, 8, 1)


@pytest.mark.parametrize("dtype", [np.dtype("f4"), np.dtype("f8")], ids=str)
def test_norms_of_any_size(dtype):
    limits, x = np.finfo(dtype), np.random.default_rng(4).uniform(-1, 1, (3, 100))
    for values in (x * limits.max, x * limits.smallest_subnormal * 50, x + 1e6, x * 1e-20):
        values = values.astype(dtype)
        assert_close(tenfold.rms_norm(values, eps=0), normed(values, 0, False), dtype, 8)
        assert_close(tenfold.layer_norm(values, eps=0), normed(values, 0, True), dtype, 8, 1)
    assert not tenfold.layer_norm(np.full(9, limits.max), eps=1e-5).any()


@each_dtype
def test_layout_axis_and_batch_change_nothing(dtype):
    x, ids = noise((3, 70, 41), dtype), np.arange(210).reshape(3, 70) % 41
    calls = [
        tenfold.softmax,
        tenfold.log_softmax,
        tenfold.entropy,
        lambda x: tenfold.rms_norm(x, eps=1e-6),
        lambda x: tenfold.layer_norm(x, eps=1e-6),
    ]
    for call in calls:
        assert_same_bits(call(x[2, 9]), call(x)[2, 9])
        for each in layouts(x):
            assert_same_bits(call(each), call(x))
    for each in layouts(ids.astype(np.uint8)):
        assert_same_bits(tenfold.token_logprobs(x, each), tenfold.token_logprobs(x, ids))
    for axis in (0, 1):
        expected = np.moveaxis(tenfold.softmax(np.moveaxis(x, axis, -1).copy()), -1, axis)
        assert_same_bits(tenfold.softmax(x, axis), expected)


def test_nothing():
    assert tenfold.softmax(np.zeros((3, 0))).shape == (3, 0)
    assert tenfold.layer_norm(np.zeros((0, 3)), eps=0).shape == (0, 3)
    assert tenfold.entropy(np.zeros((2, 0))).tolist() == [0, 0]
    assert tenfold.token_logprobs(np.zeros((1, 0)), [-1]).tolist() == [0]


def test_refusals():
    x = np.zeros((2, 3), np.float32)
    with pytest.raises(np.exceptions.AxisError, match="axis 2 is out of bounds"):
        tenfold.softmax(x, 2)
    with pytest.raises(ValueError, match="x: expected at least one axis"):
        tenfold.softmax(1.0)
    for ids in ([0, 3], np.uint64([0, 2**63])):
        with pytest.raises(ValueError, match=f"ids: expected ids below 3, got {ids[1]}"):
            tenfold.token_logprobs(x, ids)
    with pytest.raises(ValueError, match=r"ids: expected shape \(2,\), got shape \(3,\)"):
        tenfold.token_logprobs(x, [0, 1, 2])
    with pytest.raises(TypeError, match="ids: expected integers, got float64"):
        tenfold.token_logprobs(x, [0.0, 1.0])
    with pytest.raises(ValueError, match=r"weight: expected shape \(3,\), got shape \(2,\)"):
        tenfold.rms_norm(x, x[:, 0], eps=0)
    for eps in (-1, math.nan, math.inf):
        with pytest.raises(ValueError, match="eps: expected a finite number"):
            tenfold.layer_norm(x, eps=eps)
    with pytest.raises(TypeError, match="expected an array without a mask"):
        tenfold.softmax(np.ma.masked_equal(x, 0))
