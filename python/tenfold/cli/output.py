"""Print a report, as JSON or as a table."""

import json
import math
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TextIO

from .layout import Column, lay_out
from .report import TERMINAL_HEADINGS, Report, Value
from .text import plain

_LINES_PER_WRITE = 1000  # the output may be unbuffered


def print_report(report: Report, *, as_json: bool) -> None:
    lines = _json_lines(report) if as_json else _text_lines(report)
    while batch := list(islice(lines, _LINES_PER_WRITE)):
        print("\n".join(batch))
    for notice in report.notices:
        say(notice)
    if report.remark is not None and report.summary is None and not as_json:
        say(report.remark)  # the output is then a bare table, which other programs read


def say(message: str) -> None:
    """On stderr. If that is closed or full, the exit status must speak alone."""
    if sys.stderr is None:
        return
    try:
        print(f"tenfold: {plain(message)}", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    # Python flushes it again as it exits, and would report that failure with another status.
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _json_lines(report: Report) -> Iterator[str]:
    """Strict JSON in ASCII, with a line for each tensor so that it can be searched and diffed."""
    yield json.dumps({**report.totals, "tensors": []}).removesuffix("]}")
    for number, row in enumerate(report.rows, 1):
        line = json.dumps(dict(zip(report.fields, map(_json_value, row), strict=True)))
        yield f"  {line}," if number < len(report.rows) else f"  {line}"
    yield "]}"


def _text_lines(report: Report) -> Iterator[str]:
    encoding = sys.stdout.encoding or "utf-8"
    if report.rows or report.summary is None:
        yield from _table(report, encoding)
    if report.summary is not None:
        parts = [report.summary, report.remark][:: -1 if report.summary_comes_last else 1]
        yield plain("; ".join(filter(None, parts)), encoding)


def _table(report: Report, encoding: str) -> Iterable[str]:
    """Fitted to a terminal or, in a pipe, one line for each row under the fields' own names."""
    on_terminal = sys.stdout.isatty()
    headings = TERMINAL_HEADINGS if on_terminal else {}
    columns = [
        Column(
            cells=[headings.get(field, field), *(_cell(row[i], encoding) for row in report.rows)],
            numeric=not any(isinstance(row[i], str | tuple) for row in report.rows),
        )
        for i, field in enumerate(report.fields)
    ]
    if not on_terminal:
        return (line for [line] in lay_out(columns))
    alarms = (report.alarming(dict(zip(report.fields, row, strict=True))) for row in report.rows)
    return _terminal_lines(columns, alarms)


def _terminal_lines(columns: list[Column], alarms: Iterable[bool]) -> Iterator[str]:
    from rich.console import Console
    from rich.style import Style

    # rich's own Table cuts cells to fit, and is far too slow for 100,000 rows.
    console = Console()
    styled = console.color_system is not None and not console.no_color
    heading, name, red = (Style.parse(s if styled else "none") for s in ("bold", "cyan", "red"))
    records = lay_out(columns, console.width)
    header = next(records)
    yield from map(heading.render, header)
    yield "-" * min(console.width, max(map(len, header)))
    for (first, *rest), alarm in zip(records, alarms, strict=True):
        if alarm:
            yield from map(red.render, (first, *rest))
        else:
            yield from (name.render(first) if rest else first, *rest)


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
