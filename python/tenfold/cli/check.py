"""`tenfold check`: the tensors that hold NaN or Inf, or would not fit a narrower type."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from tenfold.checkpoint import CheckpointError, Tensor
from tenfold.checkpoint.errors import first_few, quote_all
from tenfold.checkpoint.measures.overflow import (
    TARGETS,
    Overflow,
    Range,
    could_fail,
    count_underflow,
    find_overflow,
    range_of,
)
from tenfold.checkpoint.measures.statistics import statistics_of

from .arguments import UsageError
from .findings import IDENTITY, Findings, Row, Value, counted
from .inputs import Inputs
from .progress import map_with_progress
from .stats import has_nonfinite


def fields(arguments: Namespace) -> tuple[str, ...]:
    nonfinite = (*IDENTITY, "nan_count", "inf_count", "first_nonfinite", "nonfinite_at")
    overflow = ("absmax", "overflow_count", "first_overflow", "overflow_at", "underflow_count")
    return nonfinite if arguments.fits is None else nonfinite + overflow


def run(arguments: Namespace, inputs: Inputs) -> Findings:
    allowed, fault = None, "NaN or Inf"
    if arguments.fits is not None:
        allowed, fault = range_of(arguments.fits), f"NaN, Inf or values beyond {arguments.fits}"
        if allowed is None:
            raise UsageError(f"--fits: expected one of {', '.join(TARGETS)}; got {arguments.fits}")
    elif arguments.underflow:
        raise UsageError("--underflow needs --fits DTYPE")
    [tensors] = inputs.load(arguments.path)
    unchecked = [tensor for tensor in tensors if tensor.element.decode is None]
    if doubtful := [tensor for tensor in unchecked if could_fail(tensor, allowed)]:
        names = quote_all(tensor.name for tensor in doubtful)
        cause = f"cannot read the values of {names}, of type {_types(doubtful)}"
        raise CheckpointError(arguments.path, f"{cause} (--exclude leaves a tensor out)")
    found = map_with_progress(partial(_finding, allowed, arguments.underflow), tensors)
    findings = Findings(
        fields(arguments),
        list(filter(None, found.values())),
        essential=("nan_count", "inf_count", "overflow_count", "underflow_count"),
        optional=("nonfinite_at", "absmax", "overflow_at", "shape", "dtype"),
    )

    checked = counted(len(tensors) - len(unchecked))
    faulty = sum(bool(has_nonfinite(r) or r.get("overflow_count")) for r in findings.records())
    summary = f"{fault} in {faulty} of {checked}" if faulty else f"ok: no {fault} in {checked}"
    if arguments.underflow:
        lost = [row["underflow_count"] for row in findings.records() if row["underflow_count"]]
        values = counted(sum(lost), "value")
        findings.remarks.append(f"{values} in {counted(len(lost))} would round to 0")
    totals: dict[str, object] = {}
    if unchecked:
        summary += f"; not checked: {counted(len(unchecked))} of type {_types(unchecked)}"
        totals["unchecked"] = [tensor.name for tensor in unchecked]
    return replace(findings, summary=summary, totals=totals, failed=faulty > 0)


def _types(tensors: list[Tensor]) -> str:
    return first_few(sorted({tensor.dtype for tensor in tensors}))


def _finding(allowed: Range | None, lists_underflow: bool, tensor: Tensor) -> Row | None:
    if (stats := statistics_of(tensor)) is None:
        return None
    overflow = Overflow() if allowed is None else find_overflow(tensor, stats, allowed)
    is_sound = stats.first_nonfinite < 0 and not overflow.total
    if is_sound and not lists_underflow:
        return None
    lost = 0 if allowed is None else count_underflow(tensor, allowed)
    if is_sound and not lost:
        return None
    counts = (stats.nan_count, stats.inf_count, *_place(tensor, stats.first_nonfinite))
    fit = (
        ()
        if allowed is None
        else (stats.absmax, overflow.total, *_place(tensor, overflow.first), lost)
    )
    return (tensor.name, tensor.dtype, tensor.shape, *counts, *fit)


def _place(tensor: Tensor, index: int) -> tuple[int, Value]:
    return index, None if index < 0 else tensor.coordinates(index)
