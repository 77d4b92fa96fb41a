"""A sparse tensor that needs no other library."""

import operator
from collections.abc import Sequence
from typing import Any, Self, SupportsIndex

import numpy as np

from tenfold._adapters import as_array, jax, torch
from tenfold._adapters.numpy import is_masked_array
from tenfold.sparse._call import Entries, Shape, Task, call


class COO:
    """`indices[sparse_dim, nnz]`, of int32 or int64, and `values[nnz, *dense_shape]`.

    `shape` has the sparse sizes and then the dense ones. Arrays are kept, not copied. Entries may
    be in any order, and may repeat. Raises `ValueError` if an index is out of range.

    >>> a = tenfold.sparse.COO([[0, 1], [2, 0]], [5.0, 7.0], shape=(2, 3))
    >>> a.to_dense().tolist()
    [[0.0, 0.0, 5.0], [7.0, 0.0, 0.0]]
    """

    __slots__ = ("indices", "shape", "values")

    indices: Any
    values: Any
    shape: Shape

    def __init__(self, indices: Any, values: Any, shape: Sequence[SupportsIndex]) -> None:
        is_list = isinstance(indices, list | tuple)
        if is_list and any(map(is_masked_array, indices)):
            raise TypeError("COO.indices: expected rows without a mask, got a masked array")
        self.indices = np.asarray(indices) if is_list else as_array(indices, "COO.indices")
        if is_list and self.indices.size == 0:
            self.indices = self.indices.astype(np.int64)  # NumPy takes nothing to be floats
        self.values = as_array(values, "COO.values")
        self.shape = tuple(map(operator.index, shape))
        call(Task.CHECK, self._entries)

    @classmethod
    def _unchecked(cls, entries: Entries) -> Self:
        made = cls.__new__(cls)
        made.values, made.indices, made.shape = entries
        return made

    @property
    def _entries(self) -> Entries:
        return Entries(self.values, self.indices, self.shape)

    def to_dense(self) -> Any:
        """An array of the same kind as `values`, with duplicates summed.

        >>> tenfold.sparse.COO([[1, 1]], [2.0, 3.0], (3,)).to_dense().tolist()
        [0.0, 5.0, 0.0]
        """
        indices, values, _, shape, _ = call(Task.COALESCE, self._entries)
        if torch.recognises(values):
            dense = target = values.new_zeros(shape)
            if not values.is_complex():  # torch cannot assign by index in every dtype
                bits = f"int{8 * values.element_size()}"
                target, values = torch.view_as(dense, bits), torch.view_as(values, bits)
        else:
            dense = target = np.zeros_like(values, shape=shape)
        if len(values) > 0:
            target[tuple(indices)] = values if len(indices) > 0 else values[0]
        return jax.place_like(values, dense) if jax.recognises(values) else dense

    def __repr__(self) -> str:
        return f"COO(shape={self.shape}, nnz={self.values.shape[0]}, dtype={self.values.dtype})"
