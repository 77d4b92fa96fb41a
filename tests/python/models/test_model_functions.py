"""The element-wise functions, against mpmath."""

import math

import ml_dtypes
import mpmath
import numpy as np
import pytest

import tenfold
from model_reference import FLOATS, assert_same_bits, layouts, noise, wide

mp = mpmath.mp.clone()
mp.prec = 120


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def gelu_tanh(x):
    return x * sigmoid(2 * mp.sqrt(2 / mp.pi) * (x + mp.mpf("0.044715") * x**3))


REFERENCES = {
    **{name: getattr(mp, name) for name in ("exp", "expm1", "log", "log1p", "sqrt", "sin", "cos")},
    "log2": lambda x: mp.log(x, 2),
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "tanh": mp.tanh,
    "erf": mp.erf,
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "gelu": lambda x: x * mp.ncdf(x),
    "gelu_tanh": gelu_tanh,
}
LEAST = {"log": 0, "log2": 0, "sqrt": 0, "rsqrt": 0, "log1p": -1}
BOUNDED = {"exp", "expm1", "sigmoid", "silu", "gelu", "gelu_tanh", "erf", "tanh"}


def function(name):
    return (lambda x: tenfold.gelu(x, "tanh")) if name == "gelu_tanh" else getattr(tenfold, name)


def arguments(dtype, count=150):
    """Of every size that the type has, and most where functions bend, underflow or overflow."""
    rng, limits = np.random.default_rng(1), ml_dtypes.finfo(dtype)
    sizes = np.exp2(rng.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.01, count))
    spans = [rng.uniform(0, end, count) for end in (1, 4, 15, 40, 110, 760)]
    near_one = 1 + rng.uniform(-1, 1, count) * np.exp2(rng.uniform(-limits.nmant, 0, count))
    near_turns = np.pi / 2 * rng.integers(1, 1 << 22, count).clip(0, float(limits.max) / 2)
    ends = [float(limits.max), float(limits.smallest_subnormal), float(limits.tiny)]
    x = np.concatenate([sizes, *spans, near_one, near_turns, ends])
    return np.concatenate([x, -x]).astype(dtype)


def ulps(got, exact, dtype):
    limits = ml_dtypes.finfo(dtype)
    if math.isinf(got):
        return 0 if exact / math.copysign(float(limits.max), got) >= 1 else math.inf
    exponent = max(mp.frexp(exact)[1] - 1, limits.minexp) if exact else limits.minexp
    return float(abs(got - exact) / mp.ldexp(1, exponent - limits.nmant))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", REFERENCES)
def test_error(name, dtype):
    x = arguments(dtype)
    x = x[wide(x) > LEAST.get(name, -math.inf)]
    got = function(name)(x)
    assert got.dtype == dtype
    reach = 1e4 if name in BOUNDED else math.inf  # mpmath would spell the exponent out

    def exact(at):
        bounded = max(-reach, min(at, reach))
        return mp.mpf(at) if at > reach and "lu" in name else REFERENCES[name](mp.mpf(bounded))

    errors = [ulps(value, exact(at), dtype) for at, value in zip(wide(x), wide(got), strict=True)]
    assert all(error <= (1.5 if name == "rsqrt" else 1) for error in errors), max(errors)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_error_of_pow(dtype):
    rng, limits = np.random.default_rng(2), ml_dtypes.finfo(dtype)
    x = np.abs(arguments(dtype, 60))
    x = x[(wide(x) > 0) & (wide(x) != 1)]
    exponents = rng.uniform(limits.minexp - limits.nmant - 2, limits.maxexp + 2, len(x))
    far = (exponents / np.log2(wide(x))).clip(
        -6e4 if dtype == np.float16 else None, 6e4 if dtype == np.float16 else None
    )
    for y in (far.astype(dtype), *(np.full_like(x, each) for each in (2, 3, -1, 0.5, 1.7))):
        triples = zip(wide(x), wide(y), wide(tenfold.pow(x, y)), strict=True)
        assert all(ulps(got, mp.mpf(a) ** mp.mpf(b), dtype) <= 1.5 for a, b, got in triples)


def assert_equal_with_signs(got, expected):
    expected = np.where(np.isnan(expected), np.nan, expected).astype(got.dtype)
    assert_same_bits(got, expected)


INF, NAN = math.inf, math.nan
EDGES = {  # at -inf, -0, 0, inf and NaN
    "exp": [0, 1, 1, INF],
    "expm1": [-1, -0.0, 0, INF],
    "log": [NAN, -INF, -INF, INF],
    "log2": [NAN, -INF, -INF, INF],
    "log1p": [NAN, -0.0, 0, INF],
    "sqrt": [NAN, -0.0, 0, INF],
    "rsqrt": [NAN, -INF, INF, 0],
    "sin": [NAN, -0.0, 0, NAN],
    "cos": [NAN, 1, 1, NAN],
    "tanh": [-1, -0.0, 0, 1],
    "erf": [-1, -0.0, 0, 1],
    "sigmoid": [0, 0.5, 0.5, 1],
    **{name: [-0.0, -0.0, 0, INF] for name in ("silu", "gelu", "gelu_tanh")},
}


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", REFERENCES)
def test_edges(name, dtype):
    got = function(name)(np.array([-INF, -0.0, 0, INF, NAN, -NAN], dtype))
    assert_equal_with_signs(got, np.array([*EDGES[name], NAN, NAN]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_special_cases_of_pow_are_those_of_c(dtype):
    large = np.finfo(dtype).max
    sizes = np.array([0, 0.25, 1, 4, 16, 2.0**126, INF], dtype)
    x = np.concatenate([sizes, -sizes, [NAN]]).astype(dtype)[:, None]
    y = np.array([0, 0.5, 1, 2, 3, 4, 5, 2**24 - 1, 2**53, large, INF], dtype)
    y = np.concatenate([y, -y, [NAN]]).astype(dtype)
    with np.errstate(all="ignore"):
        expected = np.power(x.astype(np.longdouble), y.astype(np.longdouble)).astype(dtype)
    assert_equal_with_signs(tenfold.pow(x, y), expected)


def test_exact_values_are_exact():
    powers = np.arange(-1074, 1024)
    assert_same_bits(tenfold.pow(2.0, powers), np.ldexp(1.0, powers))
    assert_same_bits(tenfold.log2(np.ldexp(1.0, powers)), powers.astype(float))
    assert tenfold.log(np.float32(1)) == 0
    assert tenfold.log1p(-1.0) == -INF


def test_the_angle_closest_to_a_quarter_turn():
    x = math.ldexp(6381956970095103, 797)
    assert tenfold.cos(x) == float(mp.cos(mp.mpf(x)))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_layout_and_neighbours_change_nothing(dtype):
    x = noise((3, 37, 29), dtype)
    y = np.float32([2, 3, 0.5])[:, None, None].astype(dtype)
    for each in layouts(x):
        assert_same_bits(tenfold.gelu(each), tenfold.gelu(x))
        assert_same_bits(tenfold.pow(each, y), [tenfold.pow(x[i], y[i].item()) for i in range(3)])
    assert_same_bits([tenfold.sin(each) for each in x[0, 0]], tenfold.sin(x)[0, 0])


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_a_large_narrow_array_has_the_bits_of_small_ones(dtype):
    every = np.arange(1 << 16, dtype=np.uint16).view(dtype)
    got = tenfold.gelu(np.tile(every[::-1], 4)[5:])
    assert_same_bits(got, np.tile(tenfold.gelu(every)[::-1], 4)[5:])


def test_result_types_of_pow():
    x = np.float16([2, 3])
    assert tenfold.pow(x, 2).dtype == tenfold.pow(2.0, x).dtype == np.float16
    assert tenfold.pow(x, np.float32([1, 2])).dtype == np.float32
    assert tenfold.pow(np.int8([2, 3]), x).tolist() == [4, 27]


def test_refusals():
    with pytest.raises(
        TypeError, match="x: expected float16, bfloat16, float32 or float64, got int"
    ):
        tenfold.exp([1, 2])
    with pytest.raises(TypeError, match="y: expected float16"):
        tenfold.pow([1.0], [1j])
    with pytest.raises(ValueError, match=r"y: expected a shape that broadcasts with \(2,\)"):
        tenfold.pow([1.0, 2.0], [1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match="approximate: expected 'none' or 'tanh'"):
        tenfold.gelu([1.0], "erf")
