"""`tenfold diff`: how each tensor differs between two checkpoints."""

from argparse import Namespace
from collections import Counter

from ..checkpoint import Tensor
from ..checkpoint.comparison import Tolerance, can_compare, compare
from .inputs import Inputs
from .progress import map_with_progress
from .report import IDENTITY, Report, Row, Value, counted, tally

_PASSING = ("equal", "close")
_NOT_COMPARED = (None, None, None)


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, "status", "differing", "max_gap", "at", "b_dtype", "b_shape")


def run(arguments: Namespace, inputs: Inputs) -> Report:
    both = inputs.load(arguments.path, arguments.other)
    in_a, in_b = ({tensor.name: tensor for tensor in side} for side in both)
    tensors = list((in_b | in_a).values())
    tolerance = None
    if arguments.rtol is not None or arguments.atol is not None:
        tolerance = Tolerance(arguments.rtol or 0, arguments.atol or 0)

    def row(tensor: Tensor) -> Row:
        a, b = in_a.get(tensor.name), in_b.get(tensor.name)
        if a is None or b is None:
            outcome: Row = ("only_in_a" if a else "only_in_b", *_NOT_COMPARED, None, None)
        else:
            b_dtype = None if a.element.is_like(b.element) else b.dtype
            outcome = (*_outcome(a, b, tolerance), b_dtype, b.shape if b.shape != a.shape else None)
        return (tensor.name, tensor.dtype, tensor.shape, *outcome)

    rows = list(map_with_progress(row, tensors).values())
    statuses = Counter(row[len(IDENTITY)] for row in rows)
    return Report(
        fields(arguments),
        rows,
        f"{counted(len(rows))}: {tally(statuses)}",
        failed=any(status not in _PASSING for status in statuses),
        changed={row[0] for row in rows if row[len(IDENTITY)] == "different"},
        alarming=lambda row: row["status"] not in _PASSING,
    )


def _outcome(a: Tensor, b: Tensor, tolerance: Tolerance | None) -> tuple[Value, ...]:
    if not can_compare(a, b):
        return ("other_dtype" if a.shape == b.shape else "other_shape", *_NOT_COMPARED)
    unequal, too_far, same_bytes = compare(a, b, tolerance)
    if same_bytes:
        status = "equal"
    elif tolerance is None:
        status = "different" if a.dtype == b.dtype else "other_dtype"
    else:
        status = "different" if too_far.count else "close"
    worst = too_far if too_far.count else unequal
    at = None if worst.index is None else a.coordinates(worst.index)
    return status, too_far.count, worst.gap, at
