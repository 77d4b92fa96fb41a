"""CSR and CSC operands give what the same entries give as COO."""

import itertools

import numpy as np
import pytest
import scipy.sparse
import torch

from sparse_support import last_strategy, steered
from support import assert_same_bits
from tenfold import sparse

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KINDS = {"csr": scipy.sparse.csr_array, "csc": scipy.sparse.csc_array}
FORMS = pytest.mark.parametrize("form", KINDS)


def matrix(form, shape, count, seed, *, is_coalesced=True, index=np.int32, dtype=np.float32):
    """A few lines have most of the entries, and many have none."""
    rng = np.random.default_rng(seed)
    lines, width = shape if form == "csr" else shape[::-1]
    owners = (lines * rng.random(count) ** 4).astype(np.int64)
    cells = np.stack([owners, rng.integers(0, min(width, 2**20), count)])
    cells = np.unique(cells, axis=1) if is_coalesced else cells[:, owners.argsort(kind="stable")]
    made = KINDS[form](shape, dtype=dtype)
    made.data = (9 * rng.standard_normal(cells.shape[1])).astype(dtype)
    made.indices = cells[1].astype(index)
    made.indptr = np.searchsorted(cells[0], np.arange(lines + 1)).astype(index)
    return made


def as_coo(x):
    if not scipy.sparse.issparse(x):
        return x
    lines = np.repeat(np.arange(len(x.indptr) - 1), np.diff(x.indptr))
    rows = [lines, x.indices] if x.format == "csr" else [x.indices, lines]
    return sparse.COO(np.stack(rows), x.data, x.shape)


def assert_like_coo(function, *operands, **options):
    got = function(*operands, **options)
    strategy = last_strategy()
    want = function(*map(as_coo, operands), **options)
    first = next(filter(scipy.sparse.issparse, operands))
    assert type(got) is type(first)
    got.check_format()
    found = as_coo(got)
    order = np.lexsort(want.indices[:: 1 if first.format == "csc" else -1])
    assert np.array_equal(found.indices, want.indices[:, order])
    assert_same_bits(found.values, want.values[order])
    return strategy


@FORMS
@pytest.mark.parametrize("grain", [0, 1, 40])
@pytest.mark.parametrize(
    ("shape", "count"),
    [((1, 1), 1), ((7, 9), 0), ((2, 2), 3), ((300, 200), 9000), ((3, 9000), 20000)],
)
def test_coalesced_operands_are_joined_by_lines(form, grain, shape, count):
    a = matrix(form, shape, count, 1)
    rng = np.random.default_rng(0)
    others = [
        matrix(form, shape, count, 2, index=np.int64, dtype=np.float64),
        matrix(form, shape, count // 50, 3, dtype=np.int8),
        matrix(form, shape, count, 1) * 3,
        a,
        *(rng.random(each) for each in [shape, (shape[0], 1), shape[1:], ()]),
        rng.random(shape[::-1]).T[::-1],
    ]
    for b, function in itertools.product(others, [sparse.multiply, sparse.mask]):
        with steered("automatic", grain):
            assert assert_like_coo(function, b, a) == "lines"
    for b in others:
        with steered("automatic", grain):
            assert_like_coo(lambda a, b: sparse.apply(np.subtract, a, b), a, b)


@pytest.mark.parametrize(("first", "second"), list(itertools.product(KINDS, repeat=2)))
@pytest.mark.parametrize("is_coalesced", [True, False])
def test_any_order_and_any_mix_of_forms(first, second, is_coalesced):
    a = matrix(first, (40, 50), 900, 1, is_coalesced=is_coalesced)
    b = matrix(second, (40, 50), 700, 2)
    assert_like_coo(sparse.coalesce, a)
    hashes = sparse.hash_indices(a)
    assert np.array_equal(hashes, sparse.hash_indices(as_coo(a)))
    assert_like_coo(sparse.multiply, a, b, a_hash=hashes)
    for x, y in [(a, b), (b, a), (a, a)]:
        assert_like_coo(sparse.multiply, x, y)
        assert_like_coo(sparse.mask, x, y)
        assert_like_coo(lambda x, y: sparse.apply(np.multiply, x, y, distributive=True), x, y)
        assert np.array_equal(sparse.intersect(x, y), sparse.intersect(as_coo(x), as_coo(y)))


@FORMS
def test_more_than_2_to_the_63_cells(form):
    shape = (16, 2**62) if form == "csr" else (2**62, 16)
    a = matrix(form, shape, 500, 1, index=np.int64)
    assert_like_coo(sparse.multiply, a, a)


@FORMS
@pytest.mark.parametrize(
    ("part", "position", "number", "message"),
    [
        ("indptr", 0, 1, r"b\.offsets\[0\]: .* rise from 0 to \d+, got 1"),
        ("indptr", 5, 10**6, r"b\.offsets\[5\]"),
        ("indptr", 5, -1, r"b\.offsets\[5\]"),
        ("indptr", 5, 0, r"b\.offsets\[5\]"),
        ("indptr", -1, 10**6, r"b\.offsets\[30\]"),
        ("indices", 0, -1, r"b\.indices\[0\]: expected an index in \[0, 30\), got -1"),
        ("indices", -1, 30, r"b\.indices\[\d+\]: expected an index in \[0, 30\), got 30"),
        ("indices", 70, -(2**31), r"b\.indices\[70\]"),
    ],
)
def test_damage_is_refused(form, part, position, number, message):
    a, b = (matrix(form, (30, 30), 400, 1) for _ in "ab")
    getattr(b, part)[position] = number
    for other in (a, np.ones(30)):
        with pytest.raises(ValueError, match=message):
            sparse.multiply(other, b)


def test_a_false_mark_of_being_canonical_changes_nothing():
    a = matrix("csr", (30, 30), 400, 1, is_coalesced=False)
    a.has_canonical_format = True
    assert_like_coo(sparse.multiply, a, a)


@pytest.mark.parametrize("layout", [torch.sparse_csr, torch.sparse_csc])
@pytest.mark.parametrize("dense_dim", [0, 1])
def test_torch_keeps_its_layout(layout, dense_dim):
    generator = torch.Generator().manual_seed(0)
    x, y = torch.randn((2, 9, 7, 12)[: 3 + dense_dim], generator=generator).bfloat16()
    x[::2, ::3] = y[::3] = 0
    a, b = (each.to_sparse(layout=layout, dense_dim=dense_dim) for each in (x, y))
    for other in (b, y, b.to_sparse_coo()):
        product = sparse.multiply(a, other)
        assert product.layout == layout and torch.equal(product.to_dense(), x * y)
