"""The Python functions that the extension calls.

The package hands this module to the extension, which therefore imports none of tenfold itself.
"""

from typing import Any

from tenfold._arrays import adapt, is_dask_array, note_written
from tenfold._dtypes import dtype_name, numpy_dtype

__all__ = ["adapt", "dtype_name", "is_dask_array", "note_written", "numpy_dtype", "reduce_lazily"]


def reduce_lazily(op: str, **arguments: Any) -> Any:
    from tenfold import _dask  # not at the top, because it imports Dask

    return _dask.reduce(op, **arguments)
