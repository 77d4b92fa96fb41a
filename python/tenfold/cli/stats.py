"""`tenfold stats`: a row of statistics for each tensor."""

from argparse import Namespace
from functools import partial

from ..checkpoint import Tensor
from ..checkpoint.errors import blame
from ..checkpoint.quantiles import quantiles_of
from ..checkpoint.statistics import STATISTICS, as_tuple, statistics_of
from .inputs import Inputs
from .progress import map_with_progress
from .report import IDENTITY, Report, Row


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, *STATISTICS, *(f"q{q}".removesuffix(".0") for q in arguments.quantiles))


def run(arguments: Namespace, inputs: Inputs) -> Report:
    [tensors] = inputs.load(arguments.path)
    return Report(
        fields(arguments),
        list(map_with_progress(partial(_row, arguments), tensors).values()),
        alarming=lambda row: bool(row["nan_count"] or row["inf_count"]),
    )


def _row(arguments: Namespace, tensor: Tensor) -> Row:
    identity = (tensor.name, tensor.dtype, tensor.shape)
    if (stats := statistics_of(tensor)) is None:
        return (*identity, *[None] * (len(STATISTICS) + len(arguments.quantiles)))
    if not arguments.quantiles:
        return (*identity, *as_tuple(stats))
    with blame(arguments.path):
        return (*identity, *as_tuple(stats), *quantiles_of(tensor, stats, arguments.quantiles))
