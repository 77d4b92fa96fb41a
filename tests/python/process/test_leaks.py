"""A million calls, right and wrong, leave memory and reference counts as they were."""

import contextlib
import gc
import sys
from functools import partial

import numpy as np
import pytest
import torch

import tenfold
from process_support import malloc_bytes
from tenfold import sparse
from workload import operands, workload

REPEATS = 4000
NOISE = REPEATS // 4  # a leak in one kind of call is at least one reference, block or 16 bytes


def refused(error, function, *arguments, **options):
    def call():
        with contextlib.suppress(error):
            function(*arguments, **options)
            pytest.fail(f"{function.__name__} took {arguments} and {options}")

    return call


def refusals(x, ids):
    a = sparse.COO(ids[None], x.reshape(-1), (100,))
    return [
        refused(ValueError, tenfold.sum, x, 5),
        refused(TypeError, tenfold.sum, x, "rows"),
        refused(TypeError, tenfold.sum, x, nonsense=ids),
        refused(TypeError, tenfold.sum, x, dtype="int8"),
        refused(ValueError, tenfold.sum, x, 0, out=x),
        refused(TypeError, tenfold.sum, x, where=x),
        refused(ValueError, tenfold.max, x[:0]),
        refused(ValueError, tenfold.stats, x, (0, 0)),
        refused(ValueError, tenfold.mean, x * np.nan, nan_policy="raise"),
        refused(ValueError, tenfold.Fingerprint(x.shape, "float32").update, x, (1, 1)),
        refused(ValueError, tenfold.unique, x, axis=2),
        refused(TypeError, tenfold.get_unique_indices, x, 1),
        refused(ValueError, sparse.COO, ids[None], x.reshape(-1), (1,)),
        refused(ValueError, sparse.COO, ids[None], x.reshape(-1), (2**63,)),
        refused(ValueError, sparse.multiply, a, a, a_hash=ids - 100),
    ]


def growth(calls, watched, repeats):
    """Of malloc's memory in units of 16 bytes, of Python's blocks, and of any reference count."""

    def run(times):
        for call in calls:
            for _ in range(times):
                call()
        gc.collect()
        return np.array(
            [malloc_bytes() // 16, sys.getallocatedblocks(), *map(sys.getrefcount, watched)]
        )

    before = run(20)
    heap, blocks, *references = run(repeats) - before
    return heap, blocks, max(map(abs, references))


def test_the_measure_sees_a_leak():
    kept, x = [], np.ones(3)
    assert min(growth([lambda: kept.append((x, x.copy()))], [x], REPEATS)) > NOISE


def test_a_million_calls():
    x, ids = operands(3, 4)
    t, t_ids = torch.from_numpy(x), torch.from_numpy(ids)
    out, swapped = np.empty(4, np.float32), x.astype(">f4")
    entries = torch.sparse_coo_tensor(t_ids[None], t.reshape(-1), (12,), check_invariants=True)
    calls = [
        *workload(x, ids).values(),
        *workload(t, t_ids).values(),
        *refusals(x, ids),
        *refusals(t, t_ids),
        *(partial(tenfold.sum, y) for y in (memoryview(x), swapped, [1.0, 2.0], t.bfloat16())),
        partial(tenfold.sum, x, 0, out=out),
        partial(sparse.multiply, entries, entries),
        refused(TypeError, tenfold.sum, np.array(["text"])),
        refused(MemoryError, tenfold.unique, np.broadcast_to(x[0, 0], 2**55)),
        *[partial(tenfold.sum, x)] * 90,
    ]
    assert len(calls) * REPEATS >= 10**6
    dtypes = map(np.dtype, (bool, "f4", "f8", "i4", "i8", "u8"))
    types = np.ndarray, np.float32, np.int64, torch.Tensor, tenfold.Stats, ValueError, TypeError
    watched = [x, ids, t, t_ids, out, swapped, entries, None, True, False, *dtypes, *types]
    assert max(growth(calls, watched, REPEATS)) < NOISE


def test_large_calls_reuse_their_memory():
    calls = workload(*operands(512, 520))
    chosen = [calls[name] for name in ("sum, transposed", "sum, of no axes", "unique ids", "mask")]
    heap, _, _ = growth(chosen, [None], 40)
    assert 16 * heap < 2**24  # the cache of freed blocks may hold other ones than before
