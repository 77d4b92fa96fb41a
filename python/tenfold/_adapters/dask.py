"""Dask's arrays, whose reductions are in `tenfold._dask`, and its frames, which are computed."""

import sys
from typing import Any

from tenfold._adapters import pandas
from tenfold._adapters.adapted import Adapted, Use, refuse_writing


def is_array(x: object) -> bool:
    # Another thread may be half way through importing the module.
    return isinstance(x, getattr(sys.modules.get("dask.array"), "Array", ()))


def recognises(x: object) -> bool:
    frames = sys.modules.get("dask.dataframe")
    kinds = getattr(frames, "Series", ()), getattr(frames, "DataFrame", ())
    return is_array(x) or isinstance(x, kinds)


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    refuse_writing(x, name, use)
    return Adapted(x, is_lazy=True) if is_array(x) else pandas.unwrap(x.compute(), name, use)
