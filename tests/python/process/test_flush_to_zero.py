"""Every kind of call keeps subnormals while the caller flushes them to zero."""

import contextlib

import numpy as np
import pytest
import torch

import tenfold
from support import threads
from tenfold import sparse
from workload import digests, operands, workload


@contextlib.contextmanager
def flushing():
    subnormal = np.float32(1e-40)
    assert torch.set_flush_denormal(True)
    try:
        yield
        assert subnormal * np.float32(1) == 0, "the caller's mode was not restored"
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.parametrize("shape", [(2, 4), (40, 50), (512, 520)], ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_no_result_changes(shape, dtype):
    x, ids = operands(*shape)
    calls = workload(x.astype(dtype) * (np.finfo(dtype).smallest_normal / 8), ids)
    with threads(3):
        want = digests(calls)
        with flushing():
            got = digests(calls)
    assert got == want


def test_subnormals_are_distinct_and_add_up():
    x = np.uint32([3, 0, 1, 3]).view(np.float32)  # in units of the least float32
    with flushing():
        distinct = tenfold.unique(x)
        summed = sparse.coalesce(sparse.COO([[5, 5, 2, 5]], x, (6,))).values
    assert distinct.view(np.uint32).tolist() == [0, 1, 3]
    assert summed.view(np.uint32).tolist() == [1, 6]
