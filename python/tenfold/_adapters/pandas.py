"""pandas' series, indexes, arrays and frames."""

import sys
from typing import Any

import numpy as np

from tenfold._adapters import nulls, numpy
from tenfold._adapters.adapted import Adapted, Use, refuse_writing


def recognises(x: object) -> bool:
    pandas = sys.modules.get("pandas")
    if pandas is None or not hasattr(pandas, "api"):
        return False
    kinds = pandas.Series, pandas.DataFrame, pandas.Index, pandas.api.extensions.ExtensionArray
    return isinstance(x, kinds)


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    refuse_writing(x, name, use)
    dtypes = set(x.dtypes) if x.ndim == 2 else {x.dtype}
    if len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return numpy.unwrap(np.asarray(x), name, use)
    columns = [column for _, column in x.items()] if x.ndim == 2 else [x]
    return nulls.joined(list(map(_column, columns)), x.shape, name)


def _column(x: Any) -> nulls.Column:
    if isinstance(x.dtype, np.dtype) or not (is_null := np.asarray(x.isna())).any():
        return nulls.Column(np.asarray(x), None)
    return nulls.Column(np.asarray(x[~is_null]), is_null)
