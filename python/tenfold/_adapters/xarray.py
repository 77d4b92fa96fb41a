"""xarray's arrays, where they hold one of pandas' own, whose nulls NumPy would not get exactly."""

import sys
from typing import Any

from tenfold._adapters import pandas
from tenfold._adapters.adapted import Adapted, Use


def recognises(x: Any) -> bool:
    xarray = sys.modules.get("xarray")
    kinds = getattr(xarray, "DataArray", ()), getattr(xarray, "Variable", ())
    # The dtype is looked at first, since asking for the data would load it.
    return isinstance(x, kinds) and hasattr(x.dtype, "na_value") and pandas.recognises(x.data)


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    return pandas.unwrap(x.data, name, use)
