"""`tenfold check`: the tensors that hold NaN or Inf, or would overflow a narrower type."""

from argparse import Namespace
from functools import partial

from ..checkpoint import CheckpointError, Tensor
from ..checkpoint.errors import first_few, quote_all
from ..checkpoint.overflow import TARGETS, Overflow, Range, could_fail, find_overflow, range_of
from ..checkpoint.statistics import statistics_of
from .arguments import UsageError
from .inputs import Inputs
from .progress import map_with_progress
from .report import IDENTITY, Report, Row, Value, counted


def fields(arguments: Namespace) -> tuple[str, ...]:
    nonfinite = (*IDENTITY, "nan_count", "inf_count", "first_nonfinite", "nonfinite_at")
    overflow = ("absmax", "overflow_count", "first_overflow", "overflow_at")
    return nonfinite if arguments.fits is None else nonfinite + overflow


def run(arguments: Namespace, inputs: Inputs) -> Report:
    allowed, fault = None, "NaN or Inf"
    if arguments.fits is not None:
        allowed, fault = range_of(arguments.fits), f"NaN, Inf or values beyond {arguments.fits}"
        if allowed is None:
            raise UsageError(f"--fits: expected one of {', '.join(TARGETS)}; got {arguments.fits}")
    [tensors] = inputs.load(arguments.path)
    unchecked = [tensor for tensor in tensors if tensor.element.decode is None]
    if doubtful := [tensor for tensor in unchecked if could_fail(tensor, allowed)]:
        names = quote_all(tensor.name for tensor in doubtful)
        cause = f"cannot read the values of {names}, of type {_types(doubtful)}"
        raise CheckpointError(arguments.path, f"{cause} (--exclude leaves a tensor out)")
    rows = list(filter(None, map_with_progress(partial(_finding, allowed), tensors).values()))

    checked = counted(len(tensors) - len(unchecked))
    summary = f"{fault} in {len(rows)} of {checked}" if rows else f"ok: no {fault} in {checked}"
    totals: dict[str, object] = {}
    if unchecked:
        summary += f"; not checked: {counted(len(unchecked))} of type {_types(unchecked)}"
        totals["unchecked"] = [tensor.name for tensor in unchecked]
    return Report(fields(arguments), rows, summary, totals, failed=bool(rows))


def _types(tensors: list[Tensor]) -> str:
    return first_few(sorted({tensor.dtype for tensor in tensors}))


def _finding(allowed: Range | None, tensor: Tensor) -> Row | None:
    if (stats := statistics_of(tensor)) is None:
        return None
    overflow = Overflow() if allowed is None else find_overflow(tensor, stats, allowed)
    if stats.first_nonfinite < 0 and not overflow.total:
        return None
    counts = (stats.nan_count, stats.inf_count, *_place(tensor, stats.first_nonfinite))
    fit = () if allowed is None else (stats.absmax, overflow.total, *_place(tensor, overflow.first))
    return (tensor.name, tensor.dtype, tensor.shape, *counts, *fit)


def _place(tensor: Tensor, index: int) -> tuple[int, Value]:
    return index, None if index < 0 else tensor.coordinates(index)
