"""`--group-by`: one row for all the tensors whose dotted names begin alike."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .findings import Findings, Row, Value, is_blank

COUNT = "tensor_count"


def _listed(words: Sequence[str]) -> str:
    return ",".join(sorted(set(words)))


def _if_alike(values: Sequence[Value]) -> Value:
    return values[0] if len(set(values)) == 1 else None


# A field that is not here, such as a shape or a place, is blank for several tensors.
_RULES: dict[str, Callable[[Sequence[Any]], Value]] = {
    **dict.fromkeys(("count", "nan_count", "inf_count", "zero_count", "overflow_count"), sum),
    **dict.fromkeys(("underflow_count", "differing", "wasted_bytes"), sum),
    **dict.fromkeys(("max", "absmax", "max_gap"), max),
    **dict.fromkeys(("dtype", "b_dtype", "status"), _listed),
    "min": min,
    "group": _if_alike,
}


def grouped(findings: Findings, depth: int) -> Findings:
    """This uses up the rows of `findings`."""
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in findings.rows:
        groups[".".join(str(row[0]).split(".")[:depth])].append(row)
    findings.rows.clear()  # so that a group's rows are freed once they are merged
    merged = []
    while groups:
        name, rows = groups.popitem()
        merged.append((name, *_merged(findings, rows)[1:], len(rows)))
    return replace(
        findings,
        fields=(*findings.fields, COUNT),
        rows=merged,
        essential=(*findings.essential, COUNT),
    )


def _merged(findings: Findings, rows: list[Row]) -> Row:
    if len(rows) == 1:
        return rows[0]
    merged: dict[str, Value] = {}
    for field, column in zip(findings.fields, zip(*rows, strict=True), strict=True):
        values = [value for value in column if not is_blank(value)]
        merged[field] = _RULES[field](values) if values and field in _RULES else None
    merged |= findings.merge(list(replace(findings, rows=rows).records()))
    return tuple(merged[field] for field in findings.fields)
