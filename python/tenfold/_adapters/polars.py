"""polars' series and frames."""

import sys
from typing import Any

import numpy as np

from tenfold._adapters import nulls
from tenfold._adapters.adapted import Adapted, Use, is_instance, refuse_writing


def recognises(x: object) -> bool:
    return is_instance(x, "polars", "Series", "DataFrame")


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    refuse_writing(x, name, use)
    polars = sys.modules["polars"]
    if isinstance(x, polars.Series) and x.dtype == polars.Struct:
        x = x.struct.unnest()
    if isinstance(x, polars.DataFrame) and x.width == 1 and x.dtypes[0] == polars.Array:
        x = x.to_series()
    if isinstance(x, polars.DataFrame):
        columns, shape = x.get_columns(), x.shape
    elif x.dtype == polars.Array:
        columns, shape = [x.reshape((-1,))], (len(x), *x.dtype.shape)
    else:
        columns, shape = [x], x.shape
    if len({each.dtype for each in columns}) <= 1 and not any(c.has_nulls() for c in columns):
        return Adapted(np.asarray(x))
    return nulls.joined(list(map(_column, columns)), shape, name)


def _column(x: Any) -> nulls.Column:
    present = np.asarray(x.drop_nulls())
    is_null = np.asarray(x.is_null()) if x.has_nulls() else None
    is_narrow = present.dtype.kind in "iu" and present.itemsize <= 2
    return nulls.Column(present, is_null, np.dtype(np.float32 if is_narrow else np.float64))
