"""tenfold.sparse on the tensors of torch, SciPy and pydata."""

import itertools
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import sparse as pydata
import torch
from hypothesis import given, settings

from sparse_support import STRATEGIES, operand_pairs, steered
from support import dtypes
from tenfold import sparse

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

LEFT = np.array([[0, 2, 0], [3, 4, 0]], np.float32)
RIGHT = np.array([[5, 6, 0], [0, 7, 8]], np.float32)


def unchecked(indices, values, shape, **options):
    return torch.sparse_coo_tensor(indices, values, shape, check_invariants=False, **options)


def in_torch(x):
    return unchecked(torch.tensor(x.indices.copy()), torch.tensor(x.values.copy()), x.shape)


def assert_same(got, want):
    assert got.is_coalesced() and got.shape == want.shape
    assert torch.equal(got.indices(), want.indices())
    torch.testing.assert_close(got.values(), want.values(), rtol=0, atol=0, equal_nan=True)


@settings(max_examples=80)
@given(operand_pairs(dtypes("float32", "float64", "int64", "int8"), [1], broadcast=False))
def test_every_strategy_matches_torch(operands):
    a, b = map(in_torch, operands)
    left, right = a.coalesce(), b.coalesce()
    assert_same(sparse.coalesce(a), left)
    if a.sparse_dim() > 0:
        product = (left * right).coalesce()
        masked = left.to_dense().sparse_mask(right)
    else:  # torch broadcasts such an operand, even if it stores nothing
        kept = min(left._nnz(), right._nnz())
        values = left.values()[:kept] * right.values()[:kept]
        product, masked = unchecked(left.indices()[:, :kept], values, a.shape).coalesce(), None
    for strategy in STRATEGIES:
        with steered(strategy, 8):
            assert_same(sparse.multiply(a, b), product)
            assert_same(sparse.apply(torch.mul, a, b), product)
            if masked is not None:
                assert_same(sparse.mask(a, b), masked)


def test_values_promote_as_in_torch():
    kinds = [torch.bool, torch.uint8, torch.int64, torch.bfloat16, torch.float32, torch.complex64]
    for first, second in itertools.product(kinds, repeat=2):
        x, y = torch.tensor(LEFT).to(first), torch.tensor(RIGHT).to(second)
        for other, dense in [(y.to_sparse(), y), (y, y), (y[1, 1], y[1, 1]), (2, 2), (0.5, 0.5)]:
            if first == torch.bfloat16 and second.is_complex and np.ndim(dense) == 0:
                continue  # torch makes that a complex type of 32 bits, which tenfold refuses
            got = sparse.multiply(x.to_sparse(), other).to_dense()
            torch.testing.assert_close(got, x * dense, rtol=0, atol=0)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_false_mark_of_being_coalesced_changes_nothing(strategy):
    rng = np.random.default_rng(2)
    indices, values = rng.integers(0, 30, (2, 2000)), rng.integers(-9, 9, 2000)
    honest = unchecked(indices, values, (30, 30)).coalesce()
    liar = unchecked(indices, values, (30, 30), is_coalesced=True)
    with steered(strategy, 64):
        assert_same(sparse.multiply(liar, liar), honest * honest)
        assert_same(sparse.coalesce(liar), honest)
        with pytest.raises(ValueError, match=r"\[0, 3\), got 7"):
            sparse.mask(torch.ones(3), unchecked([[0, 7]], [1, 1], (3,), is_coalesced=True))


def test_a_gradient_is_not_dropped():
    plain = torch.tensor(LEFT).to_sparse()
    recording, dense = plain.clone().requires_grad_(), torch.ones(2, 3, requires_grad=True)
    for call in (
        lambda: sparse.multiply(plain, recording),
        lambda: sparse.multiply(dense, plain),
        lambda: sparse.mask(recording, plain),
        lambda: sparse.apply(torch.add, recording, plain),
        lambda: sparse.coalesce(recording),
    ):
        with pytest.raises(RuntimeError, match="recording a gradient"):
            call()
        with torch.no_grad():
            assert not call().requires_grad
    assert_same(sparse.mask(plain, recording), plain)
    assert sparse.hash_indices(recording).tolist() == [1, 3, 4]
    assert sparse.intersect(recording, plain)[0].tolist() == [0, 1, 2]


KINDS = [
    scipy.sparse.coo_array,
    scipy.sparse.coo_matrix,
    scipy.sparse.csr_array,
    scipy.sparse.csc_matrix,
    scipy.sparse.lil_array,
    pydata.COO.from_numpy,
    lambda x: torch.tensor(x).to_sparse(),
    lambda x: torch.tensor(x).to_sparse_csr(),
    lambda x: torch.tensor(x).to_sparse_csc(),
    lambda x: sparse.COO(np.stack(x.nonzero()), x[x != 0], x.shape),
    lambda x: sparse.COO(torch.tensor(x).nonzero().T, torch.tensor(x[x != 0]), x.shape),
]


def densified(x):
    if isinstance(x, pydata.COO):
        dense = np.zeros(x.shape, x.dtype)  # todense() takes seconds to compile
        dense[tuple(x.coords)] = x.data
        return dense
    return np.asarray(x.toarray() if scipy.sparse.issparse(x) else x.to_dense())


@pytest.mark.parametrize("first", KINDS)
def test_the_result_is_of_the_first_sparse_operands_kind(first):
    a = first(LEFT)
    for b in [RIGHT, *(second(RIGHT) for second in KINDS)]:
        product = sparse.multiply(a, b)
        assert type(product) is type(a)
        assert np.array_equal(densified(product), LEFT * RIGHT)
    masked = sparse.mask(RIGHT, a)
    assert type(masked) is type(a)
    assert np.array_equal(densified(masked), RIGHT * (LEFT != 0))


@pytest.mark.parametrize("kind", KINDS[:6])
def test_explicit_zeros_are_kept(kind):
    assert sparse.mask(np.zeros((2, 3)), kind(LEFT)).nnz == 3


def test_scipy_is_read_in_place():
    ids = np.arange(200_000, dtype=np.int32)
    a = scipy.sparse.coo_array((np.ones(len(ids)), (ids, ids)))
    b = scipy.sparse.coo_array(([2.0], ([5], [5])), shape=a.shape)
    tracemalloc.start()
    try:
        assert sparse.multiply(a, b).data.tolist() == [2]
        assert tracemalloc.get_traced_memory()[1] < ids.nbytes // 4
    finally:
        tracemalloc.stop()


def test_scipy_vectors():
    for kind in (scipy.sparse.coo_array, scipy.sparse.csr_array):
        assert sparse.multiply(kind(LEFT[1]), kind(RIGHT[1])).toarray().tolist() == [0, 28, 0]


def test_what_cannot_be_read_is_refused():
    with pytest.raises(TypeError, match=r"COO, CSR or CSC tensor, got torch\.sparse_bsr"):
        sparse.coalesce(torch.tensor(LEFT).to_sparse_bsr((1, 1)))
    with pytest.raises(ValueError, match="one matrix, got a batch"):
        sparse.coalesce(torch.ones(2, 2, 2).to_sparse_csr())
    with pytest.raises(ValueError, match="fill value of 0, got 2"):
        sparse.coalesce(pydata.COO.from_numpy(LEFT, fill_value=2))


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "bsr", "dok", "lil", "dia"])
def test_stored_zeros_are_a_pattern_in_every_form(form):
    pattern = scipy.sparse.coo_array(([0.0, 1.0, 0.0], ([0, 1, 2], [0, 1, 2]))).asformat(form)
    x = np.arange(1.0, 10).reshape(3, 3)
    assert np.array_equal(sparse.mask(x, pattern).toarray(), np.diag([1, 5, 9]))


@pytest.mark.parametrize("shape", [(3, 5), (5, 3), (4, 4), (1, 9)])
def test_diagonals_end_at_the_edges_of_the_matrix(shape):
    for width in (2, 4, 7):
        data, offsets = np.ones((5, width)), [2, -1, 0, -7, 20]
        stored = scipy.sparse.dia_array((data, offsets), shape).toarray()
        zeros = scipy.sparse.dia_array((0 * data, offsets), shape)
        assert np.array_equal(sparse.mask(np.ones(shape), zeros).toarray(), stored)
        assert sorted(sparse.hash_indices(zeros)) == np.flatnonzero(stored).tolist()
