"""Dtypes by name, whichever library they come from."""

from functools import cache
from typing import Any

import numpy as np

from tenfold import _core

ML_DTYPES = ("bfloat16", "float8_e4m3fn", "float8_e5m2")


def dtype_name(dtype: Any) -> str:
    if isinstance(dtype, str) and dtype in ML_DTYPES:
        return dtype
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    try:
        return _name_of(np.dtype(dtype))
    except (TypeError, ValueError):
        return repr(dtype)


def foreign_width(dtype: Any) -> int | None:
    """The bytes in an element of a type that has a name and plain bits, but no reductions."""
    if dtype is None or (name := dtype_name(dtype)) in _core.dtype_names:
        return None
    if type(dtype).__module__ == "torch":
        # The bits of a quantised type mean nothing without their scale.
        return None if name.startswith(("qint", "quint")) else int(dtype.itemsize)
    try:
        found = np.dtype(dtype)
    except (TypeError, ValueError):
        return None
    return found.itemsize if found.kind in "mM" or found.type.__module__ == "ml_dtypes" else None


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name in ML_DTYPES:
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, name))  # type: ignore[no-any-return]
    return np.dtype(name)


@cache
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy needs microseconds to build a name
