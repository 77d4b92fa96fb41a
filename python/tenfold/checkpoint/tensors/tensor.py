"""A stored tensor, whatever the format of its file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tenfold._adapters.numpy import RawBits
from tenfold._dtypes import ML_DTYPES, numpy_dtype
from tenfold.checkpoint.storage.stores import (
    Bytes,
    Store,
    Stream,
    random_access,
    read_range,
    regroup,
)

from .conversions import converted
from .corrections import Corrections
from .element_types import COMPUTABLE_TYPES, FP4_PAIR, ElementType, Numbers, Values
from .scaling import Scaling

Shape = tuple[int, ...]

_PIECE_LENGTH = 2**20
_MAX_PIECE_BYTES = 32 * _PIECE_LENGTH  # binds only for strings and records


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """A named tensor, which keeps its file mapped. Nothing is read until it is asked for.

    >>> np.save("weight.npy", np.float32([3, 4]))
    >>> [weight] = tenfold.checkpoint.load("weight.npy")
    >>> print(weight.dtype, weight.shape, tenfold.norm2(weight.array))
    float32 (2,) 5.0
    """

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
    is_structure: bool = False
    """Whether it says where another's values are or what they mean, as indices and scales do."""
    scaling: Scaling | None = None
    mask: "Tensor | None" = None
    """True where an element is missing."""
    test_checksum: Callable[[], None] | None = None
    """Raises `CheckpointError` if the format's own library would refuse the bytes."""

    @property
    def dtype(self) -> str:
        return self.element.name

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def array(self) -> Values | None:
        """The values as a read-only view of the file, if tenfold can compute on them there."""
        return self.view(numpy_dtype(self.dtype)) if self._is_in_place() else None

    @property
    def operand(self) -> Numbers | None:
        """The same for tenfold's functions, without the second that importing ml_dtypes takes."""
        if self.dtype in ML_DTYPES and self._is_in_place():
            return RawBits(self.view(np.dtype(f"u{self.element.size}")), self.dtype)
        return self.array

    @property
    def value_shape(self) -> Shape:
        """The shape, but with each number of a pair in a place of its own."""
        if self.element is not FP4_PAIR:
            return self.shape
        return (*self.shape[:-1], 2 * math.prod(self.shape[-1:]))

    def pieces(self) -> Iterator[Bytes]:
        """The little-endian bytes in row-major order, a few MiB at a time.

        Tensors of one `value_shape` are cut at the same numbers, if their types are equal or
        both have values and are not records.

        >>> np.save("ids.npy", np.array([1, 2], ">u2"))
        >>> [piece.tolist() for piece in tenfold.checkpoint.load("ids.npy")[0].pieces()]
        [[1, 0, 2, 0]]
        """
        if self.nbytes == 0:
            return
        size, numbers = self.element.size, self.element.block_length * self.element.numbers
        blocks = min(_PIECE_LENGTH // numbers, _MAX_PIECE_BYTES // size) or 1
        if self.strides is None:
            parts = read_range(self.store, self.offset, self.offset + self.nbytes)
        else:
            parts = _gather(self.view(np.dtype(f"V{size}")), blocks)
        for piece in regroup(parts, blocks * size):
            yield self._corrected(piece.copy()) if self.corrections else piece

    def numbered_pieces(self) -> Iterator[tuple[int, Bytes]]:
        """Each piece, after the count of the numbers before it."""
        start, element = 0, self.element
        for piece in self.pieces():
            yield start, piece
            start += piece.size // element.size * element.block_length * element.numbers

    def decode(self, piece: Bytes, start: int) -> Values:
        """The numbers that a piece stands for. `start` of them come before it."""
        if self.scaling is not None:
            return self.scaling.apply(converted(self._stored(piece), self.scaling.dtype), start)
        assert self.element.decode is not None
        return self.element.decode(piece)

    def numbers(self, piece: Bytes, start: int) -> Numbers:
        """The same for tenfold's functions, as `operand` is."""
        return self._stored(piece) if self.scaling is None else self.decode(piece, start)

    def values(self) -> Iterator["Run"]:
        masks = None if self.mask is None else self.mask.pieces()
        for start, piece in self.numbered_pieces():
            yield Run(start, self.decode(piece, start), None if masks is None else next(masks) == 0)

    def take(self, indices: Values, dtype: str) -> Values:
        """The stored numbers at these row-major places."""
        elements = self.view(np.dtype(f"u{self.element.size}"))
        taken = (elements.flat if self.strides else elements.reshape(-1))[indices]
        return converted(self._stored(self._corrected(taken.view(np.uint8))), dtype)

    def position(self, number: int) -> int:
        """The row-major index in `value_shape` of the element that has this number, or -1."""
        return number if self.element.fields is None else number // self.element.numbers

    def coordinates(self, index: int) -> Shape:
        shape = self.value_shape
        return tuple(index // math.prod(shape[i + 1 :]) % n for i, n in enumerate(shape))

    def view(self, dtype: np.dtype[Any]) -> Values:
        """The stored elements, before any corrections."""
        data = random_access(self.store)
        return np.ndarray(self.shape, dtype, data, self.offset if self.nbytes else 0, self.strides)

    def _stored(self, piece: Bytes) -> Numbers:
        if self.dtype in ML_DTYPES:
            return RawBits(piece.view(f"u{self.element.size}"), self.dtype)
        assert self.element.decode is not None
        return self.element.decode(piece)

    def _corrected(self, piece: Bytes) -> Bytes:
        for correct in self.corrections:
            correct(piece)
        return piece

    def _is_in_place(self) -> bool:
        is_plain = not self.corrections and not isinstance(self.store, Stream)
        return is_plain and self.scaling is None and self.element.name in COMPUTABLE_TYPES


class Run(NamedTuple):
    """Consecutive numbers of a tensor."""

    start: int
    values: Values
    present: Values | None
    """Which of them are not missing, if any can be."""


@dataclass(frozen=True, slots=True)
class Unreadable:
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
