"""`tenfold diff`: how each tensor differs between two checkpoints. B is the reference."""

import heapq
import math
from argparse import Namespace
from collections import Counter
from functools import reduce

from tenfold.checkpoint import Tensor
from tenfold.checkpoint.measures.comparison import can_compare, compare
from tenfold.checkpoint.measures.distance import DISTANCE_FIELDS, Distance, Tolerance

from .findings import IDENTITY, Findings, Record, Row, counted, tally
from .inputs import Inputs
from .progress import map_with_progress
from .text import cell

# A group of tensors gets the last of these that any of them has.
_STATUSES = ("equal", "close", "other_dtype", "different", "other_shape", "only_in_b", "only_in_a")
_PASSING = _STATUSES[:2]
_NOT_COMPARED = (None, None, None)
_MOST_NAMED = 3
# What a terminal shows first: a conversion changes nearly every element, and damage only a few.
_FOR_CONVERSIONS = ("cosine", "flushed_count", "b_shape", "dtype", "b_dtype", "shape", "differing")
_FOR_COPIES = ("differing", "at", "b_shape", "shape", "dtype", "cosine", "flushed_count")


def fields(arguments: Namespace) -> tuple[str, ...]:
    outcome = ("status", "differing", "max_gap", "at")
    return (*IDENTITY, *outcome, "b_dtype", "b_shape", *DISTANCE_FIELDS)


def run(arguments: Namespace, inputs: Inputs) -> Findings:
    return compare_all(arguments, *inputs.load(arguments.path, arguments.other))


def compare_all(arguments: Namespace, side_a: list[Tensor], side_b: list[Tensor]) -> Findings:
    in_a, in_b = ({tensor.name: tensor for tensor in side} for side in (side_a, side_b))
    tolerance = None
    if arguments.rtol is not None or arguments.atol is not None:
        tolerance = Tolerance(arguments.rtol or 0, arguments.atol or 0)
    total: Distance | None = None
    distances: dict[str, Distance] = {}  # only groups need each one

    def row(tensor: Tensor) -> Row:
        nonlocal total
        outcome, distance = _outcome(in_a.get(tensor.name), in_b.get(tensor.name), tolerance)
        if distance is not None:
            total = distance if total is None else total.merged(distance)
            if arguments.group_by is not None:
                distances[tensor.name] = distance
        return (tensor.name, tensor.dtype, tensor.shape, *outcome, *_measures(distance).values())

    def merge(rows: list[Record]) -> Record:
        parts = [distances[row["name"]] for row in rows if row["name"] in distances]
        status = max((row["status"] for row in rows), key=_STATUSES.index)
        return {"status": status, **_measures(reduce(Distance.merged, parts) if parts else None)}

    rows = list(map_with_progress(row, list((in_b | in_a).values())).values())
    statuses = Counter(row[len(IDENTITY)] for row in rows)
    findings = Findings(
        fields(arguments),
        rows,
        f"{counted(len(rows))}: {tally(statuses)}",
        {"total": _measures(total)},
        failed=any(status not in _PASSING for status in statuses),
        changed={row[0] for row in rows if row[len(IDENTITY)] == "different"},
        alarming=lambda row: row["status"] not in _PASSING,
        harm=_harm,
        merge=merge,
        essential=("status", "max_abs", "rel_l2"),
    )
    findings.optional = _FOR_CONVERSIONS if any(findings.column("b_dtype")) else _FOR_COPIES
    if total is not None and total.max_abs:
        findings.remarks += _verdict(findings, total)
    return findings


def _outcome(
    a: Tensor | None, b: Tensor | None, tolerance: Tolerance | None
) -> tuple[Row, Distance | None]:
    if a is None or b is None:
        return ("only_in_a" if a else "only_in_b", *_NOT_COMPARED, None, None), None
    of_b = (
        (None if a.element.is_like(b.element) else b.dtype),
        (b.shape if b.shape != a.shape else None),
    )
    if not can_compare(a, b):
        return ("other_dtype" if a.shape == b.shape else "other_shape", *_NOT_COMPARED, *of_b), None
    unequal, too_far, is_equal, distance = compare(a, b, tolerance)
    if is_equal:
        status = "equal"
    elif tolerance is None:
        status = "different" if a.dtype == b.dtype else "other_dtype"
    else:
        status = "different" if too_far.total else "close"
    worst = too_far if too_far.total else unequal
    at = None if worst.place is None else a.coordinates(worst.place)
    return (status, too_far.total, worst.gap, at, *of_b), distance


def _measures(distance: Distance | None) -> dict[str, float | None]:
    if distance is None:
        return dict.fromkeys(DISTANCE_FIELDS)
    return dict(zip(DISTANCE_FIELDS, distance.fields(), strict=True))


def _damage(row: Record) -> float:
    """rel_l2 leaves out a number that became NaN or Inf, which is the worst of all."""
    return math.inf if row["max_abs"] == math.inf else row["rel_l2"] or 0.0


def _harm(row: Record) -> float:
    """A tensor that fails with no damage to show comes after the damaged ones."""
    return _damage(row) or _STATUSES.index(row["status"]) - len(_STATUSES)


def _verdict(findings: Findings, total: Distance) -> list[str]:
    figures = ", ".join(f"{name} {cell(value)}" for name, value in _measures(total).items())
    worst = heapq.nlargest(_MOST_NAMED, filter(_damage, findings.records()), key=_damage)
    return [f"total: {figures}", f"most damaged: {', '.join(row['name'] for row in worst)}"]
