"""A stored tensor, whatever the format of its file."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._adapters.numpy import RawBits
from .._dtypes import ML_DTYPES, numpy_dtype
from .corrections import Corrections
from .element_types import ElementType, Values
from .stores import Bytes, Store, Stream, random_access, read_range, regroup

Shape = tuple[int, ...]

SOLE_NAME = "arr_0"
"""For a tensor saved without a name. `numpy.savez` gives the same one."""

_PIECE_LENGTH = 2**20
_MAX_PIECE_BYTES = 16 * _PIECE_LENGTH  # binds only for strings and records


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """A named tensor, which keeps its file mapped. Nothing is read until it is asked for."""

    name: str
    element: ElementType
    shape: Shape
    nbytes: int
    """Of its elements in row-major order, whatever part of the store they take."""
    store: Store
    offset: int = 0
    strides: Shape | None = None
    """In bytes, or None for row-major order."""
    corrections: Corrections = ()

    @property
    def dtype(self) -> str:
        return self.element.name

    @property
    def array(self) -> Values | None:
        """The values as a read-only view of the file, if tenfold can compute on them there."""
        return self._view(numpy_dtype(self.dtype)) if self._is_in_place() else None

    @property
    def operand(self) -> Values | RawBits | None:
        """The same for tenfold's functions, without the second that importing ml_dtypes takes."""
        if self.dtype in ML_DTYPES and self._is_in_place():
            return RawBits(self._view(np.dtype(f"u{self.element.size}")), self.dtype)
        return self.array

    def pieces(self) -> Iterator[Bytes]:
        """The little-endian bytes in row-major order, a few MiB at a time.

        Tensors of one shape are cut at the same elements if their types are equal or decodable.
        """
        if self.nbytes == 0:
            return
        size = self.element.size
        blocks = min(_PIECE_LENGTH // self.element.block_length, _MAX_PIECE_BYTES // size) or 1
        if self.strides is None:
            parts = read_range(self.store, self.offset, self.offset + self.nbytes)
        else:
            parts = _gather(self._view(np.dtype(f"V{size}")), blocks)
        for piece in regroup(parts, blocks * size):
            if self.corrections:
                piece = piece.copy()
            for correct in self.corrections:
                correct(piece)
            yield piece

    def coordinates(self, index: int) -> Shape:
        """Where the element with this row-major index is."""
        return tuple(index // math.prod(self.shape[i + 1 :]) % n for i, n in enumerate(self.shape))

    def _is_in_place(self) -> bool:
        decodable = self.element.decode is not None and not self.element.packed
        return decodable and not self.corrections and not isinstance(self.store, Stream)

    def _view(self, dtype: np.dtype[Any]) -> Values:
        data = random_access(self.store)
        return np.ndarray(self.shape, dtype, data, self.offset if self.nbytes else 0, self.strides)


class Unreadable(NamedTuple):
    """A tensor that stops the read, unless the user leaves it out."""

    name: str
    cause: str


Entry = Tensor | Unreadable


def _gather(array: Values, limit: int) -> Iterator[Bytes]:
    """Row-major copies of at most `limit` elements each."""
    rows = limit // (array.size // len(array))
    if rows == 0:
        for row in array:
            yield from _gather(row, limit)
        return
    for start in range(0, len(array), rows):
        yield np.ascontiguousarray(array[start : start + rows]).reshape(-1).view(np.uint8)
