"""`tenfold report`: a page with a row and a histogram for each tensor, and charts by layer."""

import math
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from tenfold.checkpoint import Tensor
from tenfold.checkpoint.measures.histograms import histogram_of
from tenfold.checkpoint.measures.statistics import STATISTICS

from . import diff, stats
from .arguments import UsageError
from .findings import IDENTITY, Findings, Record, Row, counted
from .inputs import Inputs
from .output import print_findings
from .page import HISTOGRAM, Page, check_destination, write_page
from .page.charts import Mark, chart_by_layer, natural_order, outline_of
from .progress import map_with_progress

_OF_VALUES = (*STATISTICS, HISTOGRAM)
_MAGNITUDES = {
    "rms": "Typical magnitude (root mean square)",
    "absmax": "Largest magnitude (absmax)",
}
_ERRORS = {"rel_l2": "Relative error (rel_l2)", "max_abs": "Largest error (max_abs)"}
_ABOUT_ONE = ("min", "max", "absmax", "mean", "std", "zero_count", "nan_count", "inf_count")
_ABOUT_TWO = (
    *("b_dtype", "b_shape", "status", "rel_l2", "cosine", "max_abs", "flushed_count"),
    *("std", "absmax", "nan_count", "inf_count"),
)


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*(IDENTITY if arguments.other is None else diff.fields(arguments)), *_OF_VALUES)


def run(arguments: Namespace, inputs: Inputs) -> Page:
    check_destination(arguments.output)
    if arguments.other is not None:
        own, reference = inputs.load(arguments.path, arguments.other)
        base = diff.compare_all(arguments, own, reference)
        tensors = {tensor.name: tensor for tensor in (*reference, *own)}
    elif arguments.rtol is not None or arguments.atol is not None:
        raise UsageError("--rtol and --atol need OTHER, the checkpoint to compare with")
    else:
        [own] = inputs.load(arguments.path)
        base = Findings(IDENTITY, [(t.name, t.dtype, t.shape) for t in own], counted(len(own)))
        tensors = {tensor.name: tensor for tensor in own}

    rows = {str(row[0]): row for row in base.rows}
    base.rows.clear()  # each row is then freed as its longer one is made
    longer = map_with_progress(lambda t: rows.pop(t.name) + _of_values(t), list(tensors.values()))
    findings = replace(
        base,
        fields=fields(arguments),
        rows=list(longer.values()),
        failed=False,
        alarming=lambda row: stats.has_nonfinite(row) or _is_unexpected(row),
        merge=lambda rows: {**base.merge(rows), **_merge(tensors, rows)},
        essential=(HISTOGRAM, "dtype", "shape", *(_ABOUT_TWO if arguments.other else _ABOUT_ONE)),
    )
    if nonfinite := sum(map(stats.has_nonfinite, findings.records())):
        findings.remarks.append(f"NaN or Inf in {counted(nonfinite)}")
    # These are of every tensor, whatever is then done to the table.
    charts = [
        chart_by_layer(title, map(partial(_mark, field), findings.records()))
        for field, title in (_MAGNITUDES if arguments.other is None else _ERRORS).items()
    ]
    return Page(**vars(findings), charts=charts)


def show(findings: Page, arguments: Namespace) -> None:
    if arguments.sort is None and arguments.top is None:
        findings.rows.sort(key=lambda row: natural_order(str(row[0])), reverse=arguments.reverse)
    write_page(arguments.output, findings, arguments.path, arguments.other)
    remarks = [*findings.remarks, f"wrote {arguments.output}"]
    print_findings(replace(findings, rows=[], remarks=remarks), arguments)


def _mark(field: str, row: Record) -> Mark:
    count = stats.finite_count(row)
    if field == "rms":
        return Mark(row["name"], row["norm2"] / math.sqrt(count) if count else None, count)
    return Mark(row["name"], row[field], count)


def _is_unexpected(row: Record) -> bool:
    """A conversion changes types and rounds values, so that alone is no cause for alarm."""
    is_unmatched = row.get("status") in ("different", "other_shape", "only_in_a", "only_in_b")
    return is_unmatched or row.get("max_abs") == math.inf


def _of_values(tensor: Tensor) -> Row:
    row = stats.statistics_row(tensor)
    record = dict(zip(STATISTICS, row, strict=True), name=tensor.name)
    return (*row, _histogram({tensor.name: tensor}, [record]))


def _merge(tensors: Mapping[str, Tensor], rows: list[Record]) -> Record:
    return {**stats.merged_moments(rows), HISTOGRAM: _histogram(tensors, rows)}


def _histogram(tensors: Mapping[str, Tensor], rows: list[Record]) -> str | None:
    if not (rows := [row for row in rows if stats.finite_count(row)]):
        return None
    low, high = min(row["min"] for row in rows), max(row["max"] for row in rows)
    if math.isinf(low) or math.isinf(high):  # a long double beyond float64
        return None
    return outline_of(histogram_of((tensors[row["name"]] for row in rows), low, high))
