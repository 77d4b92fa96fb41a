"""Arrow's arrays and tables. DLPack can carry neither their nulls nor their bools."""

import sys
from typing import Any

import numpy as np

from tenfold._adapters import nulls
from tenfold._adapters.adapted import Adapted, Use, is_instance, refuse_writing


def recognises(x: object) -> bool:
    return is_instance(x, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch")


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    refuse_writing(x, name, use)
    if hasattr(x, "columns"):
        if not x.columns:
            return Adapted(np.asarray(x))
        return nulls.joined(list(map(_column, x.columns)), x.shape, name)
    if isinstance(x, sys.modules["pyarrow"].FixedShapeTensorArray):
        if x.null_count or x.storage.flatten().null_count:
            raise TypeError(
                f"{name}: expected an array of tensors without nulls, got one with some"
            )
        return Adapted(x.to_numpy_ndarray())
    column = _column(x)
    if column.is_null is None:
        return Adapted(column.present)
    return nulls.joined([column], (len(x),), name)


def _column(x: Any) -> nulls.Column:
    arrow = sys.modules["pyarrow"]
    # An encoded array's values may hold nulls that its own count leaves out.
    if arrow.types.is_dictionary(x.type):
        x = x.cast(x.type.value_type)
    elif arrow.types.is_run_end_encoded(x.type):
        from pyarrow.compute import run_end_decode  # type: ignore[import-untyped]

        x = run_end_decode(x)
    if arrow.types.is_null(x.type):
        x = x.cast(arrow.float64())
    if not x.null_count:
        return nulls.Column(np.asarray(x), None)
    return nulls.Column(np.asarray(x.drop_null()), np.asarray(x.is_null()))
