"""Selection: the best k elements, and exact quantiles. They run on the CPU, on every real dtype."""

from typing import Any, Literal, SupportsIndex

import numpy as np

from tenfold import _core, _incomplete
from tenfold._adapters.dask import is_array as is_dask_array
from tenfold._types import Array, ArrayLike, Axis, NanPolicy

Mode = Literal["largest", "smallest"]
Method = Literal["linear", "lower", "higher", "nearest", "midpoint"]


def top_k(
    x: ArrayLike,
    k: SupportsIndex,
    axis: SupportsIndex = -1,
    *,
    mode: Mode = "largest",
    where: ArrayLike | None = None,
    nan_policy: NanPolicy = "propagate",
) -> tuple[Array, Array]:
    """`(values, indices)` of the best `k` elements along an axis, best first.

    Of equal elements the lower index comes first, and NaNs come before all numbers. If skipping
    leaves fewer than `k`, the rest have index -1, and NaN or an integer type's far end.

    >>> values, indices = tenfold.top_k([3, 7, 1, 7], 2)
    >>> values.tolist(), indices.tolist()
    ([7, 7], [1, 3])
    """
    found: tuple[Any, Any] | None = _core.top_k(x, k, axis, mode, where, nan_policy, False)
    if found is not None:
        return found
    if is_dask_array(x):
        values, indices = _incomplete.dask().top_k(top_k, x, k, axis, mode, where, nan_policy)
        return values, indices
    x, where, is_masked = _incomplete.for_selection(x, where, nan_policy)
    values, indices = top_k(x, k, axis, mode=mode, where=where, nan_policy=nan_policy)
    if is_masked:
        return _incomplete.masked(values, indices < 0), _incomplete.masked(indices, indices < 0)
    return values, indices


def quantile(
    x: ArrayLike,
    q: ArrayLike,
    axis: Axis = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
    where: ArrayLike | None = None,
    nan_policy: NanPolicy = "propagate",
) -> Array:
    """As `numpy.quantile`, without a copy of `x`. The axes of `q` come first in the result.

    It has a mean's dtype, except that "lower", "higher" and "nearest" keep an integer type.

    >>> tenfold.quantile([1.0, 2.0, 3.0, 10.0], [0.25, 0.5]).tolist()
    [1.75, 2.5]
    """
    found = _core.quantile(x, q, axis, method, keepdims, where, nan_policy, False, False)
    if found is not None:
        return found
    if is_dask_array(x):
        options = {"method": method, "keepdims": keepdims, "nan_policy": nan_policy}
        return _incomplete.dask().quantile(quantile, x, q, axis, where, **options)
    x, where, is_masked = _incomplete.for_selection(x, where, nan_policy)
    slices: dict[str, Any] = {"keepdims": keepdims, "where": where, "nan_policy": nan_policy}
    found = quantile(x, q, axis, method=method, **slices)
    if is_masked:
        is_empty = _incomplete.find_empty_slices(x, {"axis": axis, **slices})
        return _incomplete.masked(found, np.full(np.shape(found), is_empty))
    return found


def median(
    x: ArrayLike,
    axis: Axis = None,
    *,
    method: Method = "linear",
    keepdims: bool = False,
    where: ArrayLike | None = None,
    nan_policy: NanPolicy = "propagate",
) -> Array:
    """`quantile(x, 0.5, ...)`.

    >>> tenfold.median([[1.0, 9.0, 2.0], [4.0, np.nan, 6.0]], 1, nan_policy="omit").tolist()
    [2.0, 5.0]
    """
    return quantile(
        x, 0.5, axis, method=method, keepdims=keepdims, where=where, nan_policy=nan_policy
    )
