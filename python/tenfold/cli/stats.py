"""`tenfold stats`: a row of statistics for each tensor."""

from argparse import Namespace

from ..checkpoint import Tensor
from ..checkpoint.statistics import STATISTICS, as_tuple, statistics_of
from .inputs import Inputs
from .progress import map_with_progress
from .report import IDENTITY, Report, Row


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, *STATISTICS)


def run(arguments: Namespace, inputs: Inputs) -> Report:
    [tensors] = inputs.load(arguments.path)
    return Report(
        fields(arguments),
        list(map_with_progress(_row, tensors).values()),
        alarming=lambda row: bool(row["nan_count"] or row["inf_count"]),
    )


def _row(tensor: Tensor) -> Row:
    stats = statistics_of(tensor)
    values = (None,) * len(STATISTICS) if stats is None else as_tuple(stats)
    return (tensor.name, tensor.dtype, tensor.shape, *values)
