"""unique and get_unique_indices against NumPy, under each strategy in turn."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tenfold
from support import (
    BOOL,
    COMPLEX,
    DTYPES,
    FLOATS,
    INEXACT,
    INTEGERS,
    NARROW_FLOATS,
    assert_same_bits,
    every_pattern,
    finfo,
    layouts,
    threads,
)
from tenfold import _core

STRATEGIES = ["automatic", "table", "hash", "sort"]  # in the order of their numbers
ID_TYPES = [np.dtype(np.int32), np.dtype(np.int64)]

each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)
# NumPy warns at a signalling NaN.
pytestmark = pytest.mark.filterwarnings("ignore:invalid value encountered")


@contextlib.contextmanager
def forced(strategy, grain=0, thread_count=3):
    """A small grain gives small inputs the threads and buckets of large ones."""
    _core.steer_unique(STRATEGIES.index(strategy), grain)
    try:
        with threads(thread_count):
            yield
    finally:
        _core.steer_unique(0, 0)


def strategy_of(call, strategy="automatic"):
    with forced(strategy):
        call()
    return STRATEGIES[_core.steer_unique(0, 0)]


def by_numpy(x, axis=None, equal_nan=True, order="sorted"):
    """Values, index, inverse and counts. NumPy finds the groups, and x gives their first bits."""
    plain = x.astype(np.float32) if x.dtype in NARROW_FLOATS else x
    if x.dtype in COMPLEX and equal_nan and (axis is None or x.ndim == 1):
        plain = np.where(np.isnan(x), complex(np.nan, np.nan), x)  # or NumPy picks the least
    _, index, inverse, counts = np.unique(plain, True, True, True, axis, equal_nan=equal_nan)
    if order == "first":
        seen = np.argsort(index)
        index, inverse, counts = index[seen], np.argsort(seen)[inverse], counts[seen]
    return np.take(x, index, axis), index, inverse, counts


def check_unique(x, flags=(True, True, True), case="", **options):
    values, *extras = by_numpy(x, **options)
    want = [values, *(extra for extra, flag in zip(extras, flags, strict=True) if flag)]
    got = tenfold.unique(x, *flags, **options)
    for mine, theirs in zip(got if any(flags) else [got], want, strict=True):
        assert_same_bits(mine, theirs, f"{case} {x.dtype} {options}")


def check_indices(ids, max_indices, flags=(True, True), case=""):
    values, counts = np.unique(ids, return_counts=True)
    padding = (0, len(ids) - len(values))
    want = (
        np.pad(values, padding).astype(ids.dtype.newbyteorder("=")),
        np.int32([len(values)]),
        np.pad(counts, padding).astype(np.int32) if flags[0] else None,
        np.argsort(ids, kind="stable").astype(np.int32) if flags[1] else None,
    )
    got = tenfold.get_unique_indices(ids, max_indices, *flags)
    for mine, theirs in zip(got, want, strict=True):
        if theirs is None:
            assert mine is None
        else:
            assert_same_bits(mine, theirs, case)


def random_bits(rng, dtype, size):
    if dtype == BOOL:
        return rng.random(size) < 0.5
    return rng.integers(0, 256, size * dtype.itemsize, np.uint8).view(dtype)


def extremes(dtype):
    if dtype == BOOL:
        return np.array([False, True])
    if dtype in INTEGERS:
        least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([least, least + 1, 0, 1, greatest - 1, greatest], dtype)
    top, tiny = float(finfo(dtype).max), float(finfo(dtype).smallest_subnormal)
    reals = np.array([0, tiny, 1, top, np.inf, np.nan])
    reals = np.concatenate([reals, -reals])
    if dtype in FLOATS:
        return reals.astype(dtype)
    pairs = np.stack(np.meshgrid(reals, reals), -1).astype(finfo(dtype).dtype)
    return pairs.view(dtype).ravel()


def near(rng, dtype, size):
    """Neighbouring bit patterns, so that even a wide type fits a table."""
    if dtype == BOOL or dtype in COMPLEX:
        return rng.integers(0, 2, size).astype(dtype)
    unsigned = np.dtype(f"u{dtype.itemsize}")
    return (random_bits(rng, unsigned, 1) + rng.integers(0, 99, size, unsigned)).view(dtype)


def mixed(rng, first, second, share):
    return np.where(rng.random(len(second)) < share, first, second).astype(second.dtype)


# Each takes a generator, a dtype and a size.
PATTERNS = {
    "all equal": lambda r, t, n: np.repeat(random_bits(r, t, 1), n),
    "sorted": lambda r, t, n: np.arange(n).astype(t),
    "reversed": lambda r, t, n: np.arange(n)[::-1].astype(t),
    "all distinct": lambda r, t, n: r.permutation(n).astype(t),
    "negative": lambda r, t, n: r.integers(-40, 9, n).astype(t),
    "extremes": lambda r, t, n: r.choice(extremes(t), n),
    "any bits": random_bits,
    "few of any bits": lambda r, t, n: r.choice(random_bits(r, t, 1 + n // 7), n),
    "near": near,
    "near, and extremes": lambda r, t, n: mixed(r, r.choice(extremes(t), n), near(r, t, n), 0.02),
    "near, and two outliers": lambda r, t, n: mixed(
        r, r.choice(random_bits(r, t, 2), n), near(r, t, n), 0.3
    ),
    "padded": lambda r, t, n: mixed(
        r,
        r.choice([extremes(t)[0], extremes(t)[-1]], n),
        r.integers(1, 2 ** r.integers(1, 60), n).astype(t),
        0.3,
    ),
    "one hot": lambda r, t, n: mixed(r, random_bits(r, t, 1), random_bits(r, t, n), 0.8),
    "zeros and NaNs": lambda r, t, n: r.choice([0.0, -0.0, np.nan, -np.nan], n).astype(t),
    "multiples": lambda r, t, n: (r.integers(-50, 50, n) << (8 * min(t.itemsize, 8) - 7)).astype(t),
    "every scale": lambda r, t, n: (r.integers(0, 2**63, n) >> r.integers(0, 63, n)).astype(t),
}


def make(pattern, dtype, size, seed=0):
    with np.errstate(all="ignore"):
        return PATTERNS[pattern](np.random.default_rng(seed), dtype, size)


def arrays(dtypes):
    sizes = st.sampled_from([0, 1, 2]) | st.integers(3, 60) | st.integers(61, 3000)
    patterns = st.sampled_from(list(PATTERNS))
    return st.builds(make, patterns, st.sampled_from(dtypes), sizes, st.integers(0, 999))


grains = st.sampled_from([0, 1, 16, 200])
thread_counts = st.sampled_from([1, 2, 7])
orders = st.sampled_from(["sorted", "first"])
steps = st.sampled_from([1, 1, -1, 3])


def flag_tuples(count):
    return st.tuples(*[st.booleans()] * count)


@each_strategy
@given(arrays(DTYPES), steps, flag_tuples(3), st.booleans(), orders, grains, thread_counts)
def test_unique_matches_numpy(strategy, x, step, flags, equal_nan, order, grain, thread_count):
    with forced(strategy, grain, thread_count):
        check_unique(x[::step], flags, equal_nan=equal_nan, order=order)


@each_strategy
@given(arrays(ID_TYPES), steps, st.integers(-1, 2**70), flag_tuples(2), grains, thread_counts)
def test_indices_match_numpy_whatever_the_hint(
    strategy, ids, step, max_indices, flags, grain, thread_count
):
    with forced(strategy, grain, thread_count):
        check_indices(ids[::step], max_indices, flags)


@each_strategy
@given(arrays(DTYPES), st.lists(st.integers(0, 4), min_size=1, max_size=2), grains, st.data())
def test_slices_match_numpy(strategy, pool, slice_shape, grain, data):
    rng = np.random.default_rng(len(pool))
    count, width = min(len(pool), 400), int(np.prod(slice_shape))
    # Copies of a few slices, some changed in one place, so that ties reach every column.
    x = np.resize(pool, (1 + count // 9, width))[rng.integers(0, 1 + count // 9, count)]
    x[rng.random(x.shape) < 0.05] = pool[-1] if count else 0
    axis = data.draw(st.integers(-len(slice_shape) - 1, len(slice_shape)))
    x = np.moveaxis(x.reshape(count, *slice_shape), 0, axis)
    with forced(strategy, grain):
        check_unique(x.copy(), axis=axis, order=data.draw(orders), equal_nan=count % 2)


@each_strategy
@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_pattern_in_every_dtype(strategy, pattern):
    with forced(strategy, grain=64):
        for size in (0, 1, 900):
            for dtype in DTYPES:
                check_unique(make(pattern, dtype, size))
            for dtype in INEXACT:
                check_unique(make(pattern, dtype, size), equal_nan=False)
            for dtype in ID_TYPES:
                check_indices(make(pattern, dtype, size), max_indices=5)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_large_inputs(pattern):
    with threads(3):
        check_unique(make(pattern, np.dtype(np.int64), 200_003))
        check_unique(make(pattern, np.dtype(np.float32), 100_003), order="first")
        for dtype in ID_TYPES:
            check_indices(make(pattern, dtype, 150_001), max_indices=1000)


@each_strategy
@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
def test_every_narrow_float(strategy, dtype):
    x = np.random.default_rng(1).permutation(np.tile(every_pattern(dtype), 2))
    with forced(strategy):
        check_unique(x)


@each_strategy
def test_any_layout(strategy):
    x = np.random.default_rng(2).integers(-1, 1, (6, 2, 3)).astype(np.int32)
    with forced(strategy, grain=2):
        for axis in (None, 0, 1, 2):
            want = by_numpy(x, axis)
            for name, view in layouts(x):
                for pair in zip(tenfold.unique(view, True, True, True, axis), want, strict=True):
                    assert_same_bits(*pair, name)
        for name, view in layouts(x.ravel()):
            check_indices(view, 2, case=name)
        check_unique(np.broadcast_to(x[0], (5, 2, 3)), axis=0)


def test_rows_that_tie_for_long():
    rng = np.random.default_rng(3)
    check_unique(rng.permutation(np.tile(np.eye(300, dtype=np.int64), (2, 1))), axis=0)
    with threads(3):
        check_unique(rng.integers(0, 2, (80_000, 3)) * (2**63 - 1) - (0, 1, 0), axis=0)


@each_strategy
def test_outliers_around_keys_that_span_nearly_everything(strategy):
    x = np.uint64([0, 1, 1 + 2**62, 1 + 2**63, 1 + 3 * 2**62, 2**64 - 1])
    with forced(strategy, grain=16):
        check_unique(np.random.default_rng(5).choice(x, 300))


def test_any_nonzero_byte_is_true():
    x = np.uint8([2, 0, 1, 255]).view(bool)
    assert tenfold.unique(x, return_counts=True)[1].tolist() == [1, 3]


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
@pytest.mark.parametrize("dtype", [BOOL, *INTEGERS, *FLOATS], ids=str)
def test_a_forced_strategy_is_the_one_that_runs(strategy, dtype):
    x = make("near", dtype, 500)
    assert strategy_of(lambda: tenfold.unique(x), strategy) == strategy


def test_the_choice_follows_range_and_cardinality():
    rng = np.random.default_rng(4)
    size = 300_000
    wide = rng.integers(0, 2**62, size)
    small = rng.integers(0, 500, size)

    def choice(x):
        check_unique(x)
        return strategy_of(lambda: tenfold.unique(x))

    assert choice(small - 10**15) == choice(small << 40) == "table"
    assert choice(mixed(rng, rng.choice([-(2**63), 2**63 - 1], size), small, 0.1)) == "table"
    assert choice(wide[small]) == "hash"
    assert choice(wide) == "sort"
    assert choice(mixed(rng, 7, wide, 0.9)) == "hash"
    # The hash tables do well at first, and give up only near the end.
    assert choice(np.where(np.arange(size) % (size // 3) < size // 9, 7, wide)) == "sort"
