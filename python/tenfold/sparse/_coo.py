"""A sparse tensor that needs no other library."""

import operator
from collections.abc import Sequence
from typing import Any, Self, SupportsIndex

import numpy as np

from tenfold import _jax
from tenfold._arrays import _as_ndarray, _torch_if_tensor
from tenfold.sparse._call import Entries, Shape, Task, call


def as_array(x: Any, name: str) -> Any:
    is_foreign = not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__")
    return x if is_foreign else _as_ndarray(x, name)


class COO:
    """`indices[sparse_dim, nnz]`, of int32 or int64, and `values[nnz, *dense_shape]`.

    `shape` has the sparse sizes and then the dense ones. Arrays are kept, not copied. Entries may
    be in any order, and may repeat. Raises `ValueError` if an index is out of range.
    """

    __slots__ = ("indices", "shape", "values")

    indices: Any
    values: Any
    shape: Shape

    def __init__(self, indices: Any, values: Any, shape: Sequence[SupportsIndex]) -> None:
        is_list = isinstance(indices, list | tuple)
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
        """An array of the same kind as `values`, with duplicates summed."""
        values, indices, shape = call(Task.COALESCE, self._entries).entries
        if torch := _torch_if_tensor(values):
            dense = target = values.new_zeros(shape)
            if not values.is_complex():  # torch cannot assign by index in every dtype
                bits = getattr(torch, f"int{8 * values.element_size()}")
                target, values = dense.view(bits), values.view(bits)
        else:
            dense = target = np.zeros_like(values, shape=shape)
        if len(values) > 0:
            target[tuple(indices)] = values if len(indices) > 0 else values[0]
        return _jax.place_like(values, dense) if _jax.is_array(values) else dense

    def __repr__(self) -> str:
        return f"COO(shape={self.shape}, nnz={self.values.shape[0]}, dtype={self.values.dtype})"
