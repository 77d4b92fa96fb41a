"""What every method of the accessor does with its arguments."""

from collections.abc import Hashable, Iterable
from typing import Any, Generic, TypeAlias, TypeVar

import xarray as xr

from tenfold.xarray._call import Call
from tenfold.xarray._labels import Groups, aligned, dims_in

T = TypeVar("T", xr.DataArray, xr.Dataset)
Dims: TypeAlias = Hashable | Iterable[Hashable]
Labels: TypeAlias = xr.DataArray | Hashable


class Base(Generic[T]):
    def __init__(self, obj: T) -> None:
        self._obj: T = obj

    def _reduce(
        self,
        op: str,
        dim: Dims,
        by: Labels,
        weights: Labels,
        skipna: bool | None,
        keep_attrs: bool,
        options: dict[str, Any],
    ) -> T:
        obj = self._obj
        for name in {"axis", "keepdims", "out", "groups", "offsets", "nan_policy"} & set(options):
            raise TypeError(f"{name}: the accessor takes dim, by and skipna, and not this option")
        if "ddof" in options:
            options["correction"] = options.pop("ddof")
        groups = None if by is None else Groups.of(by, obj)
        dims = dims_in(obj, groups.ids.dims if groups and dim is None else dim)
        given = {"where": options.pop("where", None), "weights": weights}
        arrays = {
            name: aligned(name, each, obj) for name, each in given.items() if each is not None
        }
        call = Call(op, dims, groups, arrays, skipna is not False, keep_attrs, options)
        return call.of_dataset(obj) if isinstance(obj, xr.Dataset) else call.of_array(obj)
