"""matmul and attention, against NumPy. tests/cpp/model_test.cc holds matmul to its exact chain."""

import math

import ml_dtypes
import numpy as np
import pytest

import tenfold
from model_reference import FLOATS, assert_same_bits, epsilon, layouts, noise, wide

each_dtype = pytest.mark.parametrize("dtype", FLOATS, ids=str)


def assert_close(got, expected, dtype):
    assert (got.dtype, got.shape) == (dtype, expected.shape)
    tolerance = max(epsilon(dtype), 100 * epsilon(np.promote_types(dtype, "f4")))
    np.testing.assert_allclose(wide(got), expected, tolerance, tolerance)


@each_dtype
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 40, 5), (5,)),
        ((2, 3, 1, 9), (9, 70)),
        ((2, 1, 4, 6), (3, 6, 2)),
        ((50, 20), (4, 20, 17)),
        ((3, 0), (0, 300)),
        ((0, 3), (3, 4)),
    ],
)
def test_shapes_are_those_of_numpy(dtype, left, right):
    a, b = noise(left, dtype), noise(right, dtype, 1)
    expected = wide(a) @ wide(b)
    assert_close(tenfold.matmul(a, b), expected, dtype)
    for shape in {
        (),
        expected.shape,
        expected.shape[-1:],
        (*expected.shape[:-1], 1)[: expected.ndim],
    }:
        bias = noise(shape, dtype, 2)
        assert_close(tenfold.matmul(a, b, bias=bias), expected + wide(bias), dtype)


@each_dtype
def test_a_row_is_free_of_its_batch_layout_and_zeros(dtype):
    a, b = noise((2, 30, 450), dtype), noise((450, 90), dtype, 1)
    whole = tenfold.matmul(a, b)
    for left, right in zip(layouts(a), layouts(b), strict=True):
        assert_same_bits(tenfold.matmul(left, b), whole)
        for rows in (1, 3, 8, 30):
            assert_same_bits(tenfold.matmul(a[1, -rows:], right), whole[1, -rows:])
    places = np.random.default_rng(2).integers(0, 450, 101)
    assert_same_bits(tenfold.matmul(np.insert(a, places, 0, 2), np.insert(b, places, 7, 0)), whole)


def test_mixed_types_widen_exactly():
    for left in FLOATS:
        for right in set(FLOATS) - {left}:
            dtype = np.float64 if np.float64 in (left, right) else np.float32
            for rows in (2, 20):
                a, b = noise((rows, 50), left), noise((40, 50), right, 1).T
                expected = tenfold.matmul(a.astype(dtype), b.astype(dtype))
                assert_same_bits(tenfold.matmul(a, b), expected)


def attention(q, k, v, addends=0, causal=False):
    q, k, v = map(wide, (q, k, v))
    k, v = (np.repeat(x, q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    scores = q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1]) + addends
    if causal:
        queries, keys = scores.shape[-2:]
        scores = np.where(np.tri(queries, keys, keys - queries), scores, -math.inf)
    powers = np.exp(scores - scores.max(-1, keepdims=True).clip(-1e300))
    return powers @ v / powers.sum(-1, keepdims=True).clip(1e-300)


def heads(dtype, queries, keys, size=24, width=20):
    shapes = (2, 4, queries, size), (2, 2, keys, size), (2, 2, keys, width)
    return [noise(shape, dtype, seed) for seed, shape in enumerate(shapes)]


@each_dtype
@pytest.mark.parametrize(("queries", "keys"), [(1, 1), (1, 37), (9, 5), (20, 20), (150, 420)])
def test_attention(dtype, queries, keys):
    q, k, v = heads(dtype, queries, keys)
    addends, flags = noise((4, queries, keys), dtype), noise((2, 1, 1, keys), "f4") > -0.5
    for causal in (False, True):
        for mask, added in (
            (None, 0),
            (addends, wide(addends)),
            (flags, np.where(flags, 0, -math.inf)),
        ):
            got = tenfold.attention(q, k, v, mask=mask, causal=causal)
            assert_close(got, attention(q, k, v, added, causal), dtype)
    assert_close(tenfold.attention(q, k, v, scale=0), attention(q * 0, k, v), dtype)


@each_dtype
def test_a_query_is_free_of_cache_and_layout(dtype):
    q, k, v = heads(dtype, 140, 140)
    whole = tenfold.attention(q, k, v, causal=True)
    for first, end in ((0, 1), (16, 17), (60, 65), (100, 140)):
        step = tenfold.attention(
            q[..., first:end, :], k[..., :end, :], v[..., :end, :], causal=True
        )
        assert_same_bits(step, whole[..., first:end, :])
    for *arrays, mask in zip(*map(layouts, (q, k, v, np.tri(140, dtype=bool))), strict=True):
        assert_same_bits(tenfold.attention(*arrays, mask=mask), whole)


@each_dtype
@pytest.mark.parametrize("poison", [3.0, math.nan, math.inf])
def test_a_masked_key_takes_no_part(dtype, poison):
    q, k, v = heads(dtype, 11, 30)
    places = [0, 0, 0, 7, 19, 19, 30]
    padded = [np.insert(x, places, poison, -2) for x in (k, v)]
    keeps = np.insert(np.ones(30, bool), places, False)
    lowest = [np.where(keeps, 0, ml_dtypes.finfo(each).min).astype(each) for each in FLOATS]
    for mask in (keeps, np.where(keeps, 0, -math.inf), *lowest):
        assert_same_bits(tenfold.attention(q, *padded, mask=mask), tenfold.attention(q, k, v))
    assert_same_bits(tenfold.attention(q, *padded, mask=False), np.zeros((2, 4, 11, 20), dtype))


def test_a_nan_reaches_only_the_queries_that_attend_to_it():
    q, k, v = heads(np.float32, 20, 20)
    clean = tenfold.attention(q, k, v, causal=True)
    v[..., 12, 3], k[..., 15, 0] = math.nan, math.nan
    clean[..., 12:, 3] = clean[..., 15:, :] = math.nan
    assert_same_bits(tenfold.attention(q, k, v, causal=True), clean)


def test_attention_to_nothing():
    assert not tenfold.attention(*heads(np.float32, 3, 0)).any()
    q, k, v = heads(np.float32, 3, 5, size=0)
    np.testing.assert_allclose(tenfold.attention(q, k, v)[:, ::2, 0], v.mean(-2), 1e-5)


def test_refusals():
    x = np.zeros((2, 3, 4), np.float32)
    with pytest.raises(ValueError, match=r"b: expected 4 rows, as a has shape \(2, 3, 4\)"):
        tenfold.matmul(x, x)
    with pytest.raises(ValueError, match=r"b: expected leading axes that broadcast with \(2,\)"):
        tenfold.matmul(x, np.zeros((3, 4, 1)))
    with pytest.raises(ValueError, match=r"bias: expected a shape that broadcasts to \(2, 3\)"):
        tenfold.matmul(x, x[0, 0], bias=x)
    with pytest.raises(ValueError, match="a: expected at least one axis"):
        tenfold.matmul(1.0, x)
    with pytest.raises(TypeError, match="b: expected float16, bfloat16, float32 or float64"):
        tenfold.matmul(x, np.zeros(4, int))
    with pytest.raises(ValueError, match="k: expected a last axis of 4"):
        tenfold.attention(x, x[..., :2], x)
    with pytest.raises(ValueError, match="v: expected 3 rows, one for each key"):
        tenfold.attention(x, x, x[:, :2])
    with pytest.raises(ValueError, match="k: expected a number of heads that divides q's 3"):
        tenfold.attention(np.zeros((3, 3, 4)), x, x)
    with pytest.raises(ValueError, match=r"mask: expected a shape that broadcasts to \(2, 3, 3\)"):
        tenfold.attention(x, x, x, mask=x)
    with pytest.raises(TypeError, match="mask: expected bool, or floats"):
        tenfold.attention(x, x, x, mask=[1, 1, 0])
    with pytest.raises(ValueError, match="scale: expected a finite number"):
        tenfold.attention(x, x, x, scale=math.nan)
