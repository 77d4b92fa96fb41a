"""What a command found, before it is printed: a row for each tensor, and a verdict."""

import math
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from .arguments import UsageError

Value = str | int | float | tuple[int, ...] | None
Row = tuple[Value, ...]  # not a dict, of which 100,000 would take too much memory

IDENTITY = ("name", "dtype", "shape")
# Short enough that 80 columns hold a tensor's counts on one line and its values on the next.
TERMINAL_HEADINGS = {
    "nan_count": "nans",
    "inf_count": "infs",
    "zero_count": "zeros",
    "first_nonfinite": "bad_at",
}


@dataclass
class Report:
    fields: Sequence[str]
    rows: list[Row]
    summary: str | None = None
    """A last line for people. It replaces a table that has no rows."""
    totals: dict[str, object] = field(default_factory=dict)
    """What JSON has instead."""
    failed: bool = False
    changed: Set[Value] = frozenset()
    """The names of the tensors whose contents it found to differ."""
    remark: str | None = None
    """What the summary leaves out. It joins that line."""
    summary_comes_last: bool = False
    """For a summary whose last word is taken by scripts."""
    notices: list[str] = field(default_factory=list)
    """For stderr."""
    alarming: Callable[[Mapping[str, Value]], bool] = lambda row: False
    table_order: str = "name"
    """The column that orders a table if the user names none."""

    def sort(self, column: str, *, reverse: bool) -> None:
        """Ties are in order of name, and rows without a value come last."""
        position = self.fields.index(column)
        by_size = column.endswith("shape")

        def key(row: Row) -> Any:
            value = row[position]
            return math.prod(value) if by_size and isinstance(value, tuple) else value

        self.rows.sort(key=itemgetter(0))
        blank = [row for row in self.rows if _is_blank(row[position])]
        valued = [row for row in self.rows if not _is_blank(row[position])]
        self.rows = sorted(valued, key=key, reverse=reverse) + blank


def sort_column(heading: str | None, fields: Sequence[str]) -> str | None:
    """The field that `--sort` names, by its own name or by its heading on a terminal."""
    if heading is None:
        return None
    for name in fields:
        if heading in (name, TERMINAL_HEADINGS.get(name)):
            return name
    raise UsageError(f"--sort: no column {heading!r}; choose from {', '.join(fields)}")


def counted(count: int, noun: str = "tensor") -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def tally(statuses: Mapping[Value, int]) -> str:
    return ", ".join(f"{statuses[status]} {status}" for status in sorted(statuses, key=str))


def _is_blank(value: Value) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))
