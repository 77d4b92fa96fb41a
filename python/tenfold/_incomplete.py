"""Reductions of arrays that the extension hands back: lazy ones, and those with missing elements.

In all of these, `op` names the function, and `arguments` are the caller's others, by name.
"""

from typing import Any, NamedTuple

import numpy as np

from tenfold import _core, _reductions
from tenfold._adapters import Adapted, NDArray, Use, nulls, present_among, unwrap
from tenfold._adapters.adapted import Missing
from tenfold._adapters.numpy import is_masked_array
from tenfold._table import OPERATIONS
from tenfold._types import NanPolicy

Arguments = dict[str, Any]


class Unless(NamedTuple):
    """A `where` that keeps the elements whose flag is not set. It spares inverting a mask."""

    flags: NDArray


def dask() -> Any:
    from tenfold import _dask  # not at the top, because it imports Dask

    return _dask


def reduce(op: str, x: Adapted, arguments: Arguments) -> Any:
    if x.missing is None:
        return dask().reduce(op, x.source, **arguments)
    values, plain = _complete(op, x.source, x.missing, arguments)
    if x.missing.nan_dtype is not None:
        return getattr(_reductions, op)(values, **plain)
    return _reduce_masked(op, values, plain, arguments.get("out"))


def explain(op: str, x: Adapted, arguments: Arguments) -> str:
    if x.missing is None:
        raise TypeError(
            "x: expected an array in memory, got a Dask array, whose chunks have no layout "
            "yet. Explain one of them, such as x.blocks[0].compute()."
        )
    values, plain = _complete(op, x.source, x.missing, arguments)
    return _core.explain(op, {"x": values, **plain})


def for_selection(x: Any, where: Any, nan_policy: str) -> tuple[Any, Any, bool]:
    """A complete array for `top_k` or `quantile`, its `where`, and whether results get a mask."""
    values, _, _, missing, _ = unwrap(x, "x", Use.DIFFERENTIATE)
    assert missing is not None
    is_masked = missing.nan_dtype is None
    if missing.nan_dtype is not None:
        if nan_policy != "omit":
            nulls.refuse_rounding(values, missing.nan_dtype, "x")
        if not nulls.would_round(values, missing.nan_dtype).any():
            return nulls.with_nans(values, missing), where, False
    return values, _skipping(missing.flags, {"where": where})["where"], is_masked


def _complete(
    op: str, values: NDArray, missing: Missing, arguments: Arguments
) -> tuple[NDArray, Arguments]:
    """The same call with no missing elements: they become NaNs, or are left to `where`."""
    arguments = _with_axes(values.shape, arguments)
    if missing.nan_dtype is None:
        if "where" not in OPERATIONS[op].options:
            raise TypeError("x: expected an array without a mask, as a hash cannot skip elements")
        if "out" in arguments:
            arguments["out"] = _data_of(arguments["out"])
        return values, _skipping(missing.flags, arguments)
    if (rounded := nulls.would_round(values, missing.nan_dtype)).any():
        if arguments.get("nan_policy") == "omit":
            return values, _skipping(missing.flags, arguments)
        if not _nans_decide(op, rounded, missing.flags, arguments):
            nulls.refuse_rounding(values, missing.nan_dtype, "x")
    return nulls.with_nans(values, missing), arguments


def _with_axes(shape: tuple[int, ...], arguments: Arguments) -> Arguments:
    """A copy with `axis` and `keepdims` in place of `out_shape`, which only `reduce` takes."""
    arguments = dict(arguments)
    if (out_shape := arguments.pop("out_shape", None)) is None:
        return arguments
    checked = _core.Partial(
        "any", shape, bool, {"axis": arguments.get("axis"), "out_shape": out_shape}
    )
    return arguments | {"axis": checked.axes(), "keepdims": True}


def _skipping(flags: Any, arguments: Arguments) -> Arguments:
    if flags is np.ma.nomask:
        return arguments
    if (where := arguments.get("where")) is None:
        return arguments | {"where": Unless(np.asarray(flags))}
    return arguments | {"where": present_among(where, flags)}


def _nans_decide(op: str, rounded: NDArray, is_null: NDArray, arguments: Arguments) -> bool:
    """Whether each slice with an integer that would be rounded has a NaN, and so needs no more."""
    if "nan_policy" not in OPERATIONS[op].options:
        return False
    slices = {} if arguments.get("nan_policy") == "raise" else _slices(arguments)
    has_rounded, has_null = (
        _reductions.any(flags, where=arguments.get("where"), **slices)
        for flags in (rounded, is_null)
    )
    return bool(np.all(has_rounded <= has_null))


def _slices(arguments: Arguments) -> Arguments:
    """The arguments that say which elements each result has."""
    names = ("axis", "keepdims", "by", "groups", "offsets")
    return {name: arguments[name] for name in names if name in arguments}


def _reduce_masked(op: str, values: NDArray, arguments: Arguments, out: Any) -> Any:
    """Results are masked where nothing was left, but not a count of 0, nor a `fill_value`."""
    is_empty = find_empty_slices(values, arguments)  # first, as `out` may overlap the input
    returned = getattr(_reductions, op)(values, **arguments)
    names = OPERATIONS[op].results
    filled = OPERATIONS[op].filled if arguments.get("fill_value") is not None else ()
    masks = [is_empty & ("count" not in (op, name) and name not in filled) for name in names]
    if out is not None:
        for each, mask in zip(out if len(names) > 1 else [out], masks, strict=True):
            if is_masked_array(each):
                each.mask = mask
        return out
    if len(names) == 1:
        return masked(returned, masks[0])
    return tuple(map(masked, returned, masks))


def find_empty_slices(values: NDArray, arguments: Arguments) -> Any:
    slices = _slices(arguments)
    where, omits = arguments.get("where"), arguments.get("nan_policy") == "omit"
    if isinstance(where, Unless) and not (omits and values.dtype.kind not in "biu"):
        return _reductions.all(where.flags, **slices)
    policy: NanPolicy = "omit" if omits else "propagate"
    return _reductions.count(values, where=where, nan_policy=policy, **slices) == 0


def _data_of(out: Any) -> Any:
    if isinstance(out, tuple):
        return tuple(map(_data_of, out))
    return out.data if is_masked_array(out) else out


def masked(result: Any, mask: Any) -> Any:
    if isinstance(result, np.ndarray):
        return np.ma.MaskedArray(result, mask)
    return np.ma.masked if mask else result
