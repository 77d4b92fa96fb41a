"""Grouped reductions from Python. tests/cpp/groups_test.cc sweeps the layouts and the machines."""

import dataclasses
import math

import numpy as np
import pandas as pd
import pytest
import torch

import tenfold
from support import DTYPES, assert_same_bits, sample
from tenfold._table import OPERATIONS

X = np.float32([5, 1, 7, 2, 7, 3])
IDS = np.array([2, 0, 2, -1, 2, 0])


def results(op, x, axis, **options):
    if op.startswith("hash_"):
        return (tenfold.hash_tensor(x, axis, mode=op[5:], **options),)
    got = getattr(tenfold, op)(x, axis, **options)
    if op == "stats":
        return tuple(getattr(got, field.name) for field in dataclasses.fields(got))
    return got if isinstance(got, tuple) else (got,)


@pytest.mark.parametrize("op", OPERATIONS)
def test_a_group_is_the_plain_call_on_its_elements(op):
    rng = np.random.default_rng(0)
    ids = np.r_[:4, rng.integers(-1, 4, 296)]
    offsets = np.array([3, 4, 30, 200, 299])
    for dtype in DTYPES:
        if op == "logsumexp" and dtype.kind == "c":
            continue
        x = sample("sum", dtype, (2, 300, 9))
        for options, members in (
            ({"by": ids}, [np.flatnonzero(ids == group) for group in range(4)]),
            ({"offsets": offsets}, np.split(np.arange(300), offsets)[1:-1]),
        ):
            grouped = results(op, x, 1, **options)
            for group, positions in enumerate(members):
                plain = results(op, x[:, positions], 1)
                for name, got, want in zip(OPERATIONS[op].results, grouped, plain, strict=True):
                    if name in ("indices", "first_nonfinite") or op.startswith("arg"):
                        want = np.where(want < 0, -1, positions[want])
                    assert_same_bits(got[:, group], want, (dtype, name, group))


def test_values_against_a_loop():
    assert tenfold.sum(X, by=IDS).tolist() == [4, 0, 19]
    assert tenfold.count(X, by=IDS, groups=4).tolist() == [2, 0, 3, 0]
    assert tenfold.argmax(X, by=IDS).tolist() == [5, -1, 2]
    assert tenfold.prod(X, offsets=[1, 1, 3, 6]).tolist() == [1, 7, 42]
    assert tenfold.reduce(X, "AMAX", by=IDS).tolist() == [3, 0, 7]
    np.testing.assert_array_equal(tenfold.min(X, by=IDS), [1, np.nan, 5])
    assert tenfold.min(X.astype(np.int8), by=IDS).tolist() == [1, 127, 5]


def test_regions_take_the_place_of_the_lowest_axis():
    x = np.arange(120.0).reshape(2, 3, 4, 5)
    regions = np.arange(15).reshape(3, 5) % 4
    want = np.stack([x.transpose(0, 2, 1, 3)[..., regions == g].sum(-1) for g in range(4)], 1)
    np.testing.assert_array_equal(tenfold.sum(x, (3, 1), by=regions), want)
    kept = tenfold.sum(x, (1, 3), by=regions, keepdims=True)
    np.testing.assert_array_equal(kept, want[..., None])
    assert tenfold.argmax(x[0, :, 0], by=regions).tolist() == [12, 13, 14, 11]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u4", ">i4", "i8", "u8"])
def test_ids_and_offsets_of_any_integer_type_and_stride(dtype):
    spaced = lambda numbers: np.repeat(np.array(numbers[::-1], dtype), 2)[::-2]  # noqa: E731
    assert tenfold.sum(X, by=spaced([2, 0, 2, 1, 2, 0])).tolist() == [4, 2, 19]
    assert tenfold.sum(X, offsets=spaced([0, 2, 6])).tolist() == [6, 19]


def test_other_kinds_of_array():
    got = tenfold.sum(torch.from_numpy(X), by=torch.from_numpy(IDS))
    assert torch.equal(got, torch.tensor([4.0, 0, 19]))
    months = pd.Categorical(["feb", None, "jan", "feb", "jan", "jan"])
    assert tenfold.sum(pd.Series(X), by=months.codes).tolist() == [7, 17]
    with_nulls = pd.array([1, None, 3, 4, 5, 6], "Int64")
    assert tenfold.sum(with_nulls, by=IDS, nan_policy="omit").tolist() == [6, 0, 9]


def test_a_masked_array_is_masked_where_nothing_was_left_unless_it_is_filled():
    x = np.ma.MaskedArray(X, [0, 1, 0, 0, 0, 1])
    assert tenfold.sum(x, by=IDS).tolist() == [None, None, 19]
    values, indices = tenfold.max_with_index(x, by=IDS, fill_value=-9)
    assert (values.tolist(), indices.tolist()) == ([-9, -9, 7], [None, None, 2])


def test_fill_value_replaces_values_but_not_indices_or_the_counts_of_stats():
    x = np.float32([np.nan, 1, np.nan, 2, np.nan, 3])
    omit = {"by": IDS, "nan_policy": "omit", "fill_value": -9}
    assert tenfold.sum(x, **omit).tolist() == [4, -9, -9]
    assert tenfold.sum(x, exact=True, **omit | {"fill_value": 2.5}).tolist() == [4, 2.5, 2.5]
    assert np.isnan(tenfold.sum(x, exact=True, **omit | {"fill_value": np.nan})[1:]).all()
    assert tenfold.argmin(x, **omit).tolist() == [1, -1, -1]
    stats = tenfold.stats(X, by=IDS, fill_value=np.nan)
    assert (stats.count[1], stats.first_nonfinite[1]) == (0, -1)
    assert np.isnan(stats.norm2[1])


def test_fill_value_beside_results_that_are_finished_on_the_host():
    assert tenfold.max(X.astype(np.int64), by=IDS, dtype=np.int8, fill_value=-1).tolist() == [
        3,
        -1,
        7,
    ]
    stamps = X.astype(np.int64) + 2**62
    assert tenfold.var(stamps, by=IDS, fill_value=-1).tolist() == pytest.approx([1, -1, 8 / 9])
    with pytest.raises(TypeError, match="can hold -1"):
        tenfold.argmax(X, by=IDS, dtype=np.uint8)


def test_exact_groups_do_not_depend_on_the_order():
    rng = np.random.default_rng(1)
    x = rng.standard_normal(4000) * 10.0 ** rng.integers(-40, 40, 4000)
    x, ids = np.r_[x, -x[:3990]], np.tile(rng.integers(0, 7, 4000), 2)[:7990]
    order = rng.permutation(len(x))
    want = [math.fsum(x[ids == group]) for group in range(7)]
    assert tenfold.sum(x[order], by=ids[order], exact=True).tolist() == want


def test_one_long_group_does_not_stall():
    ones = np.ones(2**24 + 64, np.float32)
    assert tenfold.sum(ones, by=np.zeros(len(ones), np.int8)) == [len(ones)]
    assert tenfold.sum(ones, offsets=[0, len(ones)]) == [len(ones)]


def test_nothing_to_reduce():
    assert tenfold.max(np.ones((0, 2)), 0, by=[]).shape == (0, 2)
    assert tenfold.max(np.ones((0, 2)), 0, by=[], groups=1, fill_value=4).tolist() == [[4, 4]]
    assert tenfold.sum(np.ones((3, 0)), 0, offsets=[0, 1, 3]).shape == (2, 0)
    assert tenfold.sum(X, offsets=[2]).shape == tenfold.sum(X, by=[-1] * 6).shape == (0,)


def test_a_nan_in_no_group_is_not_raised():
    x = np.float32([5, 1, 7, np.nan, 7, 3])
    assert tenfold.sum(x, by=IDS, nan_policy="raise").tolist() == [4, 0, 19]
    with pytest.raises(ValueError, match="no NaN"):
        tenfold.sum(x, offsets=[0, 4], nan_policy="raise")


def test_out_may_be_the_ids():
    ids = np.array([1, 0, 2, 1])
    tenfold.sum(np.arange(4), by=ids, groups=4, out=ids)
    assert ids.tolist() == [1, 3, 2, 0]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"by": IDS[:5]}, ValueError, r"by: expected shape \(6,\).*got \(5,\)"),
        ({"by": IDS / 1}, TypeError, "by: expected an integer dtype, got float64"),
        ({"by": IDS > 0}, TypeError, "by: expected an integer dtype, got bool"),
        ({"by": pd.array([0, 1, None, 2, 1, 0], "Int64")}, TypeError, "by: expected an integer"),
        (
            {"by": IDS + 1, "groups": 3},
            ValueError,
            "by: expected ids below groups, which is 3, got 3",
        ),
        ({"by": IDS.astype(np.uint64), "groups": 3}, ValueError, f"got {2**64 - 1}"),
        ({"by": IDS + 2**40}, ValueError, "by: expected ids below 2.32 - 1"),
        ({"by": IDS, "groups": -1}, ValueError, "groups: expected 0 to"),
        ({"by": IDS, "groups": 3.0}, TypeError, "groups: expected an int"),
        ({"by": IDS, "axis": ()}, ValueError, "by: expected at least one reduced axis"),
        ({"by": IDS, "offsets": [0, 1, 2, 3]}, ValueError, "got both"),
        ({"by": IDS, "fill_value": 1e39}, ValueError, "fill_value: expected a number that float32"),
        ({"by": IDS, "fill_value": 1j}, ValueError, "fill_value: expected a number that float32"),
        ({"by": IDS, "fill_value": [1, 2]}, ValueError, "fill_value: expected one number"),
        ({"by": IDS, "fill_value": "0"}, TypeError, "fill_value: expected"),
        ({"offsets": [0, 4, 3, 6]}, ValueError, "never fall, got 3 after 4 at index 2"),
        ({"offsets": [0, 1, 2, 7]}, ValueError, "from 0 to 6, got 7 at index 3"),
        ({"offsets": [-1, 1, 2, 3]}, ValueError, "from 0 to 6, got -1 at index 0"),
        ({"offsets": [0.0, 1, 2, 3]}, TypeError, "offsets: expected an integer dtype"),
        ({"offsets": []}, ValueError, "offsets: expected a vector"),
        ({"offsets": [0, 1, 2, 3], "groups": 4}, ValueError, "groups: expected 3"),
        ({"groups": 3}, ValueError, "groups: expected by"),
        ({"fill_value": 0}, ValueError, "fill_value: expected by or offsets"),
    ],
)
def test_a_refused_call_writes_nothing(options, error, message):
    out = np.full(3, 99, np.float32)
    with pytest.raises(error, match=message):
        tenfold.sum(X, out=out, **options)
    assert (out == 99).all()


def test_other_refusals():
    for fill in (np.nan, 0.5, 128):
        with pytest.raises(ValueError, match="that int8 can hold"):
            tenfold.max(X.astype(np.int8), by=IDS, fill_value=fill)
    with pytest.raises(ValueError, match="offsets: expected exactly one reduced axis"):
        tenfold.sum(X.reshape(2, 3), offsets=[0, 1])
    with pytest.raises(ValueError, match="out_shape: expected axis in its place"):
        tenfold.reduce(X, "ADD", out_shape=[1], by=IDS)
    ints = np.broadcast_to(np.int32(1), 2**31 + 1)
    with pytest.raises(ValueError, match=r"groups of up to 2\^31 elements"):
        tenfold.mean(ints, offsets=[0, len(ints)])


def test_explain_names_the_way():
    rows, ids = np.zeros((600, 64), np.float32), np.arange(600) % 7
    assert "columns of groups" in (line := tenfold.explain("sum", rows, 0, by=ids))
    assert "loader: direct" in line
    assert "sorts the positions" in line
    assert "sorts a copy" in tenfold.explain("sum", rows[:, 0], by=ids)
    assert "sorts" not in tenfold.explain("sum", rows, 0, by=np.sort(ids))
