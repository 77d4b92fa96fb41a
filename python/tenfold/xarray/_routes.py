"""Which of xarray's own calls tenfold can stand in for, and how.

A route takes the function that it replaces, and then that one's arguments. It returns
`NotImplemented` wherever xarray would raise, or compute something else.
"""

import importlib.util
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np
import xarray as xr

import tenfold
from tenfold._adapters.dask import is_array as is_dask_array
from tenfold._select import Method
from tenfold.xarray._arrays import has_numbers
from tenfold.xarray._call import Call
from tenfold.xarray._labels import aligned, dims_in

Route = Callable[..., Any]

_ORDERED = ("min", "max", "argmin", "argmax", "median")


class Hook(NamedTuple):
    """Where a route goes. None of these places is public."""

    module: str
    path: str
    route: Route


def _suits(op: str, data: Any) -> bool:
    kinds = "iuf" if op == "median" else "biuf" if op in _ORDERED else "biufc"
    # A size that Dask does not know is NaN.
    return has_numbers(data) and data.dtype.kind in kinds and data.dtype.isnative and data.size > 0


def _policy(skipna: bool | None) -> dict[str, Any]:
    return {} if skipna is False else {"nan_policy": "omit"}


def _reduce(
    op: str, original: Any, data: Any, axis: Any = None, skipna: bool | None = None, **options: Any
) -> Any:
    least, ddof = options.pop("min_count", None), options.pop("ddof", 0)
    if not _suits(op, data) or axis == () or any(value is not None for value in options.values()):
        return NotImplemented
    if (least is not None and op not in ("sum", "prod")) or (ddof and op not in ("var", "std")):
        return NotImplemented
    chosen = _policy(skipna)
    if op in ("var", "std"):
        axes = range(data.ndim) if axis is None else np.atleast_1d(axis)
        if ddof >= math.prod(data.shape[i] for i in axes):
            return NotImplemented
        chosen["correction"] = ddof
    is_inexact = data.dtype.kind in "fc"
    may_miss = op.startswith("arg") and is_inexact and skipna is not False
    if (may_miss and is_dask_array(data)) or (least is not None and skipna and not is_inexact):
        return NotImplemented
    if op.startswith("arg") and isinstance(axis, tuple):
        return NotImplemented
    result = getattr(tenfold, op)(data, axis, **chosen)
    if may_miss and np.any(result < 0):
        return NotImplemented
    if least and is_inexact and skipna is not False:
        result = np.where(tenfold.count(data, axis, **chosen) < least, np.nan, result)
    if op == "median" and is_dask_array(data):  # Dask's own may be wider than the data
        result = result.astype(original(data[(slice(1),) * data.ndim], 0, skipna).dtype)
    return result


def _test(op: str, _: Any, data: Any, axis: Any = None, **options: Any) -> Any:
    """For `count`, `any` and `all`."""
    if not _suits(op, data) or options:
        return NotImplemented
    return getattr(tenfold, op)(data, axis, **_policy(op == "count"))


def _quantile(original: Any, variable: Any, q: Any, dim: Any = None, **options: Any) -> Any:
    method, skipna = options.get("method", "linear"), options.get("skipna")
    if (
        not _suits("median", variable.data)
        or method not in get_args(Method)
        or options.get("interpolation")
    ):
        return NotImplemented
    # xarray's own call on one element has the errors, the dimensions, the dtype and the attributes.
    first = xr.Variable(
        variable.dims, np.zeros((1,) * variable.ndim, variable.dtype), variable.attrs
    )
    like = original(first.chunk() if variable.chunks else first, q, dim, **options)
    axes = tuple(i for i, name in enumerate(variable.dims) if name not in like.dims)
    found = tenfold.quantile(
        variable.data, np.asarray(q, np.float64), axes, method=method, **_policy(skipna)
    )
    return xr.Variable(like.dims, found.astype(like.dtype), like.attrs)


def _weighted(
    op: str, _: Any, weighted: Any, array: Any, dim: Any = None, skipna: bool | None = None
) -> Any:
    weights = weighted.weights
    if not (_suits(op, array.data) and array.dtype.kind == "f" and _suits("max", weights.data)):
        return NotImplemented
    if weights.dtype == bool and op == "mean":
        weights = weights.astype(int)  # as xarray does, which widens the result
    try:
        dims, weights = dims_in(array, dim), aligned("weights", weights, array)
    except ValueError:
        return NotImplemented  # xarray broadcasts, or takes the labels that match
    if not all(
        name in array.coords and array[name].equals(each) for name, each in weights.coords.items()
    ):
        return NotImplemented
    return Call(op, dims, None, {"weights": weights}, skipna is not False, False, {}).of_array(
        array
    )


def _by_group(_: Any, data: Any, *by: Any, func: Any, **options: Any) -> Any:
    """For flox, to which xarray gives ids, with the reduced axes last."""
    op = func.removeprefix("nan") if isinstance(func, str) else None
    if op not in ("sum", "prod", "mean", "var", "std", "min", "max", "count") or len(by) != 1:
        return NotImplemented
    [ids], expected = by, options.get("expected_groups")
    fill, least = options.get("fill_value"), options.get("min_count") or 0
    axes = tuple(range(data.ndim - ids.ndim, data.ndim))
    given = np.atleast_1d(options.get("axis", axes)) % data.ndim
    if not (_suits(op, data) and data.dtype.kind == "f") or options.get("dtype") is not None:
        return NotImplemented
    if type(ids) is not np.ndarray or ids.dtype.kind != "i" or ids.shape != data.shape[axes[0] :]:
        return NotImplemented
    labels = expected[0] if isinstance(expected, tuple) else expected
    if (
        tuple(sorted(given)) != axes
        or labels is None
        or not np.array_equal(labels, range(len(labels)))
    ):
        return NotImplemented
    # Without a fill, xarray has made sure that no group is empty.
    is_filled = isinstance(fill, float) and math.isnan(fill) and op != "count"
    if least > is_filled or not (is_filled or fill is None):
        return NotImplemented
    chosen = _policy(op != func or op == "count") | {"by": ids, "groups": len(labels)}
    is_total = op in ("sum", "prod")  # the others give NaN for nothing by themselves
    if is_total and least:
        chosen["fill_value"] = fill
    if op in ("var", "std"):
        chosen["correction"] = (options.get("finalize_kwargs") or {}).get("ddof", 0)
    result = getattr(tenfold, op)(data, axes, **chosen)
    if is_total and is_filled and not least:  # a group that has only NaNs is not filled
        result = np.where(np.isin(labels, ids), result, fill)
    return result, np.asarray(labels)


def hooks() -> Iterator[Hook]:
    functions = "xarray.core.duck_array_ops"
    for op in ("sum", "prod", "mean", "var", "std", *_ORDERED):
        yield Hook(functions, op, partial(_reduce, op))
    for name in ("count", "array_any", "array_all"):
        yield Hook(functions, name, partial(_test, name.removeprefix("array_")))
    yield Hook("xarray", "Variable.quantile", _quantile)
    for op in ("sum", "mean"):
        yield Hook(
            "xarray.computation.weighted", f"Weighted._weighted_{op}", partial(_weighted, op)
        )
    # Without flox, xarray reduces each group with the functions above.
    if importlib.util.find_spec("flox"):
        yield Hook("flox.xarray", "groupby_reduce", _by_group)
