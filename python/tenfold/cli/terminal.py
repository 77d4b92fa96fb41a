"""A table for a terminal: one line for a row, in as many columns as fit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rich.console import Console
from rich.style import Style

from .findings import SHORT_HEADINGS, Findings
from .layout import Column, column_of, lay_out, line_width, width_of

_LEAST_ROOM = 20  # for a name; with less, the table folds
_WORD = re.compile(r"[^./]+")


def terminal_lines(findings: Findings, encoding: str) -> Iterator[str]:
    # rich's own Table cuts numbers to fit, and is far too slow for 100,000 rows.
    console = Console()
    styled = console.color_system is not None and not console.no_color
    heading, name, red = (Style.parse(s if styled else "none") for s in ("bold", "cyan", "red"))
    if findings.columns is None:
        columns = _fitted(findings, encoding, console.width)
    else:
        columns = [_column(findings, field, encoding) for field in findings.columns]
    records = lay_out(columns, console.width)
    header = next(records)
    yield from map(heading.render, header)
    yield "-" * min(console.width, max(map(len, header)))
    alarms = map(findings.alarming, findings.records())
    for (first, *rest), alarm in zip(records, alarms, strict=True):
        if alarm:
            yield from map(red.render, (first, *rest))
        else:
            yield from (name.render(first) if rest else first, *rest)


def _column(findings: Findings, field: str, encoding: str) -> Column:
    return column_of(SHORT_HEADINGS.get(field, field), findings.column(field), encoding)


def _fitted(findings: Findings, encoding: str, limit: int) -> list[Column]:
    essential = [f for f in ("name", *findings.essential) if _says_something(findings, f)]
    shown = {field: _column(findings, field, encoding) for field in essential}
    for field in findings.optional:
        if field not in shown and _says_something(findings, field):
            column = _column(findings, field, encoding)
            if line_width([each.width for each in (*shown.values(), column)]) > limit:
                break
            shown[field] = column
    names, *others = (shown[field] for field in findings.fields if field in shown)
    room = limit - line_width([0, *(column.width for column in others)])
    if names.width > room >= _LEAST_ROOM:
        mark = "…" if encoding.lower().startswith("utf") else "~"
        names = replace(names, cells=_shortened(names.cells, room, mark), most_aligned=room)
    return [names, *others]


def _says_something(findings: Findings, field: str) -> bool:
    """False for a column of blanks, and for a count of faults that is 0 in every row."""
    if field not in findings.fields:
        return False
    nothing = (None, 0) if field.endswith("_count") else (None,)
    return field == "name" or any(value not in nothing for value in findings.column(field))


def _shortened(names: Sequence[str], room: int, mark: str) -> list[str]:
    """Names that would become alike stay whole."""
    short = [_shorten(name, room, mark) for name in names]
    uses = Counter(short)
    return [cut if uses[cut] == 1 else name for cut, name in zip(short, names, strict=True)]


def _shorten(name: str, room: int, mark: str) -> str:
    """Cuts the middle out of its longest words. The ends and the numbers tell tensors apart."""
    longest = min(room, max(map(len, _WORD.findall(name)), default=0))
    short = name
    while width_of(short) > room:
        if longest < 3:
            return name
        short = _WORD.sub(partial(_cut, longest, mark), name)
        longest -= 1
    return short


def _cut(most: int, mark: str, match: re.Match[str]) -> str:
    if len(word := match[0]) <= most or word.isdigit():
        return word
    tail = most // 3
    return word[: most - tail - 1] + mark + word[-tail:]
