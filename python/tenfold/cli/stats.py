"""`tenfold stats`: a row of statistics for each tensor."""

import math
from argparse import Namespace
from collections.abc import Mapping, Sequence
from functools import partial

from tenfold.checkpoint import Tensor
from tenfold.checkpoint.errors import blame
from tenfold.checkpoint.measures.quantiles import quantiles_of
from tenfold.checkpoint.measures.statistics import STATISTICS, as_tuple, statistics_of

from .findings import IDENTITY, Findings, Record, Row
from .inputs import Inputs
from .progress import map_with_progress


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, *STATISTICS, *_quantile_fields(arguments))


def run(arguments: Namespace, inputs: Inputs) -> Findings:
    [tensors] = inputs.load(arguments.path)
    quantiles = _quantile_fields(arguments)
    return Findings(
        fields(arguments),
        list(map_with_progress(partial(_row, arguments), tensors).values()),
        alarming=has_nonfinite,
        merge=partial(_merge, arguments, {tensor.name: tensor for tensor in tensors}),
        essential=("nan_count", "inf_count", *(quantiles or ("mean", "std")), "absmax"),
        optional=("shape", "dtype", "mean", "std", "min", "max", "zero_count", "norm2", "count"),
    )


def statistics_row(tensor: Tensor) -> Row:
    stats = statistics_of(tensor)
    return (None,) * len(STATISTICS) if stats is None else as_tuple(stats)


def has_nonfinite(row: Record) -> bool:
    return bool(row["nan_count"] or row["inf_count"])


def finite_count(row: Record) -> int:
    return 0 if row["count"] is None else int(row["count"] - row["nan_count"] - row["inf_count"])


def merged_moments(rows: list[Record]) -> dict[str, float]:
    """The mean, std and norm2 of all the finite numbers together."""
    if not (rows := [row for row in rows if finite_count(row)]):
        return {}
    total = sum(map(finite_count, rows))
    shares = [(finite_count(row) / total, row) for row in rows]
    # About one of the means, so that equal ones give a std of exactly 0. Halves cannot overflow.
    first = rows[0]["mean"]
    mean = 2 * (first / 2 + sum(share * (row["mean"] / 2 - first / 2) for share, row in shares))
    spreads = (
        math.sqrt(share) * math.hypot(row["std"] / 2, row["mean"] / 2 - mean / 2)
        for share, row in shares
    )
    norm2 = math.hypot(*(row["norm2"] for row in rows))
    return {"mean": mean, "std": 2 * math.hypot(*spreads), "norm2": norm2}


def _quantile_fields(arguments: Namespace) -> list[str]:
    return [f"q{q}".removesuffix(".0") for q in arguments.quantiles]


def _row(arguments: Namespace, tensor: Tensor) -> Row:
    row = (tensor.name, tensor.dtype, tensor.shape, *statistics_row(tensor))
    if not arguments.quantiles:
        return row
    record = dict(zip(fields(arguments), row, strict=False))
    return (*row, *_quantiles(arguments, {tensor.name: tensor}, [record]))


def _merge(arguments: Namespace, tensors: Mapping[str, Tensor], rows: list[Record]) -> Record:
    quantiles = _quantiles(arguments, tensors, rows) if arguments.quantiles else ()
    return {
        **merged_moments(rows),
        **dict(zip(_quantile_fields(arguments), quantiles, strict=True)),
    }


def _quantiles(
    arguments: Namespace, tensors: Mapping[str, Tensor], rows: list[Record]
) -> Sequence[float | None]:
    if not (rows := [row for row in rows if row["count"] is not None]):
        return [None] * len(arguments.quantiles)
    with blame(arguments.path):
        return quantiles_of(
            [tensors[row["name"]] for row in rows],
            arguments.quantiles,
            finite_count=sum(map(finite_count, rows)),
            inf_count=sum(row["inf_count"] for row in rows),
        )
