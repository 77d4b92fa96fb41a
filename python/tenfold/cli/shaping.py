"""The options that shape any table: its groups, order, length and columns."""

import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from .arguments import UsageError
from .findings import SHORT_HEADINGS, Findings, Row, is_blank
from .grouping import COUNT, grouped


class Shaping:
    def __init__(self, arguments: Namespace, fields: Sequence[str]) -> None:
        """This checks the options, before the long work."""
        self._arguments = arguments
        self._fields = fields if arguments.group_by is None else (*fields, COUNT)
        self._sort = None if arguments.sort is None else self._field("--sort", arguments.sort)
        self._columns: Sequence[str] | None = None
        if arguments.columns == "all":
            self._columns = self._fields
        elif arguments.columns is not None:
            chosen = [self._field("--columns", c.strip()) for c in arguments.columns.split(",")]
            self._columns = list(dict.fromkeys(chosen if "name" in chosen else ["name", *chosen]))

    def apply(self, findings: Findings) -> Findings:
        arguments = self._arguments
        if arguments.group_by is not None:
            findings = grouped(findings, arguments.group_by)
        findings.rows.sort(key=itemgetter(0))
        if self._sort is None and arguments.top is not None and findings.harm is not None:
            ranked = zip(map(findings.harm, findings.records()), findings.rows, strict=True)
            worst_first = sorted(ranked, key=itemgetter(0), reverse=not arguments.reverse)
            rows = [row for _, row in worst_first]
        else:
            default = "name" if arguments.json else findings.table_order
            rows = _sorted(findings, self._sort or default, reverse=arguments.reverse)
        return replace(
            findings,
            rows=rows[: arguments.top],
            columns=self._columns,
            essential=(*findings.essential, self._sort or "name"),
        )

    def _field(self, option: str, heading: str) -> str:
        """By its own name, or by its heading on a terminal."""
        for name in self._fields:
            if heading in (name, SHORT_HEADINGS.get(name)):
                return name
        raise UsageError(f"{option}: no column {heading!r}; choose from {', '.join(self._fields)}")


def _sorted(findings: Findings, column: str, *, reverse: bool) -> list[Row]:
    """Ties keep their order, and rows without a value come last."""
    position = findings.fields.index(column)
    by_size = column.endswith("shape")

    def key(row: Row) -> Any:
        value = row[position]
        return math.prod(value) if by_size and isinstance(value, tuple) else value

    blank = [row for row in findings.rows if is_blank(row[position])]
    valued = [row for row in findings.rows if not is_blank(row[position])]
    return sorted(valued, key=key, reverse=reverse) + blank
