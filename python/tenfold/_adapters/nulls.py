"""Nulls, which pandas, polars and Arrow keep beside their values. Each acts as a NaN.

Those libraries' own conversions round large integers on the way to floats, make objects of bools,
and in some cases fill a null with data. So only values that are present go through them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tenfold._adapters.adapted import Adapted, Missing, NDArray

_FLOAT64 = np.dtype(np.float64)


class Column(NamedTuple):
    present: NDArray  # the values, without the nulls
    is_null: NDArray | None
    nan_dtype: np.dtype[Any] = _FLOAT64  # what its library makes of integers with nulls

    @property
    def float_dtype(self) -> np.dtype[Any]:
        """The type that the column has once its nulls are NaNs."""
        is_exact = self.present.dtype.kind in "biu"
        return self.nan_dtype if is_exact and self.is_null is not None else self.present.dtype


def joined(columns: Sequence[Column], shape: tuple[int, ...], name: str) -> Adapted:
    """One array of the columns, side by side."""
    for column in columns:
        if column.present.dtype.kind not in "biufc" or column.present.ndim != 1:
            dtype = column.present.dtype
            raise TypeError(f"{name}: expected a column of numbers, got one of dtype {dtype}")
    floats = np.result_type(*{column.float_dtype for column in columns})
    dtype = np.result_type(*{column.present.dtype for column in columns})
    if dtype.kind not in "biu":
        dtype = floats
        for column in columns:
            refuse_rounding(column.present, dtype, name)
    first = columns[0]
    height = len(first.present if first.is_null is None else first.is_null)
    values = np.zeros((len(columns), height), dtype)
    flags = np.zeros(values.shape, bool)
    for i, (present, is_null, _) in enumerate(columns):
        if is_null is None:
            values[i] = present
        else:
            values[i, ~is_null], flags[i] = present, is_null
    values, flags = values.T.reshape(shape), flags.T.reshape(shape)
    if dtype == floats:
        if flags.any():
            values[flags] = np.nan
        return Adapted(values)
    return Adapted(values, missing=Missing(flags, floats))


def with_nans(values: NDArray, missing: Missing) -> NDArray:
    floats = values.astype(missing.nan_dtype)
    floats[missing.flags] = np.nan
    return floats


def would_round(values: NDArray, dtype: np.dtype[Any]) -> NDArray:
    """Which of the values a float type cannot hold."""
    if values.dtype.kind not in "iu" or values.itemsize < 8:
        return np.zeros((), bool)  # a narrower integer's float type is always wide enough
    floats = values.astype(dtype).real
    is_past_the_end = floats >= float(np.iinfo(values.dtype).max)
    floats[is_past_the_end] = 0
    differs: NDArray = floats.astype(values.dtype) != values
    return differs


def refuse_rounding(values: NDArray, dtype: np.dtype[Any], name: str) -> None:
    if (rounded := would_round(values, dtype)).any():
        raise TypeError(
            f"{name}: expected integers that {dtype} can hold, as they come with nulls or other "
            f"types, got {values[rounded][0]}. Drop the nulls, skip them with nan_policy='omit', "
            "or convert it to the dtype that you mean."
        )
