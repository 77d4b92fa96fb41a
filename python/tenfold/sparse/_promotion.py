"""The dtype of a product, by the rules of the first sparse operand's library."""

from typing import Any

import numpy as np

from tenfold._adapters.torch import module_of
from tenfold._dtypes import dtype_name


def scalar_like(values: Any, scalar: complex) -> Any:
    """A Python number as an array, of the dtype that it gives `values` in a product."""
    if torch := module_of(values):
        return torch.tensor(scalar, dtype=torch.result_type(values, scalar), device=values.device)
    dtype = (values[:0] * scalar).dtype
    return np.full_like(values, scalar, dtype=dtype, shape=())


def product_dtype(values: Any, other: Any) -> Any:
    """None stands for NumPy's rules, which the extension has."""
    if other.dtype is values.dtype or (torch := module_of(values)) is None:
        return None
    dtype = getattr(torch, dtype_name(other.dtype), None)
    if not isinstance(dtype, torch.dtype):
        return None  # the extension names what it cannot read
    # An operand with no axes counts for less.
    return torch.result_type(values, torch.empty((0,) if other.ndim else (), dtype=dtype))
