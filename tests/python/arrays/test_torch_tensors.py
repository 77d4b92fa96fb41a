"""Torch tensors in and out."""

import numpy as np
import pytest
import torch

import tenfold
from support import (
    COMPLEX,
    COUNTING,
    DIFFERENTIABLE,
    DTYPES,
    FLOAT32,
    OPS,
    assert_same_bits,
    call,
    from_torch,
    sample,
    to_torch,
)

every_op = pytest.mark.parametrize("op", OPS)


@every_op
def test_a_tensor_gives_a_tensor_with_numpys_bits(op):
    for dtype in DTYPES:
        x = sample(op, dtype, (4, 5, 19))
        for axis in (None, 1, (0, 2), ()):
            for keepdims in (False, True):
                got = from_torch(call(op, to_torch(x), axis, keepdims=keepdims))
                assert_same_bits(got, call(op, x, axis, keepdims=keepdims), f"{dtype} {axis}")


@every_op
def test_views(op):
    tensor = to_torch(sample(op, FLOAT32, (2, 3, 6, 9)))
    for view in [
        tensor.permute(3, 0, 2, 1),
        tensor.contiguous(memory_format=torch.channels_last),
        tensor[1:, :, 1::2, 2:],
        tensor[:, :1].expand(2, 5, 6, 9),
        tensor.unfold(3, 4, 1),
        tensor[1, 2, 3, 4],
    ]:
        for axis in (None, 0, -1):
            want = call(op, view.numpy(), axis)
            assert_same_bits(from_torch(call(op, view, axis)), want, f"{view.stride()} {axis}")


def test_empty_tensors():
    assert tenfold.prod(torch.empty(2, 0), 1).tolist() == [1, 1]
    assert tenfold.sum(torch.empty(0, 2), 1).shape == (0,)


@every_op
def test_lazy_conjugation_and_negation(op):
    for dtype in COMPLEX:
        x = sample(op, dtype, (5, 9))
        conjugate = to_torch(x).conj()
        assert conjugate.is_conj() and conjugate.imag.is_neg()
        assert_same_bits(from_torch(call(op, conjugate, 1)), call(op, x.conj(), 1), dtype)
        assert_same_bits(from_torch(call(op, conjugate.imag, 1)), call(op, -x.imag, 1), dtype)


def test_dtype_may_be_torchs_or_numpys():
    for dtype in (torch.float64, np.float64):
        assert tenfold.sum(torch.ones(3), dtype=dtype).dtype == torch.float64
    assert tenfold.sum(torch.ones(3), dtype=torch.bfloat16).dtype == torch.bfloat16


def test_reduce_returns_a_tensor():
    got = tenfold.reduce(torch.ones(2, 3), "ADD", out_shape=(2, 1))
    assert_same_bits(from_torch(got), np.float32([[3], [3]]))


def test_a_result_is_an_ordinary_tensor():
    result = tenfold.sum(torch.ones(2, 3), 1)
    others = [tenfold.sum(torch.zeros(2, 3), 1) for _ in range(9)]
    result += 1
    assert result.tolist() == [4, 4] and not torch.stack(others).any()


@pytest.mark.parametrize("op", DIFFERENTIABLE)
def test_a_gradient_is_never_dropped_silently(op):
    leaf = torch.nn.Parameter(torch.tensor([1.0, -2.0, 4.0]))
    out = torch.tensor(7.0)
    for tensor in (leaf, leaf * 1):
        with pytest.raises(RuntimeError, match=r"detach|no_grad"):
            call(op, tensor, out=out)
        assert out == 7
        want = from_torch(call(op, tensor.detach()))
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                got = call(op, tensor)
            assert not got.requires_grad
            assert_same_bits(from_torch(got), want)


def test_reduce_does_not_drop_a_gradient_either():
    with pytest.raises(RuntimeError, match=r"detach|no_grad"):
        tenfold.reduce(torch.ones(3, requires_grad=True), "ADD")


@pytest.mark.parametrize("op", COUNTING)
def test_counts_just_read_a_tensor_that_records_a_gradient(op):
    tensor = torch.tensor([1.0, 0.0, 4.0], requires_grad=True)
    assert call(op, tensor).item() == getattr(torch, op)(tensor).item()


@every_op
def test_out(op):
    tensor = to_torch(sample(op, FLOAT32, (4, 9)))
    want = call(op, tensor, 1)
    frame = torch.zeros(4, 2, dtype=want.dtype)
    out = frame[:, 1]
    assert call(op, tensor, 1, out=out) is out
    assert torch.equal(frame[:, 1], want) and not frame[:, 0].any()
    with pytest.raises(ValueError, match="out"):
        call(op, tensor, 1, out=torch.zeros(5, dtype=want.dtype))
    with pytest.raises(TypeError, match="out"):
        call(op, tensor, 1, out=torch.zeros(4, dtype=torch.int8))


def test_out_may_overlap_the_tensor():
    tensor = torch.arange(9.0).reshape(3, 3)
    assert tenfold.sum(tensor, 1, out=tensor[2]).tolist() == [3, 12, 21]


def test_a_lazily_conjugated_out_is_right_or_refused():
    out = torch.zeros(1, dtype=torch.complex64).conj()
    try:
        tenfold.sum(torch.tensor([[1 + 2j, 3j]]), 1, out=out)
    except (TypeError, ValueError):
        assert out.item() == 0
    else:
        assert out.item() == 1 + 5j


def test_tensors_without_dense_memory_are_refused():
    for tensor in (torch.eye(3).to_sparse(), torch.empty(3, device="meta")):
        with pytest.raises((TypeError, ValueError), match=r"(?i)sparse|meta|dense|strided|device"):
            tenfold.sum(tensor)


def test_a_list_of_tensors_is_not_stacked():
    with pytest.raises(TypeError):
        tenfold.sum([torch.ones(2), torch.ones(2)], 0)
