"""Searches, moments and `stats` keep the rules that every reduction has for its arguments."""

import sys

import numpy as np
import pytest
import torch

from peak_memory import assert_no_copies
from statistics_support import INDICES, MOMENTS, PAIRS, SEARCHES, accepted, parts
from support import FLOAT32, OPS, assert_same_bits, call, from_torch, sample, to_torch

every_op = pytest.mark.parametrize("op", [*SEARCHES, *MOMENTS, "stats"])


def assert_same_tensors(op, got, want, case=""):
    for result, wanted in zip(parts(op, got), parts(op, want), strict=True):
        assert_same_bits(from_torch(result), wanted, case)


@every_op
def test_refusals(op):
    x = np.ones((2, 3))
    for error, data, axis in [
        (np.exceptions.AxisError, x, 2),
        (ValueError, x, (1, -1)),
        (TypeError, x, 1.0),
        (TypeError, x.astype(object), None),
        (TypeError, list(x), None),
    ]:
        with pytest.raises(error):
            call(op, data, axis)


@every_op
def test_a_tensor_gives_tensors(op):
    for dtype in accepted(op):
        x = sample(op, dtype, (4, 19))
        for axis in (None, 0):
            assert_same_tensors(op, call(op, to_torch(x), axis), call(op, x, axis), dtype)


@pytest.mark.parametrize("op", OPS + SEARCHES + MOMENTS)
def test_where_may_be_a_tensor(op):
    x = sample(op, FLOAT32, (4, 19))
    keep = np.arange(19) % 3 > 0
    got = call(op, to_torch(x), 1, where=torch.from_numpy(keep))
    assert_same_tensors(op, got, call(op, x, 1, where=keep))


@pytest.mark.parametrize("op", PAIRS + MOMENTS)
def test_a_gradient_is_never_dropped_silently(op):
    x = sample(op, FLOAT32, 9)
    tensor = to_torch(x).requires_grad_()
    with pytest.raises(RuntimeError, match=r"detach|no_grad"):
        call(op, tensor)
    with torch.no_grad():
        assert_same_tensors(op, call(op, tensor), call(op, x))


@pytest.mark.parametrize("op", [*INDICES, "stats"])
def test_indices_and_stats_just_read_a_tensor_that_records_a_gradient(op):
    x = sample(op, FLOAT32, 9)
    assert_same_tensors(op, call(op, to_torch(x).requires_grad_()), call(op, x))


@pytest.mark.large
@pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux counts peak memory")
def test_a_gib_is_read_in_place():
    assert_no_copies(
        "x = np.ones((256, 1024, 1024), np.float32); keep = np.ones((256, 1024, 1), bool)",
        [
            "tenfold.argmax(x.reshape(-1, 16), 1)",
            "tenfold.argmin(x.transpose(0, 2, 1))",
            "tenfold.std(x, 0)",
            "tenfold.logsumexp(x[:, ::2], 2)",
            "tenfold.stats(x).mean",
            "tenfold.mean(x, 1, where=keep)",
            "tenfold.sum(x, nan_policy='omit')",
            "tenfold.max(x, (0, 2), nan_policy='raise')",
        ],
    )
