"""hash_tensor, against plain Python and against torch."""

import numpy as np
import pytest
import torch

import hash_reference
import tenfold
from support import (
    BFLOAT16,
    BOOL,
    COMPLEX,
    DTYPES,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    NARROW_FLOATS,
    SIGNED,
    axis_subsets,
    every_pattern,
    from_torch,
    layouts,
    random_bits,
    sample,
    to_torch,
)

REFERENCES = {"xor": hash_reference.xor, "ordered": lambda x: hash_reference.number(x.ravel())}


def by_slice(x, axes, reference):
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    moved = x.transpose(*kept, *axes)
    shape = moved.shape[: len(kept)]
    found = [reference(np.ascontiguousarray(moved[(*at, ...)])) for at in np.ndindex(shape)]
    return np.array(found, np.uint64).reshape(shape)


def test_known_value():
    result = tenfold.hash_tensor(np.float64([3.14159, 1.61803]))
    assert (type(result), result) == (np.uint64, 9219082337818812418)


@pytest.mark.parametrize("mode", REFERENCES)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_layout_and_subset_of_axes(dtype, mode):
    x = random_bits(dtype, (3, 10, 19))
    for axes in axis_subsets(3):
        want = by_slice(x, axes, REFERENCES[mode])
        for name, stored in layouts(x):
            assert np.array_equal(tenfold.hash_tensor(stored, axes, mode=mode), want), (name, axes)


@pytest.mark.parametrize("mode", REFERENCES)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_long_rows_and_columns(dtype, mode):
    x = sample("count_nonzero", dtype, (2, 21_001 // dtype.itemsize))
    want = by_slice(x, (1,), REFERENCES[mode])
    assert np.array_equal(tenfold.hash_tensor(x, 1, mode=mode), want)
    wide = np.tile(x.T, 40)
    assert np.array_equal(tenfold.hash_tensor(wide, 0, mode=mode), np.tile(want, 40))


@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
def test_xor_widens_every_pattern(dtype):
    x = every_pattern(dtype)
    want = np.array(hash_reference.widened_bits(x), np.uint64)
    assert np.array_equal(tenfold.hash_tensor(x, ()), want)
    others = np.ones((7, x.size), dtype)
    one = np.float64(1).view(np.uint64)
    assert np.array_equal(tenfold.hash_tensor(np.vstack([others, x[None]]), 0), want ^ one)


@pytest.mark.parametrize("dtype", [FLOAT32, FLOAT64], ids=str)
def test_xor_widens_every_subnormal_exponent_and_nan_payload_bit(dtype):
    unsigned = np.dtype(f"u{dtype.itemsize}")
    single = unsigned.type(1) << np.arange(np.finfo(dtype).nmant + 1, dtype=unsigned)
    infinity = dtype.type(np.inf).view(unsigned)
    x = np.concatenate([single, 2 * single - 1, single | infinity]).view(dtype)
    x = np.concatenate([x, -x])
    assert tenfold.hash_tensor(x, ()).tolist() == hash_reference.widened_bits(x)


@pytest.mark.parametrize(
    "dtype", [BOOL, *SIGNED, np.dtype("u1"), FLOAT16, BFLOAT16, FLOAT32, FLOAT64], ids=str
)
def test_xor_equals_torch(dtype):
    for x in (random_bits(dtype, (37, 5, 301)), sample("count_nonzero", dtype, (37, 5, 301))):
        t = to_torch(x)
        for axes in axis_subsets(3)[1:]:
            for keep in (False, True):
                want = from_torch(torch.hash_tensor(t, dim=axes, keepdim=keep))
                got = from_torch(tenfold.hash_tensor(t, axes, keepdims=keep, mode=0))
                assert np.array_equal(got, want), axes


def test_xor_counts_any_true_byte_as_one():
    assert tenfold.hash_tensor(np.uint8([2, 0, 255, 1]).view(bool)) == 1


@pytest.mark.parametrize("dtype", [FLOAT32, BOOL, *COMPLEX], ids=str)
def test_nothing(dtype):
    x = np.empty((3, 0), dtype)
    assert tenfold.hash_tensor(x, 1).tolist() == [0] * 3
    assert tenfold.hash_tensor(x, 1, mode="ordered").tolist() == [hash_reference.number(x[0])] * 3
    assert tenfold.hash_tensor(x, 0, mode="ordered").shape == (0,)


def test_ordered_is_the_number_in_the_fingerprint():
    x = sample("sum", FLOAT32, (700, 900))
    for view in (x, x.T):
        number = tenfold.hash_tensor(view, mode="ordered")
        assert tenfold.fingerprint(view.ravel()) == f"tf1:{number:016x}"


def test_reads_a_tensor_that_records_a_gradient():
    t = torch.ones(3, requires_grad=True)
    assert tenfold.hash_tensor(t).item() == 0x3FF << 52


@pytest.mark.parametrize("mode", ["XOR", "sum", 1, None, False, 0.0])
def test_refuses_other_modes(mode):
    with pytest.raises(ValueError, match="mode: expected 'xor'"):
        tenfold.hash_tensor([1], mode=mode)
