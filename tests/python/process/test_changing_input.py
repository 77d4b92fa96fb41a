"""Another thread writes the input during a call. Each race runs in a child, for a bounded time."""

import textwrap

import pytest

from support import run_python

RACE = """
import sys, threading, time
import numpy as np, tenfold
from tenfold import sparse

rng = np.random.default_rng(0)

def within(numbers, end):
    assert 0 <= np.min(numbers, initial=0) and np.max(numbers, initial=0) < end

{}

def keep_writing():
    while time.monotonic() < deadline:
        write()

sys.setswitchinterval(1e-4)
deadline = time.monotonic() + 1.5
writer = threading.Thread(target=keep_writing)
writer.start()
calls = 0
while writer.is_alive():
    check()
    calls += 1
print(calls > 0)
"""

CASES = {
    "searches": """
        x = rng.standard_normal((4, 2**18), np.float32)
        def write():
            np.negative(x, out=x)
            np.multiply(x, 1.0001, out=x)
        def check():
            within(tenfold.argmax(x), x.size)
            within(tenfold.min_with_index(x, 1)[1], x.shape[1])
            within(tenfold.argmax(x, 1, nan_policy="omit"), x.shape[1])
    """,
    "selection": """
        x = rng.standard_normal((4, 2**18), np.float32)
        def write():
            np.negative(x, out=x)
            np.add(x, 3, out=x)
        def check():
            within(tenfold.top_k(x, 100)[1], x.shape[1])
            within(tenfold.top_k(x, 2, 0)[1], len(x))
            assert -9 < tenfold.quantile(x[:, :999], 0.1) < 12
            tenfold.quantile(x, [0.5, 0.9], 1)
    """,
    "unique": """
        ids = np.zeros(2**18, np.int64)
        others = [rng.integers(0, end, ids.size) for end in (3, 1000, 10**6, 2**63)]
        def write():
            for other in others:
                np.copyto(ids, other)
        def check():
            values, first, inverse, counts = tenfold.unique(ids, True, True, True)
            within(first, ids.size)
            within(inverse, len(values))
            assert counts.sum() == ids.size
            positions = tenfold.get_unique_indices(ids, 0, True, True)[3]
            assert (np.bincount(positions) == 1).all()
    """,
    "sparse": """
        good = np.arange(2**17)[None]
        a = sparse.COO(good.copy(), np.ones(good.size), (good.size,))
        hashes, dense = sparse.hash_indices(a), np.ones(good.size)
        def write():
            for other in (good << 40, good, good[:, ::-1], good):
                np.copyto(a.indices, other)
                np.copyto(hashes, other[0])
                time.sleep(3e-4)
        def check():
            for call in (
                lambda: sparse.multiply(a, dense),
                lambda: sparse.mask(dense, a),
                lambda: sparse.multiply(a, a, a_hash=hashes, b_hash=hashes),
            ):
                try:
                    within(call().indices, good.size)
                except ValueError:
                    pass
    """,
    "a weight is replaced": """
        import torch
        weight = torch.nn.Parameter(torch.ones(2**24))  # large enough to be unmapped when freed
        def write():
            weight.data = torch.ones(2**24)
        def check():
            assert tenfold.stats(weight).norm2 == 2**12
    """,
}


@pytest.mark.parametrize("case", CASES)
def test_no_crash_and_no_index_out_of_range(case):
    assert run_python(RACE.format(textwrap.dedent(CASES[case])), TENFOLD_NUM_THREADS="2") == "True"
