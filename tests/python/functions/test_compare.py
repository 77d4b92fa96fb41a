"""`compare` against NumPy, and `assert_close` against torch's."""

import json
import math

import dask.array
import numpy as np
import pytest
import torch

import tenfold
from reference import as_rows
from support import (
    COMPLEX,
    DTYPES,
    FLOAT32,
    FLOAT64,
    INEXACT,
    assert_same_bits,
    axis_subsets,
    layouts,
    to_torch,
)
from tenfold.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def by_numpy(a, b, rtol=0.0, atol=0.0, equal_nan=True):
    a, b = (x.astype(complex if x.dtype in COMPLEX else float).ravel() for x in (a, b))
    fails = ~np.isclose(a, b, rtol, atol, equal_nan)
    finite = np.isfinite(a) & np.isfinite(b)
    alike = (a == b) | (np.isnan(a) & np.isnan(b))
    gaps = np.where(finite, abs(a - b), np.where(alike, 0, np.inf))
    ratios = np.where(np.isfinite(b) & (b != 0), gaps / abs(b), -1)
    x, y, norm = a[finite], b[finite], np.linalg.norm
    return {
        "count": a.size,
        "mismatch_count": fails.sum(),
        "first_mismatch": fails.argmax() if fails.any() else -1,
        "max_abs": gaps.max(),
        "max_abs_index": gaps.argmax(),
        "max_rel": max(ratios.max(), 0),
        "max_rel_index": ratios.argmax() if ratios.max() >= 0 else -1,
        "rel_l2": norm(x - y) / norm(y) if (x != y).any() else 0,
        "cosine": np.vdot(x, y).real / (norm(x) * norm(y)),
        "flushed_count": ((a == 0) & (b != 0)).sum(),
    }


def expect(got, want, case=""):
    assert got == pytest.approx(want, rel=1e-12, abs=1e-14, nan_ok=True), case


def pair(left, right, shape, rng, special=0.0):
    """Related values, with ties, zeros and perhaps NaNs and infinities."""
    base = abs(rng.standard_normal(shape)) * 20 * (rng.random(shape) < 0.9)
    arrays = []
    for dtype in (left, right):
        x = base * rng.choice([1, 1, 1.01, 1.3, 0], shape)
        x = (x + 1j * rng.standard_normal(shape) if dtype in COMPLEX else x).astype(dtype)
        for value in (np.nan, np.inf, -np.inf) if dtype in INEXACT else ():
            x[rng.random(shape) < special] = value
        arrays.append(x)
    return arrays


@pytest.mark.parametrize("left", DTYPES, ids=str)
def test_every_pair_of_dtypes(left):
    rng = np.random.default_rng(0)
    for right in DTYPES:
        for length, special, equal_nan in ((5, 0.2, False), (700, 0, True), (1100, 0.1, True)):
            a, b = pair(left, right, length, rng, special)
            options = {"rtol": 0.05, "atol": 0.1, "equal_nan": equal_nan}
            got = tenfold.compare(a, b, **options).to_dict()
            expect(got, by_numpy(a, b, **options), f"{right} {length}")


def test_a_slice_has_its_own_bits_in_any_layout():
    a, b = pair(FLOAT32, FLOAT64, (3, 10, 70), np.random.default_rng(1), 0.001)
    for axes in axis_subsets(3):
        (rows, shape), (references, _) = as_rows(a, axes), as_rows(b, axes)
        alone = [tenfold.compare(x, y, rtol=0.1) for x, y in zip(rows, references, strict=True)]
        others = list(layouts(b))
        for (name, x), (_, y) in zip(layouts(a), others[3:] + others[:3], strict=True):
            got = tenfold.compare(x, y, axes, rtol=0.1)
            for field in got.__slots__:
                want = np.reshape([getattr(each, field) for each in alone], shape)
                assert_same_bits(getattr(got, field), want, f"{field}, {name}, over {axes}")
    assert tenfold.compare(a, b, 1, keepdims=True).cosine.shape == (3, 1, 70)


def test_the_first_of_equal_extremes_wins_across_threads():
    b = np.ones(300_000, np.float32)
    a = b.copy()
    a[[70_001, 70_002, 299_999]] = 3
    got = tenfold.compare(a, b)
    assert got.first_mismatch == got.max_abs_index == got.max_rel_index == 70_001


def test_integers_are_compared_exactly():
    big = np.int64([2**62 + 1, -(2**63), 2**63 - 1])
    assert tenfold.compare(big, big - [1, 0, 0]).max_abs == 1
    assert tenfold.compare(big, big.astype(float)).mismatch_count == 2
    assert tenfold.compare(np.uint64([2**64 - 1]), np.int64([-1])).max_abs == 2.0**64
    assert tenfold.compare(np.uint64([2**63]), np.int64([2**63 - 1])).max_abs == 1
    assert tenfold.compare(np.int8([-128]), np.int8([127])).max_abs == 255


@pytest.mark.parametrize("scale", [2.0**-1060, 2.0**-600, 2.0**600, 2.0**1016])
@pytest.mark.parametrize("dtype", [FLOAT64, COMPLEX[1]], ids=str)
def test_nothing_leaves_the_range_on_the_way(dtype, scale):
    a, b = (np.round(x) for x in pair(dtype, dtype, 2000, np.random.default_rng(2)))
    a[5], b[5] = 200, -200  # at the greatest scale, their difference overflows
    want, got = by_numpy(a, b), tenfold.compare(a * scale, b * scale)
    for field in ("rel_l2", "cosine", "mismatch_count"):
        expect(getattr(got, field), want[field], field)
    assert got.max_rel == pytest.approx(want["max_rel"], rel=1e-5)
    assert got.max_abs == 400 * scale


def test_equal_zero_and_empty_arrays():
    x, zeros = np.float32([1, -2, 3]), np.zeros(3)
    assert (tenfold.compare(x, x).rel_l2, tenfold.compare(x, x).cosine) == (0, 1)
    for a, b in ((x, zeros), (zeros, x), (zeros, -zeros)):
        expect(tenfold.compare(a, b).to_dict(), by_numpy(a, b))
    nothing = tenfold.compare(np.empty((2, 0)), np.empty((2, 0)), 1).to_dict()
    assert all(map(math.isnan, nothing.pop("cosine")))
    assert nothing == {
        name: [-1 if name.endswith(("index", "first_mismatch")) else 0] * 2 for name in nothing
    }
    assert tenfold.compare([1, math.inf], [0, 1], rtol=math.inf, atol=1).first_mismatch == 1


def test_records_are_of_the_first_arrays_kind_and_become_plain():
    a = torch.ones(2, 3, requires_grad=True)
    for record in (tenfold.compare(a, np.ones((2, 3)), 1), tenfold.stats(a, 1)):
        assert torch.equal(record.count, torch.tensor([3, 3]))
        assert json.loads(json.dumps(record.to_dict()))["count"] == [3, 3]
    assert type(tenfold.stats(np.ones(2)).to_dict()["mean"]) is float
    assert tenfold.stats(dask.array.ones((2, 3)), 1).to_dict()["count"] == [3, 3]
    assert tenfold.stats(np.ma.masked_all(2)).to_dict()["mean"] is None


def test_refusals():
    x = np.ones((2, 3))
    for error, message, arguments, options in [
        (ValueError, r"b: expected a's shape \(2, 3\), got shape \(3,\)", (x, x[0]), {}),
        (ValueError, "rtol: expected", (x, x), {"rtol": -1}),
        (ValueError, "atol: expected", (x, x), {"atol": math.nan}),
        (np.exceptions.AxisError, "axis", (x, x, 2), {}),
        (TypeError, "b: expected", (x, x.astype(str)), {}),
        (TypeError, "a: expected an array without a mask", (np.ma.masked_less(x, 2), x), {}),
    ]:
        with pytest.raises(error, match=message):
            tenfold.compare(*arguments, **options)


def verdict(check, *arguments, **options):
    try:
        check(*arguments, **options)
    except (AssertionError, TypeError, ValueError) as error:
        return type(error)
    return None


def expect_torchs_verdict(actual, expected, **options):
    want = verdict(torch.testing.assert_close, actual, expected, **options)
    assert verdict(assert_close, actual, expected, **options) is want, (actual, expected, options)
    return want


def test_assert_close_has_torchs_tolerances():
    verdicts = set()
    floats = [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64]
    for left in floats:
        for right in [*floats, torch.complex128, torch.int32]:
            for base in (0.0, 1.0, 300.0):
                for step in np.geomspace(1.07e-8, 9, 19):
                    a, b = torch.tensor([base + step], dtype=left), torch.tensor([base]).to(right)
                    verdicts.add(expect_torchs_verdict(a, b, check_dtype=False))
    assert verdicts == {None, AssertionError}


def test_assert_close_passes_and_fails_as_torchs_does():
    x, nan, inf = torch.arange(6.0).reshape(2, 3), math.nan, math.inf
    things = [
        x,
        x + 1e-6,
        x + 1,
        x.double(),
        x.long(),
        x.T,
        x[:0],
        x > 2,
        x.clone().requires_grad_(),
    ]
    things += [
        x * nan,
        x + inf,
        x - inf,
        [x],
        (x,),
        [x, x],
        [],
        {"a": x},
        {"b": x},
        {"a": [x + 1]},
        {},
    ]
    scalars = [1, 1.0, 1 + 1e-9, 1.1, 1j, nan, inf, None, "a", [1, None], [2, None], {"a": 1}]
    options = [{}, {"equal_nan": True}, {"check_dtype": False}, {"rtol": 0, "atol": 1}]
    for group in (things, scalars, [True, False]):
        for actual in group:
            for expected in group:
                for given in options[:3] if group[0] is True else options:
                    expect_torchs_verdict(actual, expected, **given)
    expect_torchs_verdict(x, x, rtol=0.1)


@pytest.mark.parametrize("convert", [np.asarray, to_torch])
def test_assert_close_names_the_worst_mismatches(convert):
    expected = np.float32([[1000, 1, 0.5], [4, 5, 6]])
    actual = np.float32([[1005, 1, 1], [4, 7, 6]])  # the greatest gap is within the tolerance
    with pytest.raises(AssertionError) as caught:
        assert_close(
            {"h": [convert(actual)], "new": 1}, {"h": [convert(expected)]}, rtol=0.01, atol=0
        )
    assert str(caught.value).splitlines() == [
        "actual['h'][0]: 2 of 6 elements (33.3%) differ, with rtol=0.01, atol=0",
        "  greatest absolute difference: 2 at (1, 1), where 7.0 should be 5.0",
        "  greatest relative difference: 1 at (0, 2), where 1.0 should be 0.5",
        "  first at (0, 2), where 1.0 should be 0.5",
        "actual['new']: not expected",
    ]
