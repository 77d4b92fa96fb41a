"""Print one row for each tensor, as JSON or as a table."""

import json
import math
import sys
from collections.abc import Callable, Mapping, Sequence

from .layout import Column, lay_out
from .text import plain

Value = str | int | float | tuple[int, ...] | None
Row = Mapping[str, Value]


def print_json(fields: Sequence[str], rows: Sequence[Row]) -> None:
    """Strict JSON in ASCII, with a line for each tensor so that it can be searched and diffed."""
    lines = (json.dumps({field: _json_value(row[field]) for field in fields}) for row in rows)
    print('{"tensors": [' + ",".join(f"\n  {line}" for line in lines) + "\n]}")


def print_table(
    fields: Sequence[str],
    rows: Sequence[Row],
    *,
    terminal_headings: Mapping[str, str],
    alarming: Callable[[Row], bool],
) -> None:
    """A table fitted to the terminal or, in a pipe, exactly one line for each row.

    A terminal shows the `alarming` rows in red. A pipe keeps the fields' own names, for scripts.
    """
    on_terminal = sys.stdout.isatty()
    headings = terminal_headings if on_terminal else {}
    encoding = sys.stdout.encoding or "utf-8"
    columns = [
        Column(
            cells=[headings.get(field, field), *(_cell(row[field], encoding) for row in rows)],
            numeric=not any(isinstance(row[field], str | tuple) for row in rows),
        )
        for field in fields
    ]
    if on_terminal:
        _print_on_terminal(columns, [alarming(row) for row in rows])
    else:
        for [line] in lay_out(columns):
            print(line)


def _print_on_terminal(columns: Sequence[Column], alarms: Sequence[bool]) -> None:
    from rich.console import Console
    from rich.style import Style

    # rich's own Table cuts cells to fit, and is far too slow for 100,000 rows.
    console = Console()
    styled = console.color_system is not None and not console.no_color
    heading, name, red = (Style.parse(s if styled else "none") for s in ("bold", "cyan", "red"))
    header, *records = lay_out(columns, console.width)
    print(*map(heading.render, header), sep="\n")
    print("-" * min(console.width, max(map(len, header))))
    for (first, *rest), alarm in zip(records, alarms, strict=True):
        if alarm:
            print(*map(red.render, (first, *rest)), sep="\n")
        else:
            print(name.render(first) if rest else first, *rest, sep="\n")


def _json_value(value: Value) -> Value:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cell(value: Value, encoding: str) -> str:
    match value:
        case float():
            return f"{value:.5g}"
        case str():
            return plain(value, encoding) or '""'
        case tuple():  # no spaces, so that awk sees one field
            return f"[{','.join(map(str, value))}]"
        case None:
            return "-"
        case _:
            return str(value)
