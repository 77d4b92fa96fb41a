"""Converts decoded numbers to the types that NumPy computes on."""

from typing import Any

import numpy as np

import tenfold
from tenfold._adapters.numpy import RawBits
from tenfold._dtypes import numpy_dtype

from .element_types import Numbers, Values


def as_array(numbers: Numbers) -> Values:
    return (
        numbers.bits.view(numpy_dtype(numbers.dtype)) if isinstance(numbers, RawBits) else numbers
    )


def converted(numbers: Numbers, dtype: str) -> Values:
    """A copy in float32 or float64."""
    values: Values = tenfold.max(numbers, (), dtype=dtype)  # over no axes, it only converts
    return values


def is_long_double(dtype: np.dtype[Any]) -> bool:
    """Whether it is wider than float64, which on macOS and Windows no type is."""
    return dtype.itemsize > (16 if dtype.kind == "c" else 8)


def widen(values: Values) -> Values:
    """The same numbers in a floating-point type that NumPy computes on.

    Only a 64-bit integer may be rounded, and only on a system that has no long doubles.
    """
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return values.astype(wide_type(values.dtype), copy=False)


def wide_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind in "iu" and dtype.itemsize == 8:
        return np.dtype(np.longdouble)
    is_numpys_own = dtype.kind in "fc" and dtype.itemsize > 1
    return np.promote_types(dtype, np.float64) if is_numpys_own else np.dtype(np.float64)
