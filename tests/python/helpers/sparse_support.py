"""A dictionary reference for tenfold.sparse, and random operands."""

import contextlib
from collections import defaultdict

import numpy as np
from hypothesis import strategies as st

from support import DTYPES, INEXACT
from tenfold import _core
from tenfold.sparse import COO

STRATEGIES = {"automatic": 0, "merge": 1, "gallop": 2, "hash": 3}


@contextlib.contextmanager
def steered(strategy, grain=0):
    _core.steer_sparse(STRATEGIES[strategy], grain)
    try:
        yield
    finally:
        _core.steer_sparse(0, 0)


def last_strategy():
    """It also ends any steering."""
    return [*STRATEGIES, "lines"][_core.steer_sparse(0, 0)]


def positions(x):
    found = defaultdict(list)
    for position, index in enumerate(x.indices.T.tolist()):
        found[tuple(index)].append(position)
    return dict(found)


def widen(x):
    if x.dtype not in INEXACT:
        return x
    return x.astype(np.complex128 if x.dtype.kind == "c" else np.float64)


def summed(x):
    """Index to value: added in stored order, and rounded once."""
    wide, result = widen(x.values), {}
    for index, (first, *rest) in positions(x).items():
        total = wide[first : first + 1]
        for position in rest:
            total = total + wide[position : position + 1]
        result[index] = total.astype(x.values.dtype)[0]
    return result


def times(a, b, dtype):
    a, b = (widen(np.asarray(x).astype(dtype)) for x in np.broadcast_arrays(a, b))
    if dtype.kind != "c":
        return (a * b).astype(dtype)
    product = np.empty(a.shape, dtype)  # NumPy may fuse these
    product.real = a.real * b.real - a.imag * b.imag
    product.imag = a.real * b.imag + a.imag * b.real
    return product


def pairs(a, b):
    left, right = positions(a), positions(b)
    return [(i, j) for key in sorted(left.keys() & right) for i in left[key] for j in right[key]]


def assert_holds(got, expected, shape, dtype):
    """`got` is the coalesced form of the dictionary, down to the signs of zeros."""
    keys = sorted(expected)
    assert got.shape == shape
    assert [tuple(index) for index in got.indices.T.tolist()] == keys
    want = np.zeros((len(keys), *shape[len(got.indices) :]), dtype)
    for row, key in enumerate(keys):
        want[row] = expected[key]
    assert (got.values.dtype, got.values.shape) == (want.dtype, want.shape)
    assert repr(widen(got.values).tolist()) == repr(widen(want).tolist())


def relaid(x, rng):
    """The same array: as it is, column-major, reversed in memory, or unaligned."""
    layout = rng.integers(6)
    if layout == 0:
        return np.array(x, order="F")
    if layout == 1:
        return np.flip(np.flip(x).copy())
    if layout == 2:
        return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    return x


def random_values(rng, shape, dtype):
    """Sums of these are exact in float64, and most need rounding in a narrow float."""
    if dtype not in INEXACT:
        limit = 2 if dtype.kind == "b" else rng.choice([4, 2**63 - 1])
        return rng.integers(-limit + 2, limit, shape).astype(dtype)
    parts = rng.integers(-2000, 2000, (2, *shape)) / 128
    special = rng.random(parts.shape) < 0.1
    parts[special] = rng.choice([0.0, -0.0, np.nan, np.inf, -np.inf], special.sum())
    values = np.asarray(parts[0]).astype(dtype)
    if dtype.kind == "c":
        values.imag = parts[1]
    return values


@st.composite
def operand_pairs(draw, dtypes=DTYPES, scales=(1, 1, 1, 10**4, 2**58), broadcast=True):
    """Two COOs that draw their indices from one pool, or from two that share nothing."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rank, scale = draw(st.integers(0, 12)), rng.choice(scales)
    sizes = [int(size) for size in rng.integers(1, 4 if rank > 3 else 30, rank) * scale]
    pool = [[int(rng.integers(size)) for size in sizes] for _ in range(rng.choice([2, 30, 150]))]
    # Indices that differ in their last place alone.
    pool += [[*index[:-1], 0][:rank] for index in pool[:5]]
    pool = sorted(set(map(tuple, pool)))
    pools = [pool[::2], pool[1::2]] if rng.random() < 0.1 else [pool, pool]
    dense = rng.choice([0, 1, 2, 3], rng.choice([0, 0, 1, 2]), p=[0.05, 0.15, 0.4, 0.4]).tolist()
    dtype = draw(st.sampled_from(dtypes))

    def operand(pool):
        count = rng.choice([0, 1, 9, 40, 120], p=[0.05, 0.05, 0.2, 0.35, 0.35]) if pool else 0
        chosen = [pool[i] for i in rng.integers(max(len(pool), 1), size=count)]
        if rng.random() < 0.5:
            chosen = list(dict.fromkeys(chosen))
        if rng.random() < 0.5:
            chosen.sort()
        index_type = np.int32 if scale < 2**20 and rng.random() < 0.5 else np.int64
        indices = np.array(chosen, index_type).reshape(len(chosen), rank).T.copy()
        tail = [1 if broadcast and rng.random() < 0.3 else size for size in dense]
        values = random_values(rng, (len(chosen), *tail), dtype)
        return COO(relaid(indices, rng), relaid(values, rng), (*sizes, *tail))

    return operand(pools[0]), operand(pools[1])


def joint_shape(a, b):
    rank = len(a.indices)
    return a.shape[:rank] + np.broadcast_shapes(a.shape[rank:], b.shape[rank:])
