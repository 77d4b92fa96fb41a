"""Print what a command found, as JSON or as a table."""

import json
import math
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from .findings import Findings
from .layout import column_of, lay_out
from .text import plain

_LINES_PER_WRITE = 1000  # the output may be unbuffered


def print_findings(findings: Findings, arguments: Namespace) -> None:
    lines = _json_lines(findings) if arguments.json else _text_lines(findings)
    while batch := list(islice(lines, _LINES_PER_WRITE)):
        print("\n".join(batch))
    for notice in findings.notices:
        say(notice)
    if findings.summary is None and not arguments.json:
        for remark in findings.remarks:
            say(remark)  # the output is then a bare table, which other programs read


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


def _json_lines(findings: Findings) -> Iterator[str]:
    """Strict JSON in ASCII, with a line for each tensor so that it can be searched and diffed."""
    yield json.dumps({**_strict(findings.totals), "tensors": []}).removesuffix("]}")
    places = {field: findings.fields.index(field) for field in findings.columns or findings.fields}
    for number, row in enumerate(findings.rows, 1):
        line = json.dumps({field: _strict(row[place]) for field, place in places.items()})
        yield f"  {line}," if number < len(findings.rows) else f"  {line}"
    yield "]}"


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _text_lines(findings: Findings) -> Iterator[str]:
    encoding, on_terminal = sys.stdout.encoding or "utf-8", sys.stdout.isatty()
    has_table = findings.rows or findings.summary is None
    if has_table and on_terminal:
        from .terminal import terminal_lines

        yield from terminal_lines(findings, encoding)
    elif has_table:
        fields = findings.columns or findings.fields
        columns = [column_of(field, findings.column(field), encoding) for field in fields]
        yield from (line for [line] in lay_out(columns))
    if findings.summary is not None:
        parts = [findings.summary, *findings.remarks][:: -1 if findings.summary_comes_last else 1]
        yield ("\n" if on_terminal else "; ").join(plain(part, encoding) for part in parts)
