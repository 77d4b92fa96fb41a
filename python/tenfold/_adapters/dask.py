"""Dask's arrays, whose reductions are in `tenfold._dask`, and its frames, which are computed."""

from typing import Any

from tenfold._adapters import pandas
from tenfold._adapters.adapted import Adapted, Use, is_instance, refuse_writing


def is_array(x: object) -> bool:
    return is_instance(x, "dask.array", "Array")


def recognises(x: object) -> bool:
    return is_array(x) or is_instance(x, "dask.dataframe", "Series", "DataFrame")


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    refuse_writing(x, name, use)
    return Adapted(x, is_lazy=True) if is_array(x) else pandas.unwrap(x.compute(), name, use)
