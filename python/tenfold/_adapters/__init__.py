"""An adapter for each array library, for the arrays that the extension cannot read as they are.

An adapter is a module with two functions. `recognises(x)` says whether an object is its library's,
and imports nothing. `unwrap(x, name, use)` gives its data, what is missing from it, and the way to
wrap a result. `name` is the argument that an error blames.
"""

import sys
from typing import Any, Protocol

import numpy as np

from tenfold import _core
from tenfold._adapters import (
    arrow,
    cupy,
    dask,
    dlpack,
    dpctl,
    jax,
    nulls,
    numpy,
    pandas,
    polars,
    torch,
    xarray,
)
from tenfold._adapters.adapted import Adapted as Adapted
from tenfold._adapters.adapted import NDArray as NDArray
from tenfold._adapters.adapted import Use as Use


class _Adapter(Protocol):
    def recognises(self, x: object) -> bool: ...
    def unwrap(self, x: Any, name: str, use: Use) -> Adapted: ...


# NumPy takes whatever is left.
_ADAPTERS: tuple[_Adapter, ...] = (
    torch,
    cupy,
    dpctl,
    jax,
    dask,
    pandas,
    polars,
    arrow,
    xarray,
    dlpack,
)


def unwrap(x: Any, name: str, use: int) -> Adapted:
    if not numpy.recognises(x):
        for adapter in _ADAPTERS:
            if adapter.recognises(x):
                return adapter.unwrap(x, name, Use(use))
    return numpy.unwrap(x, name, Use(use))


def adapt(x: Any, name: str, use: int) -> Adapted:
    """A complete array, for a function that can neither skip elements nor be lazy."""
    adapted = unwrap(x, name, use)
    if adapted.is_lazy:
        return adapt(x.compute(), name, use)
    if (missing := adapted.missing) is None:
        return adapted
    values = adapted.source
    if use == Use.SELECT and values.dtype.kind in "biu":
        return Adapted(np.asarray(np.greater(values.astype(bool, copy=False), missing.flags)))
    if missing.nan_dtype is not None:
        nulls.refuse_rounding(values, missing.nan_dtype, name)
        return Adapted(nulls.with_nans(values, missing))
    raise TypeError(
        f"{name}: expected an array without a mask, got a masked one. Only the input of a "
        "reduction that takes `where` can have one; for others, see filled() and compressed()."
    )


def as_ndarray(x: Any, name: str, use: Use = Use.READ) -> NDArray:
    source = adapt(x, name, use).source
    return source if isinstance(source, np.ndarray) else np.from_dlpack(source)


def present_among(where: Any, flags: NDArray) -> Any:
    """One mask of the elements that `where` keeps, and that are not flagged as missing."""
    _core.explain("count", {"x": flags, "where": where})  # refuses a `where` that does not suit
    return np.greater(as_ndarray(where, "where", Use.SELECT).astype(bool, copy=False), flags)


def as_array(x: Any, name: str) -> Any:
    """`x` itself if results can be of its kind, and otherwise a complete ndarray."""
    adapted = adapt(x, name, Use.READ)
    is_numpy = isinstance(adapted.source, np.ndarray) and adapted.from_dlpack is None
    return adapted.source if is_numpy else x


def on_host(x: Any, name: str) -> Any:
    """The same, and a copy if it is on a GPU."""
    if torch.recognises(x):
        return x.detach().cpu()
    if cupy.recognises(x):
        return sys.modules["cupy"].asnumpy(x)
    return x.__array_namespace__().asnumpy(x) if dpctl.recognises(x) else as_array(x, name)


def as_unsigned(x: Any) -> Any:
    """The same bits as unsigned integers, in the same layout."""
    name = f"uint{8 * x.dtype.itemsize}"
    return torch.view_as(x, name) if torch.recognises(x) else as_ndarray(x, "x").view(name)
