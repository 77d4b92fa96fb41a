"""What a command found, before it is printed: a row for each tensor, and a verdict."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

Value = str | int | float | tuple[int, ...] | None
Row = tuple[Value, ...]  # not a dict, of which 100,000 would take too much memory
Record = Mapping[str, Any]
"""A row, by field."""

IDENTITY = ("name", "dtype", "shape")
SHORT_HEADINGS = {
    "nan_count": "nans",
    "inf_count": "infs",
    "zero_count": "zeros",
    "first_nonfinite": "bad_at",
    "overflow_count": "overflows",
    "underflow_count": "underflows",
    "flushed_count": "flushed",
    "tensor_count": "tensors",
}


@dataclass
class Findings:
    fields: Sequence[str]
    rows: list[Row]
    summary: str | None = None
    """A last line for people. It replaces a table that has no rows."""
    totals: dict[str, object] = field(default_factory=dict)
    """What JSON has instead."""
    failed: bool = False
    changed: Set[Value] = frozenset()
    """The names of the tensors whose contents it found to differ."""
    remarks: list[str] = field(default_factory=list)
    """What the summary leaves out. They join that line."""
    summary_comes_last: bool = False
    """For a summary whose last word is taken by scripts."""
    notices: list[str] = field(default_factory=list)
    """For stderr."""
    alarming: Callable[[Record], bool] = lambda row: False
    table_order: str = "name"
    """The column that orders a table if the user names none."""
    harm: Callable[[Record], float] | None = None
    """Picks the rows for `--top` if the user names no column."""
    merge: Callable[[list[Record]], Record] = lambda rows: {}
    """Those fields of a group of rows that only the command can work out."""
    essential: Sequence[str] = ()
    """The columns that a terminal shows beside the name, unless they say nothing."""
    optional: Sequence[str] = ("shape", "dtype")
    """And as many of these as fit."""
    columns: Sequence[str] | None = None
    """The user's own choice."""

    def records(self) -> Iterator[Record]:
        return (dict(zip(self.fields, row, strict=True)) for row in self.rows)

    def column(self, name: str) -> list[Value]:
        position = self.fields.index(name)
        return [row[position] for row in self.rows]


def counted(count: int, noun: str = "tensor") -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def tally(statuses: Mapping[Value, int]) -> str:
    return ", ".join(f"{statuses[status]} {status}" for status in sorted(statuses, key=str))


def is_blank(value: Value) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def are_numbers(values: Sequence[Value]) -> bool:
    return not any(isinstance(value, str | tuple) for value in values)
