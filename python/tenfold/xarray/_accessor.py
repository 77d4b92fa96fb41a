"""`.tenfold`, with a method for each reduction that has one result."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from tenfold._table import OPERATIONS
from tenfold.xarray._call import Call
from tenfold.xarray._labels import Groups, Labelled, aligned, dims_in

_METHOD_DOC = """`tenfold.{op}` over `dim`: a name, several, or by default all, or those of `by`.

`by` holds labels of any type. It, `weights` and `where` are DataArrays or names, such as
`by="time.month"`. Other options are the function's own, and `ddof` stands for `correction`.
"""


def _reduce(
    op: str,
    obj: Labelled,
    dim: Any,
    by: Any,
    weights: Any,
    skipna: bool | None,
    keep_attrs: bool,
    options: dict[str, Any],
) -> Any:
    for name in {"axis", "keepdims", "out", "groups", "offsets", "nan_policy"} & set(options):
        raise TypeError(f"{name}: the accessor takes dim, by and skipna, and not this option")
    if "ddof" in options:
        options["correction"] = options.pop("ddof")
    groups = None if by is None else Groups.of(by, obj)
    dims = dims_in(obj, groups.ids.dims if groups and dim is None else dim)
    given = {"where": options.pop("where", None), "weights": weights}
    arrays = {name: aligned(name, each, obj) for name, each in given.items() if each is not None}
    call = Call(op, dims, groups, arrays, skipna is not False, keep_attrs, options)
    return call.of_dataset(obj) if isinstance(obj, xr.Dataset) else call.of_array(obj)


def _method(op: str) -> Callable[..., Any]:
    def method(
        self: "Accessor",
        dim: Any = None,
        *,
        by: Any = None,
        weights: Any = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> Any:
        return _reduce(op, self._obj, dim, by, weights, skipna, keep_attrs, options)

    method.__name__, method.__qualname__ = op, f"Accessor.{op}"
    method.__doc__ = _METHOD_DOC.format(op=op.replace("idx", "arg"))
    return method


class Accessor:
    """Reductions that keep labels, skip NaNs by default, and leave Dask arrays lazy."""

    def __init__(self, obj: Labelled) -> None:
        self._obj = obj

    median = _method("median")
    idxmin = _method("idxmin")
    idxmax = _method("idxmax")

    def quantile(
        self,
        q: Any,
        dim: Any = None,
        *,
        by: Any = None,
        weights: Any = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> Any:
        """Exact quantiles as float64, along the dimension `quantile` if `q` has several."""
        options["q"] = np.asarray(q, np.float64)
        if options["q"].ndim > 1:
            raise ValueError(f"q: expected a number or a list, got shape {options['q'].shape}")
        return _reduce("quantile", self._obj, dim, by, weights, skipna, keep_attrs, options)


for _name, _op in OPERATIONS.items():
    if len(_op.results) == 1 and not _name.startswith("hash_"):
        setattr(Accessor, _name, _method(_name))

xr.register_dataarray_accessor("tenfold")(Accessor)
xr.register_dataset_accessor("tenfold")(Accessor)
