"""One reduction of a labelled object."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

import tenfold
from tenfold._adapters.dask import is_array as is_dask_array
from tenfold.xarray._arrays import has_numbers
from tenfold.xarray._labels import Groups, Labelled, spread

_SEARCHES = {"idxmin": "argmin", "idxmax": "argmax"}
_SELECTIONS = ("median", "quantile")
# xarray leaves a variable as it is, if it has none of the dimensions.
_KEEPS = ("sum", "prod", "mean", "min", "max", "median", "argmin", "argmax", *_SEARCHES)


@dataclass(frozen=True)
class Call:
    op: str
    dims: list[Hashable]
    groups: Groups | None
    arrays: dict[str, xr.DataArray]  # `where` and `weights`, if they were given
    skipna: bool
    keep_attrs: bool
    options: dict[str, Any]

    def __post_init__(self) -> None:
        if self.groups and (kept := [d for d in self.groups.ids.dims if d not in self.dims]):
            raise ValueError(f"dim: expected the dimensions of by among it, but it lacks {kept}")
        if self.op in _SEARCHES and len(self.dims) != 1:
            raise ValueError(f"dim: expected one dimension for {self.op}, got {self.dims}")
        if "weights" in self.arrays and self.op not in ("sum", "mean"):
            raise TypeError(f"weights: expected none for {self.op}, as only sum and mean take them")

    def of_array(self, array: xr.DataArray) -> xr.DataArray:
        if not has_numbers(array.data):
            if not self._is_xarrays_too:
                raise TypeError(
                    f"{array.name or 'x'}: expected numbers for this {self.op}, got {array.dtype}"
                )
            result: xr.DataArray = self._by_xarray(array)
            return result
        variable = self._of_variable(array.variable, array)
        return xr.DataArray(
            variable, self._coords(array), name=self.dims[0] if self.op in _SEARCHES else array.name
        )

    def of_dataset(self, dataset: xr.Dataset) -> xr.Dataset:
        results: dict[Hashable, xr.Variable] = {}
        for name, array in dataset.data_vars.items():
            if has_numbers(array.data):
                results[name] = self._of_variable(array.variable, dataset)
            elif set(self.dims) & set(array.dims):
                if self._is_xarrays_too:  # otherwise it is dropped, as from xarray's own sum
                    results.update(self._by_xarray(dataset[[name]]).data_vars.variables)
            elif self.op == "count":
                results[name] = self._untouched(array.count((), keep_attrs=True).variable)
            else:
                results[name] = self._untouched(array.variable)
        if self.groups:
            results = {
                name: each.transpose(self.groups.name, ...) for name, each in results.items()
            }
        return xr.Dataset(results, self._coords(dataset), dataset.attrs if self.keep_attrs else {})

    @property
    def _is_xarrays_too(self) -> bool:
        return hasattr(xr.DataArray, self.op) and not self.arrays

    def _coords(self, obj: Labelled) -> xr.Coordinates:
        gone = [name for name, each in obj.coords.items() if set(each.dims) & set(self.dims)]
        coords = obj.coords.to_dataset().drop_vars(gone).coords
        if self.groups:
            coords = coords.assign({self.groups.name: self.groups.coordinate})
        if self.op == "quantile":
            coords = coords.assign(quantile=self.options["q"])
        return coords

    def _untouched(self, variable: xr.Variable) -> xr.Variable:
        kept = xr.Variable(variable.dims, variable.data, variable.attrs if self.keep_attrs else {})
        return self._for_each_group(kept)

    def _for_each_group(self, variable: xr.Variable) -> xr.Variable:
        if not self.groups:
            return variable
        repeated: xr.Variable = variable.set_dims(
            {self.groups.name: len(self.groups.labels), **variable.sizes}
        )
        return repeated

    def _by_xarray(self, obj: Labelled) -> Any:
        """For dates, strings and the like."""
        options = dict(self.options)
        if "correction" in options:
            options["ddof"] = options.pop("correction")
        if self.op not in ("count", "any", "all"):
            options["skipna"] = None if self.skipna else False
        reducer: Any = obj.groupby(self.groups.source) if self.groups else obj
        dims = [dim for dim in self.dims if dim in obj.dims]
        return getattr(reducer, self.op)(
            dim=dims[0] if len(dims) == 1 else dims, keep_attrs=self.keep_attrs, **options
        )

    def _of_variable(self, variable: xr.Variable, obj: Labelled) -> xr.Variable:
        attrs = variable.attrs if self.keep_attrs else {}
        keeps = self.op in _KEEPS or (self.op == "quantile" and variable.ndim > 0)
        if keeps and not set(self.dims) & set(variable.dims) and not self.arrays:
            return self._untouched(variable)
        # As in xarray's arithmetic, a variable gains the dimensions of what it is combined with.
        for array in self.arrays.values():
            variable = variable.set_dims({**variable.sizes, **array.sizes})
        if self.groups and set(self.groups.ids.dims) & set(variable.dims):
            variable = variable.set_dims({**variable.sizes, **self.groups.ids.sizes})
            result = self._in_groups(variable, self.groups)
        else:
            kept = [dim for dim in variable.dims if dim not in self.dims]
            result = self._for_each_group(
                xr.Variable(self._leading + kept, self._reduce(variable, self.arrays))
            )
        if self.op in _SEARCHES:
            result = self._labels_at(result, obj, may_miss=self._may_miss(variable))
        result.attrs = attrs
        return result

    @property
    def _leading(self) -> list[Hashable]:
        return ["quantile"] if self.op == "quantile" and np.ndim(self.options["q"]) else []

    def _reduce(self, variable: xr.Variable, arrays: dict[str, Any], **grouping: Any) -> Any:
        op = _SEARCHES.get(self.op, self.op)
        options = self.options | grouping
        options |= {name: spread(array.variable, variable.dims) for name, array in arrays.items()}
        if op not in ("any", "all") and self.skipna:  # to xarray, a NaN is true
            options["nan_policy"] = "omit"
        data = variable.data
        if not is_dask_array(data) and any(map(is_dask_array, options.values())):
            data = variable.chunk().data
        axes = tuple(i for i, dim in enumerate(variable.dims) if dim in self.dims)
        result = getattr(tenfold, op)(data, axis=axes, **options)
        # xarray's quantiles are float64, and its medians of integers too.
        is_wide = op == "quantile" or (op == "median" and variable.dtype.kind != "f")
        return result.astype(np.float64) if is_wide else result

    def _in_groups(self, variable: xr.Variable, groups: Groups) -> xr.Variable:
        reduced = [dim for dim in variable.dims if dim in self.dims]
        dims = [
            groups.name if dim == reduced[0] else dim
            for dim in variable.dims
            if dim not in reduced[1:]
        ]
        if self.op in _SELECTIONS:
            result = self._group_by_group(variable, groups)
        else:
            ids = spread(groups.ids, reduced)
            if is_dask_array(variable.data) and len(reduced) > groups.ids.ndim:
                ids = spread(groups.ids.chunk(), reduced)  # lazily, as they are broadcast next
            by = np.broadcast_to(ids, [variable.sizes[dim] for dim in reduced])
            result = xr.Variable(
                dims, self._reduce(variable, self.arrays, by=by, groups=len(groups.labels))
            )
        # xarray puts the groups in place of their one dimension, and otherwise last.
        places = [
            groups.name if dim in groups.ids.dims and groups.ids.ndim == 1 else dim
            for dim in variable.dims
        ]
        return result.transpose(*(dim for dim in places if dim in result.dims), ...)

    def _group_by_group(self, variable: xr.Variable, groups: Groups) -> xr.Variable:
        kept = self._leading + [dim for dim in variable.dims if dim not in self.dims]
        each = []
        for number in range(len(groups.labels)):
            is_member = xr.DataArray(groups.ids == number)
            if groups.ids.ndim == 1:
                members = {groups.ids.dims[0]: np.flatnonzero(is_member)}
                part = variable.isel(members)
                arrays = {
                    name: array.isel(members, missing_dims="ignore")
                    for name, array in self.arrays.items()
                }
            else:
                part, arrays = (
                    variable,
                    {"where": is_member & (self.arrays.get("where", True) != 0)},
                )
            each.append(xr.Variable(kept, self._reduce(part, arrays)))
        joined: xr.Variable = xr.Variable.concat(each, groups.name)
        return joined

    def _may_miss(self, variable: xr.Variable) -> bool:
        return "where" in self.arrays or (self.skipna and variable.dtype.kind not in "biu")

    def _labels_at(self, indices: xr.Variable, obj: Labelled, *, may_miss: bool) -> xr.Variable:
        if self.dims[0] not in obj.coords:
            raise KeyError(f"dim: expected a dimension that has labels, got {self.dims[0]!r}")
        labels = obj[self.dims[0]].to_numpy()
        data = indices.data
        found = (
            data.map_blocks(labels.take, dtype=labels.dtype)
            if is_dask_array(data)
            else labels[data]
        )
        result = xr.Variable(indices.dims, found)
        # A NaN for a missing label makes integer labels floats, so that is avoided where it can be.
        is_missing = may_miss and (is_dask_array(data) or (data < 0).any())
        return result.where(indices >= 0) if is_missing else result
