"""tenfold.sparse against a dictionary, under each strategy."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tenfold
from sparse_support import (
    STRATEGIES,
    assert_holds,
    joint_shape,
    last_strategy,
    operand_pairs,
    pairs,
    random_values,
    relaid,
    steered,
    summed,
    times,
    widen,
)
from support import BFLOAT16, DTYPES, FLOAT8, FLOAT16, FLOAT32, INEXACT, SIGNED, assert_same_bits
from tenfold import sparse
from tenfold.sparse import COO

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(autouse=True, scope="module")
def three_threads():
    before = tenfold.get_num_threads()
    tenfold.set_num_threads(3)
    yield
    tenfold.set_num_threads(before)


def vector(indices, values=None, size=10**6):
    values = np.ones(len(indices), np.float32) if values is None else values
    return COO(np.asarray(indices)[None], values, (size, *np.shape(values)[1:]))


@settings(max_examples=300)
@given(operand_pairs(), st.sampled_from([0, 1, 8]), st.booleans(), st.booleans())
def test_every_strategy_matches_a_dictionary(operands, grain, hash_a, hash_b):
    a, b = operands
    left, right, shape, dtype = summed(a), summed(b), joint_shape(a, b), a.values.dtype
    product = {key: times(left[key], right[key], dtype) for key in left.keys() & right}
    masked = {key: left.get(key, 0) for key in right}
    matches = pairs(a, b)
    fits = math.prod(a.shape[: len(a.indices)]) <= 2**63
    hashes = {
        "a_hash": sparse.hash_indices(a) if hash_a and fits else None,
        "b_hash": np.repeat(sparse.hash_indices(b), 2)[::2] if hash_b and fits else None,
    }
    assert_holds(sparse.coalesce(a), left, a.shape, dtype)
    for strategy in STRATEGIES:
        with steered(strategy, grain):
            assert_holds(sparse.multiply(a, b, **hashes), product, shape, dtype)
            assert_holds(sparse.mask(a, b, **hashes), masked, shape, dtype)
            found = sparse.intersect(a, b, **hashes)
            assert list(zip(*(part.tolist() for part in found), strict=True)) == matches
            assert strategy in ("automatic", last_strategy())


@settings(max_examples=100)
@given(operand_pairs(dtypes=SIGNED), st.sampled_from(list(STRATEGIES)))
def test_apply_sums_before_or_after(operands, strategy):
    a, b = operands
    left, right, shape, dtype = summed(a), summed(b), joint_shape(a, b), a.values.dtype
    after = {}
    for i, j in pairs(a, b):
        key = tuple(a.indices[:, i].tolist())
        after[key] = after.get(key, 0) + (a.values[i] - b.values[j])
    before = {key: left[key] - right[key] for key in after}
    with steered(strategy, 8):
        assert_holds(sparse.apply(np.subtract, a, b), before, shape, dtype)
        assert_holds(sparse.apply(np.subtract, a, b, distributive=True), after, shape, dtype)


@settings(max_examples=150)
@given(operand_pairs(scales=[1]), st.integers(0, 2**32))
def test_a_dense_operand_is_broadcast(operands, seed):
    a, rng = operands[0], np.random.default_rng(seed)
    dtype, entries = a.values.dtype, summed(a)
    sizes = [size if rng.random() < 0.6 else 1 for size in a.shape[rng.integers(3) :]]
    dense = np.asarray(relaid(random_values(rng, sizes, dtype), rng))
    whole = np.broadcast_to(dense, a.shape)
    product = {key: times(value, whole[key], dtype) for key, value in entries.items()}
    assert_holds(sparse.multiply(a, dense), product, a.shape, dtype)
    assert_holds(sparse.multiply(dense, a, b_hash=sparse.hash_indices(a)), product, a.shape, dtype)
    assert_holds(sparse.mask(dense, a), {key: whole[key] for key in entries}, a.shape, dtype)


@settings(max_examples=100)
@given(operand_pairs(scales=[1, 1000, 2**20]))
def test_hashes_are_row_major_offsets(operands):
    a = operands[0]
    sizes = a.shape[: len(a.indices)]
    if math.prod(sizes) > 2**63:
        with pytest.raises(ValueError, match=r"at most 2\^63 cells"):
            sparse.hash_indices(a)
        return
    weights = [math.prod(sizes[dim + 1 :]) for dim in range(len(sizes))]
    offsets = [sum(map(int.__mul__, index, weights)) for index in a.indices.T.tolist()]
    assert sparse.hash_indices(a).tolist() == offsets


def test_dtypes_promote_as_in_numpy():
    rng = np.random.default_rng(0)
    for first, second in itertools.product(DTYPES, repeat=2):
        x, y = random_values(rng, (9,), first), random_values(rng, (9,), second)
        got = sparse.multiply(vector(range(9), x), vector(range(9), y))
        dtype = got.values.dtype
        if not {first, second} & {BFLOAT16, *FLOAT8}:
            assert dtype == np.result_type(first, second)
        assert dtype in INEXACT or not {first, second} & set(INEXACT)
        assert_holds(got, {(i,): times(x[i], y[i], dtype) for i in range(9)}, (10**6,), dtype)
    halves = (vector([0], np.ones(1, dtype)) for dtype in (FLOAT16, BFLOAT16))
    assert sparse.multiply(*halves).values.dtype == FLOAT32
    assert sparse.multiply(vector([0]), 2.5).values.dtype == FLOAT32


def test_duplicates_are_added_in_stored_order_and_rounded_once():
    assert sparse.coalesce(vector([0] * 2500, np.ones(2500, FLOAT16))).values == [2500]
    values = np.array([1e30, 7, 1, -1e30, 3], np.float32)
    assert sparse.coalesce(vector([5, 9, 5, 5, 5], values)).values.tolist() == [3, 7]


@pytest.mark.parametrize("width", [511, 513, 1100])
def test_rows_longer_than_a_tile(width):
    rng = np.random.default_rng(width)
    a = vector([3, 1, 3, 2], random_values(rng, (4, width), FLOAT32))
    b = vector([1, 3], random_values(rng, (2, width), FLOAT32))
    product = {key: times(summed(a)[key], value, FLOAT32) for key, value in summed(b).items()}
    assert_holds(sparse.multiply(a, b), product, a.shape, FLOAT32)


@pytest.mark.parametrize(
    ("counts", "is_sorted", "strategy"),
    [
        ((90_000, 70_000), (True, True), "merge"),
        ((200_000, 900), (True, True), "gallop"),
        ((900, 200_000), (False, True), "gallop"),
        ((90_000, 70_000), (False, False), "hash"),
        ((900, 200_000), (True, False), "hash"),
    ],
)
def test_order_and_size_choose_the_strategy(counts, is_sorted, strategy):
    rng = np.random.default_rng(1)
    ids = [rng.integers(0, 10**6, count) for count in counts]
    ids = [np.sort(x) if sort else x for x, sort in zip(ids, is_sorted, strict=True)]
    product = sparse.multiply(*map(vector, ids))
    assert last_strategy() == strategy
    expected = np.bincount(ids[0], minlength=10**6) * np.bincount(ids[1], minlength=10**6)
    assert np.array_equal(product.indices[0], np.flatnonzero(expected))
    assert np.array_equal(product.to_dense(), expected)


@pytest.mark.parametrize("place", [1, 255, 256, 257, 333, 334, 335, 999])
@pytest.mark.parametrize("step", [1, 2])
def test_one_entry_out_of_order_is_noticed(place, step):
    ids = np.arange(1, 1001)
    ids[place] -= step
    with steered("merge", 100):
        assert np.array_equal(sparse.coalesce(vector(ids)).indices[0], np.unique(ids))


@pytest.mark.parametrize("shape", [(2**59, 2), (2**62, 2), (2**59, 2**59), (2**63 - 1,) * 3])
def test_huge_shapes(shape):
    corners = [[size - 1, 0] for size in shape]
    product = sparse.multiply(COO(corners, [3, 1], shape), COO(corners, [4, 0], shape))
    assert product.indices.tolist() == [[0, size - 1] for size in shape]
    assert product.values.tolist() == [0, 12]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_million_duplicates_on_both_sides(strategy):
    a = vector(np.full(10**6, 7))
    with steered(strategy):
        assert sparse.multiply(a, a).values.tolist() == [np.float32(1e12)]
        with pytest.raises(MemoryError, match=r"1000000000000 pairs .* \d+ bytes of memory"):
            sparse.intersect(a, a)
        with pytest.raises(MemoryError, match="1000000000000 pairs"):
            sparse.apply(np.multiply, a, a, distributive=True)


def ones(shape, rank):
    return COO(np.zeros((rank, 1), int), np.ones((1, *shape[rank:])), shape)


@pytest.mark.parametrize("function", [sparse.multiply, sparse.mask, sparse.intersect])
@pytest.mark.parametrize(
    ("other", "message"),
    [
        (ones((4, 5), 2), "expected rank 3, .* got 2"),
        (ones((4, 5, 6), 1), "expected 2 sparse dimensions, .* got 1"),
        (ones((4, 7, 6), 2), r"expected sparse shape \(4, 5\), .* got \(4, 7\)"),
        (ones((4, 5, 2), 2), r"broadcasts with \(6,\), .* got \(2,\)"),
    ],
)
def test_mismatched_operands_are_refused(function, other, message):
    with pytest.raises(ValueError, match=message):
        function(ones((4, 5, 6), 2), other)


@pytest.mark.parametrize("size", [50, 2**40, 2**62])
@pytest.mark.parametrize("position", [0, 300, 602])
def test_an_index_out_of_range_is_named(size, position):
    for wrong in (-1, size, -(2**63), 2**63 - 1):
        a = COO(np.zeros((2, 603), int), np.ones(603), (9, size))
        a.indices[1, position] = wrong
        message = rf"indices\[1, {position}\]: expected an index in \[0, {size}\), got {wrong}$"
        with pytest.raises(ValueError, match=message):
            COO(a.indices, a.values, a.shape)
        with pytest.raises(ValueError, match="b." + message):
            sparse.multiply(ones(a.shape, 2), a)


@pytest.mark.parametrize(
    ("hashes", "error", "message"),
    [
        ([1, 2], ValueError, r"b_hash: expected shape \(3,\), .* got \(2,\)"),
        (np.int32([1, 2, 3]), TypeError, "b_hash: expected dtype int64, got int32"),
        ([1, 2, -5], ValueError, r"b_hash\[2\]: expected 3, .* got -5"),
        ([1, 10, 3], ValueError, r"b_hash\[1\]: expected 2, .* got 10"),
        ([3, 2, 1], ValueError, r"b_hash\[2\]: expected 3, .* got 1"),
    ],
)
def test_wrong_hashes_are_refused(hashes, error, message):
    a = vector([1, 2, 3], size=10)
    with pytest.raises(error, match=message):
        sparse.multiply(a, a, b_hash=hashes)


A = ones((4, 5), 2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: COO([[0.5]], [1], (2,)), TypeError, "int32 or int64, got float64"),
        (lambda: COO([0], [1], (2,)), ValueError, r"\(sparse_dim, nnz\), got \(1,\)"),
        (lambda: COO([[0], [0]], [1], (2,)), ValueError, "at most 1 rows .* got 2"),
        (lambda: COO([[0]], [1, 2], (2,)), ValueError, r"values: .* \(1,\), .* got \(2,\)"),
        (lambda: COO([[0]], [1], (-2,)), ValueError, r"got shape \(-2,\)"),
        (lambda: COO([[0]], [1], (0,)), ValueError, r"\[0, 0\), got 0"),
        (lambda: COO([[0]], [1], (2**63,)), ValueError, "shape"),
        (lambda: COO([[0]], ["one"], (2,)), TypeError, "COO"),
        (lambda: sparse.multiply(A, np.ones(4)), ValueError, r"to \(4, 5\), got \(4,\)"),
        (lambda: sparse.multiply(A, np.ones((1, 4, 5))), ValueError, r"got \(1, 4, 5\)"),
        (lambda: sparse.multiply(A, 1, b_hash=[0]), ValueError, "b_hash: .* dense"),
        (lambda: sparse.multiply([1], [1]), TypeError, "b: expected a sparse"),
        (lambda: sparse.mask(A, np.ones((4, 5))), TypeError, "pattern: expected a sparse"),
        (lambda: sparse.apply(np.dot, A, A), ValueError, r"op: .* \(1,\), got \(\)"),
        (lambda: sparse.apply("add", A, A), TypeError, "op: expected a function"),
    ],
)
def test_bad_arguments_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_to_dense():
    x = COO([[1, 0, 1]], [[1, 2], [3, 4], [5, 6]], (3, 2))
    assert x.to_dense().tolist() == [[3, 4], [6, 8], [0, 0]]
    assert COO([[], []], [], (1, 2)).to_dense().tolist() == [[0, 0]]
    assert COO(np.zeros((0, 2), int), [1, 2], ()).to_dense() == 3


@pytest.mark.parametrize(
    ("duplicates", "total"),
    [
        ([1e308, 1e308, -1e308], 1e308),
        ([1e308, 1e308, -1e308, -1e308, 5e-324], 5e-324),
        ([-1e308] * 50 + [1e308] * 49, None),
        ([1e308, 1e308, -np.inf], -np.inf),
        ([1e308, 1e308], np.inf),
    ],
)
def test_duplicates_do_not_overflow_on_the_way(duplicates, total):
    total = sum(each / 2**64 for each in duplicates) * 2**64 if total is None else total
    indices = [[0] * len(duplicates)]
    real = sparse.COO(indices, duplicates, (1,))
    assert sparse.coalesce(real).values == sparse.multiply(real, np.ones(1)).values == total
    parts = sparse.COO(indices, [complex(1, each) for each in duplicates], (1,))
    assert sparse.coalesce(parts).values == complex(len(duplicates), total)


def test_a_complex_product_does_not_overflow_on_the_way():
    z = complex(1.05, 0.4375) * 2.0**512
    square = sparse.multiply(sparse.COO([[0]], [z], (1,)), np.array([z])).values[0]
    assert square == (z / 2) * (z / 2) * 4


def test_more_entries_than_any_call_could_take_are_refused_at_once():
    for indices, shape in (
        (np.empty((0, 2**50), int), (0,)),
        (np.broadcast_to(0, (1, 2**50)), (5, 0)),
    ):
        with pytest.raises(MemoryError, match="entries are too many"):
            sparse.COO(indices, np.empty((2**50, 0)), shape)


@pytest.mark.parametrize("width", [2, 8, 100, 700])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64", "int8", "bool"])
def test_rows_under_a_few_ids_are_added_in_stored_order(dtype, width):
    rng = np.random.default_rng(width)
    ids = rng.zipf(1.5, 600) % 50
    values = (9 * rng.standard_normal((len(ids), width))).astype(dtype)
    distinct = np.unique(ids)
    totals = [np.cumsum(widen(values[ids == each]), 0)[-1] for each in distinct]
    for grain in (0, 1, 300):
        with steered("automatic", grain):
            got = sparse.coalesce(COO(ids[None], values, (50, width)))
        assert np.array_equal(got.indices[0], distinct)
        assert_same_bits(got.values, np.stack(totals).astype(dtype))


def test_rows_of_float64_do_not_overflow_on_the_way():
    values = np.outer([1, 1, -1, -1, 0.5], np.full(9, 1.5e308))
    assert sparse.coalesce(COO([[0] * 5], values, (1, 9))).values.tolist() == [[0.75e308] * 9]
