"""What unique and get_unique_indices take, return and refuse."""

import gc

import numpy as np
import pytest
import torch
from numpy.exceptions import AxisError

import tenfold
from support import DTYPES, assert_same_bits, from_torch, to_torch


def test_fbgemms_example():
    found = tenfold.get_unique_indices(np.int32([20, 0, 10, 10, 0]), 21, True, True)
    assert [result.tolist() for result in found] == [
        [0, 10, 20, 0, 0],
        [3],
        [2, 2, 1, 0, 0],
        [1, 4, 2, 3, 0],
    ]
    assert tenfold.get_unique_indices(linear_indices=[3, 3], max_indices=4)[2:] == (None, None)


def test_lists_and_scalars():
    assert tenfold.unique([[3, 1], [3, 2]], order="first").tolist() == [3, 1, 2]
    for got, want in zip(
        tenfold.unique(2.5, True, True, True), np.unique(2.5, True, True, True), strict=True
    ):
        assert_same_bits(got, want)


def test_results_are_writable_and_outlive_the_input():
    x = np.arange(1000)[::-1]
    values = tenfold.unique(x)
    del x
    gc.collect()
    values += 1
    assert values.flags.c_contiguous
    assert values.tolist() == list(range(1, 1001))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_torch_in_torch_out(dtype):
    x = np.random.default_rng(0).integers(0, 3, (40, 2)).astype(dtype)
    for axis in (None, 0):
        got = tenfold.unique(to_torch(x), True, True, True, axis)
        for mine, want in zip(got, tenfold.unique(x, True, True, True, axis), strict=True):
            assert_same_bits(from_torch(mine), want)


@pytest.mark.parametrize("size", [0, 500])
def test_torch_ids(size):
    ids = torch.randint(0, 50, (size,), generator=torch.Generator().manual_seed(0))
    unique, length, counts, positions = tenfold.get_unique_indices(ids, 50, True, True)
    want, want_counts = ids.unique(return_counts=True)
    assert length.tolist() == [len(want)]
    assert torch.equal(unique[: len(want)], want)
    assert torch.equal(counts[: len(want)], want_counts.int())
    assert torch.equal(positions, ids.argsort(stable=True).int())


def test_a_gradient_is_not_dropped():
    with pytest.raises(RuntimeError, match="detach"):
        tenfold.unique(torch.ones(3, requires_grad=True))


@pytest.mark.parametrize(
    ("ids", "error", "message"),
    [
        (np.zeros(3, np.float32), TypeError, "expected dtype int32 or int64, got float32"),
        (np.zeros(3, np.uint32), TypeError, "expected dtype int32 or int64, got uint32"),
        (np.zeros((2, 3), np.int64), ValueError, r"expected one dimension, got shape \(2, 3\)"),
        (np.int64(3), ValueError, r"expected one dimension, got shape \(\)"),
        (np.broadcast_to(np.int32(1), 2**31), ValueError, r"expected at most 2\^31 - 1 ids"),
        (np.array(["a"]), TypeError, "expected one of the dtypes"),
    ],
    ids=["float", "unsigned", "2-D", "scalar", "too long", "strings"],
)
def test_bad_ids(ids, error, message):
    with pytest.raises(error, match=f"linear_indices: {message}"):
        tenfold.get_unique_indices(ids, 10)


@pytest.mark.parametrize("hint", [None, 1.5, "3"])
def test_bad_hint(hint):
    with pytest.raises(TypeError, match="max_indices: expected an int"):
        tenfold.get_unique_indices([1], hint)


@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        ([[1]], {"axis": 2}, AxisError, "axis 2 is out of bounds"),
        ([1], {"axis": -2}, AxisError, "axis -2 is out of bounds"),
        (1, {"axis": 0}, AxisError, "x has no dimensions"),
        ([[1]], {"axis": (0,)}, TypeError, "axis: expected None or an int"),
        ([1], {"order": "last"}, ValueError, "order: expected 'sorted' or 'first', got 'last'"),
        (np.array([None]), {}, TypeError, "x: expected one of the dtypes"),
        (np.ma.array([1]), {}, TypeError, "masked"),
        (np.broadcast_to(1, 2**55), {}, MemoryError, "cannot allocate"),
    ],
    ids=["axis", "negative axis", "scalar", "axes", "order", "objects", "masked", "too large"],
)
def test_bad_arguments(x, options, error, message):
    with pytest.raises(error, match=message):
        tenfold.unique(x, **options)


@pytest.mark.large
def test_counts_and_positions_beyond_32_bits():
    x = np.zeros(2**32 + 5, np.uint8)  # pages that are only read take no memory
    x[-2] = 9
    values, index, counts = tenfold.unique(x, return_index=True, return_counts=True)
    assert (values.tolist(), index.tolist()) == ([0, 9], [0, 2**32 + 3])
    assert counts.tolist() == [2**32 + 4, 1]


@pytest.mark.parametrize("order", ["sorted", "first"])
def test_any_number_of_empty_slices_are_one_value(order):
    x = np.empty((3, 2**40, 0))
    values, first, counts = tenfold.unique(x, True, False, True, 1, order=order)
    assert (values.shape, first.tolist(), counts.tolist()) == ((3, 1, 0), [0], [2**40])
    assert tenfold.unique(np.empty((2**40, 0)), axis=0).shape == (1, 0)
    assert tenfold.unique(np.empty((2**40, 0)), axis=1).shape == (2**40, 0)
    assert tenfold.unique(x[:, :4], return_inverse=True, axis=1)[1].tolist() == [0] * 4
    with pytest.raises(MemoryError):
        tenfold.unique(np.empty((2**55, 0)), return_inverse=True, axis=0)
