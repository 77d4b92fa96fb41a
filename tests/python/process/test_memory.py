"""A GiB of input is read in place."""

import sys

import pytest

from peak_memory import MIB, assert_no_copies

pytestmark = [
    pytest.mark.large,
    pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux counts peak memory"),
]


def test_numpy_arrays():
    assert_no_copies(
        "x = np.ones((256, 1024, 1024), np.float32)",
        [
            "tenfold.sum(x)",
            "tenfold.sum(x, 0)",
            "tenfold.norm2(x, (0, 2))",
            "tenfold.sum(x.reshape(-1, 4), 0)",
            "tenfold.mean(x.reshape(-1, 16), 1)",
            "tenfold.sum(x.reshape(16, -1), 0)",
            "tenfold.sum(x.transpose(0, 2, 1))",
            "tenfold.max(x.T, (0, 1))",
            "tenfold.norm1(x[::-1, 1:, ::2], (1, 2))",
            "tenfold.prod(x[:, ::2], 1)",
            "tenfold.sum(x, 1, dtype=np.float64)",
            "tenfold.mean(x.view(np.float16), 2)",
            "tenfold.count_nonzero(x.view(np.uint8)[..., 1:-3].view(np.float32))",
            "tenfold.sum(memoryview(x))",
        ],
    )


def test_selection():
    assert_no_copies(
        "x = np.random.default_rng(0).random((256, 1024, 1024), np.float32)",
        [
            "tenfold.median(x)",
            "tenfold.median(x.view(np.uint8))",
            "tenfold.quantile(x, np.linspace(0, 1, 101))",
            "tenfold.median(x, 0)",
            "tenfold.median(x.reshape(-1, 64), 0)",
            "tenfold.median(x.T, where=np.arange(256) > 9)",
            "tenfold.top_k(x.reshape(-1), 1000)[1]",
            "tenfold.top_k(x, 2, 0)[1]",
        ],
        allowed=56 * MIB,
    )


def test_the_parts_of_a_model():
    assert_no_copies(
        """
        import ml_dtypes
        weight = np.ones((8192, 16384), ml_dtypes.bfloat16)
        q = np.ones((2, 16384, 32), np.float32)
        """,
        [
            "tenfold.attention(q, q, q, causal=True)",
            "tenfold.attention(q[0], q[0], q[0], mask=np.arange(16384) > 9)",
            "tenfold.matmul(weight[:20].astype(np.float32), weight.T)",
            "tenfold.token_logprobs(weight, np.arange(8192))",
            "tenfold.entropy(weight.T)",
        ],
    )


def test_groups_and_weights():
    assert_no_copies(
        """
        x = np.ones((1 << 20, 256), np.float32)
        ids, offsets = np.arange(len(x)) * 7919 % 1000, np.arange(0, len(x), 500)
        w = np.ones((len(x), 1), np.float32)
        """,
        [
            "tenfold.mean(x, 0, offsets=offsets)",
            "tenfold.max(x, 0, by=ids)",
            "tenfold.var(x[:, ::2], 0, by=ids, where=ids[:, None])",
            "tenfold.mean(x, 0, by=ids, weights=w)",
            "tenfold.sum(x, 1, weights=w)",
        ],
    )


def test_masked_arrays():
    assert_no_copies(
        """
        x = np.ones((256, 1024, 1024), np.float32)
        x = np.ma.MaskedArray(x, np.ones(x.shape, bool))
        x.mask[1::2] = False
        """,
        ["tenfold.mean(x)", "tenfold.max(x, 0)", "tenfold.std(x, 2, nan_policy='omit')"],
    )


def test_torch_tensors():
    assert_no_copies(
        """
        import torch
        x = torch.from_numpy(np.ones((256, 1024, 1024), np.float32))
        tenfold.sum(x[0, 0])
        """,
        [
            "tenfold.sum(x, (0, 2))",
            "tenfold.absmax(x.permute(2, 0, 1), 0)",
            "tenfold.mean(x.view(torch.bfloat16)[:, ::2], 2)",
        ],
    )
