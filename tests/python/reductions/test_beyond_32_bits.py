"""Every dense operation and hash on over 2**32 elements, where the last ones decide the result."""

import dataclasses
import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import hash_reference
import tenfold

pytestmark = pytest.mark.large

ROW = 2**16
N = 2**32 + ROW
LAST = N - 1


def overlapping(dtype, first, usual, last):
    """N elements in rows that overlap, so that they stay in cache. Only the two ends stand out."""
    stored = np.full(2 * ROW, usual, dtype)
    stored[[0, -1]] = first, last
    return sliding_window_view(stored, ROW)


def untouched(planted):
    """One run of N bytes. Pages that are only read take no memory."""
    x = np.zeros(N, np.int8)
    x[list(planted)] = list(planted.values())
    return x


def near(value):
    return pytest.approx(value, rel=1e-5)


VARIANCE = 16 / N - (4 / N) ** 2
CASES = {
    "sum": (("f4", 1, 1, 2**32), np.float32(2**32 + LAST)),
    "mean": (("f4", 0, 0, 3), np.float32(3 / N)),
    "prod": (("f4", 3, 1, -5), -15),
    "prod_nonzero": (("f4", 3, 0, -5), -15),
    "norm1": (("i1", -1, -1, -9), LAST + 9),
    "norm2": (("f4", 3, 0, 4), 5),
    "min": (("f2", 1, 2, -3), -3),
    "max": (("f2", 1, 2, 3), 3),
    "absmax": (("f2", 1, 2, -3), 3),
    "minmax": (("f2", 1, 2, 3), (1, 3)),
    "any": ((bool, 0, 0, 1), True),
    "all": ((bool, 1, 1, 0), False),
    "count_nonzero": (("i1", 0, 1, 1), LAST),
    "argmin": (("f4", 1, 2, 0), LAST),
    "argmax": (("f4", 1, 0, np.nan), LAST),
    "min_with_index": (("i1", 1, 2, 0), (0, LAST)),
    "max_with_index": (("i1", 1, 0, 2), (2, LAST)),
    "absmax_with_index": (("i1", 1, 0, -128), (128, LAST)),
    "var": (("f4", 1, 1, 5), near(VARIANCE)),
    "std": (("f4", 1, 1, 5), near(math.sqrt(VARIANCE))),
    "logsumexp": (("f4", 0, 0, 22), near(math.log(LAST + math.exp(22)))),
    "hash_tensor": (("i1", 1, 8, 2), 3),
}


@pytest.mark.parametrize("op", CASES)
def test_reductions(op):
    values, want = CASES[op]
    assert getattr(tenfold, op)(overlapping(*values)) == want


def test_exact_mean():
    got = tenfold.mean(overlapping("f4", 2**60, 1, -(2**60)), dtype="f8", exact=True)
    assert got == (N - 2) / N


def test_stats():
    got = tenfold.stats(overlapping("f4", 4, 0, np.inf))
    mean = 4 / LAST
    moments = near(mean), near(math.sqrt(16 / LAST - mean**2)), near(4)
    assert dataclasses.astuple(got) == (N, 0, 1, N - 2, LAST, 0, 4, 4, *moments)


def test_skipped_elements_are_counted():
    keep = overlapping(bool, 0, 1, 1)
    assert tenfold.count_nonzero(overlapping("i1", 1, 1, 0), where=keep) == N - 2


def test_one_run_of_memory():
    x = untouched({0: 1, 2**31: -3, 2**32 + 5: -4, LAST: 7})
    assert (tenfold.sum(x), tenfold.minmax(x), tenfold.count_nonzero(x)) == (1, (-4, 7), 4)
    assert (tenfold.argmax(x), tenfold.min_with_index(x)) == (LAST, (-4, 2**32 + 5))
    assert tenfold.sum(x[:: 2**31]) == -2
    assert np.flatnonzero(tenfold.any(x.reshape(-1, ROW), 1)).tolist() == [0, 2**15, 2**16]
    assert tenfold.argmax(x.reshape(-1, ROW), 0)[-1] == 2**16


def test_ordered_hashes():
    planted = {3: 1, 2**32 + 5: 2, LAST: 7}
    x = untouched(planted)
    words = [(at // 4, value << 8 * (at % 4)) for at, value in planted.items()]
    want = hash_reference.number_of_words("int8", x.shape, words)
    assert tenfold.hash_tensor(x, mode="ordered") == want
    assert tenfold.fingerprint(x) == f"tf1:{want:016x}"
    shards = tenfold.Fingerprint(x.shape, x.dtype)
    shards.update(x[2**32 + 2 :], 2**32 + 2)
    shards.update(x[: 2**32 + 2], (0,))
    assert shards.hexdigest() == f"tf1:{want:016x}"
