"""Lines the other arguments of a call up with its object, by the names of their dimensions."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
import xarray as xr

from tenfold._adapters.dask import is_array as is_dask_array

Labelled = xr.DataArray | xr.Dataset


def dims_in(obj: Labelled, dim: Any) -> list[Hashable]:
    if dim is None or dim is ...:
        return list(obj.dims)
    is_one = isinstance(dim, str) or not isinstance(dim, Iterable)
    dims = list(dict.fromkeys([dim] if is_one else dim))
    _expect_dims("dim", dims, obj)
    return dims


def _expect_dims(name: str, dims: Iterable[Hashable], obj: Labelled) -> None:
    if unknown := [each for each in dims if each not in obj.dims]:
        raise ValueError(f"{name}: expected dimensions among {list(obj.dims)}, got {unknown}")


def aligned(name: str, given: Any, obj: Labelled) -> xr.DataArray:
    """A coordinate or variable by its name, or else an array that has the object's own labels."""
    if isinstance(given, str):
        try:
            given = obj[given]
        except (KeyError, AttributeError) as error:
            raise KeyError(f"{name}: expected a variable or a coordinate, got {given!r}") from error
    if not isinstance(given, xr.DataArray):
        if np.ndim(given) > 0 and not isinstance(given, xr.Variable):
            raise TypeError(
                f"{name}: expected a DataArray, whose dimensions have names, "
                f"got {type(given).__name__}"
            )
        given = xr.DataArray(given)
    _expect_dims(name, given.dims, obj)
    for dim, size in given.sizes.items():
        if size != obj.sizes[dim]:
            raise ValueError(f"{name}: expected {obj.sizes[dim]} entries along {dim!r}, got {size}")
        if (
            dim in given.indexes
            and dim in obj.indexes
            and not given.indexes[dim].equals(obj.indexes[dim])
        ):
            raise ValueError(
                f"{name}: expected the object's own labels along {dim!r}, got others. "
                "To take those that match, call reindex_like() on it."
            )
    found: xr.DataArray = given
    return found


def spread(variable: xr.Variable, dims: Iterable[Hashable]) -> Any:
    """Its data with an axis for each of these dimensions, of size 1 where it lacks one."""
    dims = list(dims)
    ordered = variable.transpose(*(dim for dim in dims if dim in variable.dims))
    return ordered.data[(*(slice(None) if dim in variable.dims else None for dim in dims), ...)]


class Groups(NamedTuple):
    source: xr.DataArray  # as xarray's `groupby` takes it
    labels: Any  # in order
    ids: xr.Variable  # -1 where the label is missing

    @classmethod
    def of(cls, by: Any, obj: Labelled) -> Self:
        source = aligned("by", by, obj)
        if not source.ndim:
            raise ValueError("by: expected labels along a dimension, got a single one")
        if is_dask_array(source.data):
            source = source.compute()  # the labels are those of the result
        source = source.rename("group") if source.name is None else source
        flat = source.data.ravel()
        ids, labels = pd.factorize(flat, sort=True)
        if isinstance(flat, np.ndarray):
            labels = np.asarray(labels, flat.dtype if flat.dtype.kind not in "US" else object)
        return cls(source, labels, xr.Variable(source.dims, ids.reshape(source.shape)))

    @property
    def name(self) -> Hashable:
        return self.source.name

    @property
    def coordinate(self) -> xr.Variable:
        return xr.Variable([self.name], self.labels, self.source.attrs)
