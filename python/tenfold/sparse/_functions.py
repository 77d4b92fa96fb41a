"""The public functions. `a_hash` and `b_hash` take `hash_indices` of the two operands."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold._adapters import as_array
from tenfold.sparse._call import Dense, Stored, Task, call
from tenfold.sparse._libraries import Sparse, read_sparse
from tenfold.sparse._promotion import product_dtype, scalar_like


def _sparse(x: Any, name: str) -> Sparse:
    if found := read_sparse(x, name):
        return found
    raise TypeError(
        f"{name}: expected a sparse tensor of torch, SciPy or pydata, or a tenfold.sparse.COO, "
        f"got {type(x).__name__}"
    )


def _dense(x: Any, name: str, partner: Sparse) -> Dense:
    is_number = type(x) in (bool, int, float, complex)
    return Dense(scalar_like(partner.entries.values, x) if is_number else as_array(x, name))


def _pair(a: Any, b: Any) -> tuple[Sparse, Stored | Dense, Stored | Dense]:
    """The first sparse operand, and then both."""
    if (first := read_sparse(a, "a")) is None:
        second = _sparse(b, "b")
        return second, _dense(a, "a", second), second.entries
    other = read_sparse(b, "b")
    return first, first.entries, other.entries if other else _dense(b, "b", first)


def multiply(a: Any, b: Any, *, a_hash: Any = None, b_hash: Any = None) -> Any:
    """The product at the indices stored in both.

    One operand may be dense, and is broadcast to the other's shape.

    >>> a = tenfold.sparse.COO([[0, 2]], [2.0, 3.0], (4,))
    >>> b = tenfold.sparse.COO([[2, 3]], [10.0, 20.0], (4,))
    >>> tenfold.sparse.multiply(a, b).to_dense().tolist()
    [0.0, 0.0, 30.0, 0.0]
    """
    lead, left, right = _pair(a, b)
    dtype = product_dtype(lead.entries.values, (right if left is lead.entries else left).values)
    product = call(Task.MULTIPLY, left, right, hashes=(a_hash, b_hash), dtype=dtype)
    return lead.result(product)


def mask(x: Any, pattern: Any, *, a_hash: Any = None, b_hash: Any = None) -> Any:
    """`x`, dense or sparse, at every index stored in `pattern`, zeros included.

    >>> pattern = tenfold.sparse.COO([[0, 2]], [1, 1], (3,))
    >>> tenfold.sparse.mask(np.array([5.0, 6.0, 7.0]), pattern).values.tolist()
    [5.0, 7.0]
    """
    source, where = read_sparse(x, "x"), _sparse(pattern, "pattern")
    values = source.entries if source else _dense(x, "x", where)
    masked = call(Task.MASK, values, where.entries, hashes=(a_hash, b_hash))
    return (source or where).result(masked)


def intersect(a: Any, b: Any, *, a_hash: Any = None, b_hash: Any = None) -> tuple[Any, Any]:
    """The int64 positions in `a` and in `b` of every pair of stored entries with equal indices.

    Pairs are ordered by index, then by position in `a`, then in `b`. Raises `MemoryError` if
    duplicates make too many.

    >>> a = tenfold.sparse.COO([[0, 2]], [2.0, 3.0], (4,))
    >>> b = tenfold.sparse.COO([[2, 3]], [10.0, 20.0], (4,))
    >>> [positions.tolist() for positions in tenfold.sparse.intersect(a, b)]
    [[1], [0]]
    """
    operands = _sparse(a, "a").entries, _sparse(b, "b").entries
    pairs = call(Task.INTERSECT, *operands, hashes=(a_hash, b_hash))
    return pairs.first, pairs.second


def apply(
    op: Callable[[Any, Any], Any],
    a: Any,
    b: Any,
    *,
    distributive: bool = False,
    a_hash: Any = None,
    b_hash: Any = None,
) -> Any:
    """`op(a_values, b_values)` at the indices stored in both.

    `op` is called once, with two arrays of one shape, and returns another. If it is `distributive`
    over addition, it gets every pair of duplicates, and its results are summed.

    >>> a = tenfold.sparse.COO([[0, 2]], [2.0, 3.0], (4,))
    >>> b = tenfold.sparse.COO([[2, 3]], [10.0, 20.0], (4,))
    >>> tenfold.sparse.apply(np.add, a, b).to_dense().tolist()
    [0.0, 0.0, 13.0, 0.0]
    """
    if not callable(op):
        raise TypeError(f"op: expected a function of two arrays, got {type(op).__name__}")
    lead, left, right = _pair(a, b)
    matched = call(Task.ALIGN, left, right, hashes=(a_hash, b_hash), distributive=distributive)
    expected = tuple(matched.first.shape)
    values = as_array(op(matched.first, matched.second), "op's result")
    if (shape := tuple(np.shape(values))) != expected:
        raise ValueError(f"op: expected a result of shape {expected}, got {shape}")
    result = matched._replace(first=values)
    return lead.result(call(Task.COALESCE, result.like(lead.entries)) if distributive else result)


def coalesce(a: Any) -> Any:
    """`a` sorted by index, with duplicates summed in stored order and rounded once.

    >>> a = tenfold.sparse.coalesce(tenfold.sparse.COO([[3, 1, 3]], [1.0, 2.0, 4.0], (4,)))
    >>> a.indices.tolist(), a.values.tolist()
    ([[1, 3]], [2.0, 5.0])
    """
    operand = _sparse(a, "a")
    return operand.result(call(Task.COALESCE, operand.entries))


def hash_indices(a: Any) -> Any:
    """Each stored entry's row-major offset, as int64, for at most 2**63 sparse cells.

    >>> a = tenfold.sparse.COO([[0, 1], [2, 0]], [5.0, 7.0], (2, 3))
    >>> tenfold.sparse.hash_indices(a).tolist()
    [2, 3]
    """
    return call(Task.HASH, _sparse(a, "a").entries).first
