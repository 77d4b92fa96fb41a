"""`tenfold stats`: a row of statistics for each tensor."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tenfold

from ..checkpoint import Tensor, load
from .output import Row, print_json, print_table

STATISTICS = ("min", "max", "absmax", "mean", "norm2")
FIELDS = ("name", "dtype", "shape", *STATISTICS)


def print_stats(source: str, *, as_json: bool) -> None:
    rows = [_row(tensor) for tensor in load(source)]
    (print_json if as_json else print_table)(FIELDS, rows)


def _row(tensor: Tensor) -> Row:
    values = dict.fromkeys(STATISTICS) if tensor.array is None else _statistics(tensor.array)
    return {"name": tensor.name, "dtype": tensor.dtype, "shape": tensor.shape, **values}


def _statistics(x: NDArray[Any]) -> Row:
    if x.dtype.kind == "c":  # described by its magnitudes
        x = np.hypot(x.real, x.imag, dtype=np.float64)
    exact = int if x.dtype.kind in "biu" else float
    return {
        "min": exact(tenfold.min(x)) if x.size else math.nan,
        "max": exact(tenfold.max(x)) if x.size else math.nan,
        "absmax": exact(tenfold.absmax(x)),
        # float64, because a float16 result would overflow and a bfloat16 one has three digits.
        "mean": float(tenfold.mean(x, dtype=np.float64)),
        "norm2": float(tenfold.norm2(x, dtype=np.float64)),
    }
