"""Dask arrays. `tenfold._dask` has their reductions."""

import sys
from typing import Any

from tenfold._adapters.adapted import Adapted, Use, refuse_writing


def recognises(x: object) -> bool:
    # Another thread may be half way through importing the module.
    return isinstance(x, getattr(sys.modules.get("dask.array"), "Array", ()))


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    refuse_writing(x, name, use)
    return Adapted(x, is_lazy=True)
