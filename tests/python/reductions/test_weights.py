"""Weighted sums and means, against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
import torch

import tenfold
from support import COMPLEX, DTYPES, FLOAT32, FLOAT64, assert_same_bits, finfo, sample


def exact_terms(x, w):
    return [Fraction(float(a)) * Fraction(float(b)) for a, b in zip(x, w, strict=True)]


@pytest.mark.parametrize(("dtype", "bound"), [(FLOAT32, 4 * 2**-24), (FLOAT64, 128 * 2**-53)])
def test_range_and_accuracy(dtype, bound):
    """The products lie far outside the type's range at both ends, and the means within it."""
    rng, info = np.random.default_rng(0), finfo(dtype)
    most = info.maxexp - 4
    unit, least = Fraction(float(info.eps)), Fraction(float(info.smallest_subnormal))
    for _ in range(300):
        length, spread = rng.integers(1, 70), rng.choice([1, 30, most // 2])
        x, w = (
            np.ldexp(
                rng.uniform(1, 2, length),
                np.clip(
                    rng.integers(-most, most) + rng.integers(-spread, spread, length),
                    -most - 20,
                    most,
                ),
            ).astype(dtype)
            for _ in range(2)
        )
        x *= rng.choice([-1, 0, 1, 1], length).astype(dtype)
        terms, total = exact_terms(x, w), sum(map(Fraction, map(float, w)))
        slack = Fraction(bound) * sum(map(abs, terms))
        mean = Fraction(float(tenfold.mean(x, weights=w)))
        assert abs(mean - sum(terms) / total) <= 2 * slack / total + unit * abs(mean) + least
        if sum(map(abs, terms)) < Fraction(float(info.max)) / 2:
            got = Fraction(float(tenfold.sum(x, weights=w)))
            assert abs(got - sum(terms)) <= slack + unit * abs(got) + least


@pytest.mark.parametrize(("dtype", "huge"), [(np.float32, 3e38), (np.float64, 1e308)])
def test_products_and_weights_that_overflow_on_the_way(dtype, huge):
    big = np.full(100, huge, dtype)
    assert tenfold.mean(big, weights=big) == pytest.approx(big[0], rel=1e-6)
    assert tenfold.sum(big[:2], weights=dtype([huge, -huge])) == 0
    assert tenfold.sum(big, weights=big) == np.inf
    assert tenfold.sum(dtype([np.inf, 1]), weights=dtype([1 / huge, 1])) == np.inf


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_pair_of_types(dtype):
    x = np.arange(1, 41).reshape(5, 8) % 4
    w = np.arange(8) % 3
    x, wide = x.astype(dtype), x.astype(dtype).astype(np.complex128)
    for other in set(DTYPES) - set(COMPLEX):
        weights = w.astype(other)
        got = tenfold.sum(x, 1, weights=weights)
        np.testing.assert_array_equal(got.astype(np.complex128), wide @ weights.astype(float))
        try:
            common = np.result_type(dtype, other)
        except TypeError:  # older ml_dtypes have no common type for some pairs
            continue
        assert got.dtype == tenfold.mean(np.ones(1, common)).dtype, other


def test_complex_numbers_are_skipped_whole():
    z = np.complex64([1 + 2j, complex(5, np.nan), 3 - 4j])
    assert tenfold.mean(z, weights=np.float32([1, 9, 3]), nan_policy="omit") == 2.5 - 2.5j
    got = tenfold.sum(z, weights=[2, 1, 1], offsets=[0, 1, 1], fill_value=7j)
    assert got.tolist() == [2 + 4j, 7j]


def test_skipping_groups_and_broadcasting_together():
    rng = np.random.default_rng(1)
    x = rng.standard_normal((6, 40, 50)).astype(np.float32)
    x[rng.random(x.shape) < 0.2] = np.nan
    w, regions = rng.random((40, 1)), rng.integers(0, 3, (40, 50))
    where = rng.random(50) < 0.8
    got = tenfold.mean(x, (1, 2), weights=w, by=regions, where=where, nan_policy="omit")
    for group in range(3):
        kept = w * (~np.isnan(x) & where & (regions == group))
        want = np.nansum(kept * x, (1, 2)) / kept.sum((1, 2))
        np.testing.assert_allclose(got[:, group], want, 1e-12)


def test_what_a_weight_of_zero_or_nan_does():
    x = np.float32([1, np.nan, 3])
    assert math.isnan(tenfold.mean(x[::2], weights=[2, -2]))
    assert math.isnan(tenfold.mean(x[:0], weights=1))
    assert math.isnan(tenfold.sum(x, weights=[1, 0, 1]))
    assert tenfold.sum(x, weights=[1, np.nan, 2], nan_policy="omit") == 7
    assert math.isnan(tenfold.sum(x, weights=[np.nan, 1, 2], nan_policy="omit"))
    assert tenfold.mean(np.ma.masked_invalid(x), weights=[1, 5, 3]) == 2.5


def test_a_python_number_does_not_widen_the_result():
    x = sample("sum", FLOAT32, (50,))
    assert tenfold.sum(x, weights=2.0).dtype == tenfold.sum(x, weights=2).dtype == np.float32
    assert tenfold.sum(x, weights=np.float64(2)).dtype == np.float64


def test_out_may_be_the_weights():
    x, w = sample("sum", FLOAT32, (300, 2000)), sample("sum", FLOAT32, (2000,), 1)
    want = tenfold.sum(x, 0, weights=w)
    assert_same_bits(tenfold.sum(x, 0, weights=w, out=w), want)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"weights": [1, 2]}, ValueError, "weights: expected a shape that broadcasts"),
        ({"weights": [1j, 1, 1]}, TypeError, "weights: expected a real dtype"),
        ({"weights": [1, 1, 1], "exact": True}, ValueError, "exact: expected no weights"),
        ({"weights": [1, 1, 1], "dtype": int}, TypeError, "dtype: expected a float"),
        ({"weights": np.ma.masked_less([0, 1, 1], 1)}, TypeError, "weights: .* without a mask"),
        ({"weights": torch.ones(3, requires_grad=True)}, Exception, "weights: .*gradient"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        tenfold.sum(np.arange(3), **options)


def test_only_sums_and_means_take_them():
    with pytest.raises(TypeError, match="'weights'"):
        tenfold.var([1.0], weights=[1.0])
    with pytest.raises(ValueError, match="weights: max does not take"):
        tenfold.reduce([1.0], "MAX", weights=[1.0])
