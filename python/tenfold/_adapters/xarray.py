"""xarray's arrays, where they hold one of pandas' own, whose nulls NumPy would not get exactly."""

from typing import Any

from tenfold._adapters import pandas
from tenfold._adapters.adapted import Adapted, Use, is_instance


def recognises(x: Any) -> bool:
    is_xarray = is_instance(x, "xarray", "DataArray", "Variable")
    # The dtype is looked at first, since asking for the data would load it.
    return is_xarray and hasattr(x.dtype, "na_value") and pandas.recognises(x.data)


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    return pandas.unwrap(x.data, name, use)
