"""The extension's one sparse call."""

from enum import IntEnum
from typing import Any, NamedTuple

from tenfold import _core

Shape = tuple[int, ...]


class Task(IntEnum):
    """The numbers are those of sparse::detail::Task."""

    CHECK = 0
    HASH = 1
    COALESCE = 2
    INTERSECT = 3
    MULTIPLY = 4
    MASK = 5
    ALIGN = 6


class Dense(NamedTuple):
    values: Any


class Entries(NamedTuple):
    """The extension reads these fields by position."""

    values: Any
    indices: Any  # a matrix, or a tuple of its rows
    shape: Shape


class Compressed(NamedTuple):
    """CSR or CSC. The extension reads these fields by position too."""

    values: Any
    indices: Any  # within each row, or column
    shape: Shape
    offsets: Any
    by_columns: bool


Stored = Entries | Compressed


class Outcome(NamedTuple):
    """`first` and `second` are values, positions or hashes."""

    indices: Any
    first: Any
    second: Any
    shape: Shape
    offsets: Any

    def like(self, operand: Stored) -> Any:
        """The entries of the result, in the form of the first sparse operand."""
        if isinstance(operand, Entries):
            return Entries(self.first, self.indices, self.shape)
        return Compressed(self.first, self.indices, self.shape, self.offsets, operand.by_columns)


def call(
    task: Task,
    *operands: Stored | Dense,
    hashes: tuple[Any, Any] = (None, None),
    dtype: Any = None,
    distributive: bool = False,
) -> Outcome:
    return Outcome(*_core.sparse(int(task), operands, *hashes, dtype, distributive))
