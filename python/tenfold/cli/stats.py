"""`tenfold stats`: a row of statistics for each tensor."""

import dataclasses

import tenfold

from ..checkpoint import Tensor, load
from .output import Row, print_json, print_table

STATISTICS = tuple(field.name for field in dataclasses.fields(tenfold.Stats))
FIELDS = ("name", "dtype", "shape", *STATISTICS)
# Short enough that 80 columns hold the counts on one line and the values on the next.
_TERMINAL_HEADINGS = {
    "nan_count": "nans",
    "inf_count": "infs",
    "zero_count": "zeros",
    "first_nonfinite": "bad_at",
}


def print_stats(source: str, *, as_json: bool) -> None:
    rows = [_row(tensor) for tensor in load(source)]
    if as_json:
        print_json(FIELDS, rows)
    else:
        print_table(FIELDS, rows, terminal_headings=_TERMINAL_HEADINGS, alarming=_has_nonfinite)


def _has_nonfinite(row: Row) -> bool:
    return bool(row["nan_count"] or row["inf_count"])


def _row(tensor: Tensor) -> Row:
    return {"name": tensor.name, "dtype": tensor.dtype, "shape": tensor.shape, **_values(tensor)}


def _values(tensor: Tensor) -> Row:
    if tensor.array is None:  # a type that tenfold cannot compute on
        return dict.fromkeys(STATISTICS)
    stats = tenfold.stats(tensor.array)
    return {field: getattr(stats, field).item() for field in STATISTICS}
