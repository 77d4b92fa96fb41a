"""Which of xarray's data tenfold reduces."""

from typing import Any

import numpy as np

from tenfold import _core
from tenfold._adapters.dask import is_array as is_dask_array


def has_numbers(data: Any) -> bool:
    """Whether it is a NumPy array, or a Dask array of those, with a dtype that tenfold has."""
    sample = data._meta if is_dask_array(data) else data
    return type(sample) is np.ndarray and sample.dtype.name in _core.dtype_names
