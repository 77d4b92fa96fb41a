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


class Outcome(NamedTuple):
    """`first` and `second` are values, positions or hashes."""

    indices: Any
    first: Any
    second: Any
    shape: Shape

    @property
    def entries(self) -> Entries:
        return Entries(self.first, self.indices, self.shape)


def call(
    task: Task,
    *operands: Entries | Dense,
    hashes: tuple[Any, Any] = (None, None),
    dtype: Any = None,
    distributive: bool = False,
) -> Outcome:
    return Outcome(*_core.sparse(int(task), operands, *hashes, dtype, distributive))
