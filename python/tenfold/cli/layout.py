"""Align a table's cells within a width, without ever cutting one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

from rich.cells import cell_len

from .findings import Value, are_numbers
from .text import cell

_GAP = "  "


@dataclass(frozen=True)
class Column:
    cells: Sequence[str]
    numeric: bool
    most_aligned: int = 200
    """A longer cell sticks out of its column, and does not pad every other row."""

    @cached_property
    def width(self) -> int:
        widths = set(map(len if self._is_ascii else width_of, self.cells))
        return max((width for width in widths if width <= self.most_aligned), default=0)

    @cached_property
    def _is_ascii(self) -> bool:
        return all(map(str.isascii, self.cells))

    def padded(self, width: int) -> Iterator[str]:
        pad = str.rjust if self.numeric else str.ljust
        if self._is_ascii:
            return map(pad, self.cells, repeat(width))
        return (pad(text, width + len(text) - width_of(text)) for text in self.cells)


def column_of(heading: str, values: Sequence[Value], encoding: str) -> Column:
    return Column([heading, *(cell(value, encoding) for value in values)], are_numbers(values))


def lay_out(columns: Sequence[Column], limit: float = math.inf) -> Iterator[list[str]]:
    """The lines of each row.

    If a row is wider than `limit`, its first cell gets a line to itself, and the others fold
    into an indented grid below it, of as few lines as will fit.
    """
    if line_width(widths := [column.width for column in columns]) <= limit or len(columns) == 1:
        return ([line] for line in _lines(columns, widths))

    title, *rest = columns
    for height in range(1, len(rest) + 1):
        across = math.ceil(len(rest) / height)
        widths = [max(column.width for column in rest[i::across]) for i in range(across)]
        if len(_GAP) + line_width(widths) <= limit:
            break
    bands = [_lines(rest[i : i + across], widths) for i in range(0, len(rest), across)]
    return (
        [first, *(_GAP + line for line in lines)]
        for first, *lines in zip(title.cells, *bands, strict=True)
    )


def _lines(columns: Sequence[Column], widths: Sequence[int]) -> Iterator[str]:
    padded = [column.padded(width) for column, width in zip(columns, widths, strict=False)]
    return (_GAP.join(cells).rstrip() for cells in zip(*padded, strict=True))


def line_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def width_of(text: str) -> int:
    """Terminal cells, of which a Chinese character takes two and an accent none."""
    return len(text) if text.isascii() else cell_len(text)
