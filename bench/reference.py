"""Check a reduction's result against float64 arithmetic."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import tenfold

from .inputs import as_torch
from .peers import Axis, reduced_axes

_PIECE = 1 << 21  # elements widened at a time; a whole float8 input would take gigabytes

# What is done to each element, and how two such terms combine.
_RULES: dict[str, tuple[Callable[[Any], Any], np.ufunc]] = {
    "sum": (np.asarray, np.add),
    "mean": (np.asarray, np.add),
    "min": (np.asarray, np.minimum),
    "max": (np.asarray, np.maximum),
    "absmax": (np.abs, np.maximum),
    "norm1": (np.abs, np.add),
    "norm2": (np.square, np.add),
}
# Operations that do not split into pieces so simply, on the whole widened input.
_WHOLE: dict[str, Callable[[Any, Any], Any]] = {
    "argmin": np.argmin,
    "argmax": np.argmax,
    "var": np.var,
    "logsumexp": lambda x, axis: np.log(np.exp(x).sum(axis)),
}
_PAIRS = {"minmax": ("min", "max"), "max_with_index": ("max", "argmax")}
_EXTREMES = ("min", "max", "absmax")


def is_right(op: str, x: NDArray[Any], axis: Axis, result: Any) -> bool:
    if op in _PAIRS:
        return all(is_right(o, x, axis, r) for o, r in zip(_PAIRS[op], result, strict=True))
    if op in _WHOLE:
        return _agrees(op, result, _WHOLE[op](_widened(x), axis))
    return _agrees(op, result, _reduce(op, x, reduced_axes(axis, x.ndim)))


def is_right_skipping(op: str, x: NDArray[Any], axis: int, keep: NDArray[Any], result: Any) -> bool:
    start = {"initial": -np.inf} if op == "max" else {}
    with warnings.catch_warnings(action="ignore"):  # of slices in which nothing is left
        want = getattr(np, op)(_widened(x), axis, where=keep, **start)
    got, left = np.asarray(result), np.broadcast_to(keep, x.shape).any(axis) | (op == "sum")
    if got.shape != want.shape or not np.isnan(got[~left]).all():
        return False
    return _agrees(op, got[left], want[left])


def is_right_stats(x: NDArray[Any], axis: int, result: tenfold.Stats) -> bool:
    wide = _widened(x)
    finite = np.isfinite(wide)
    low = wide.min(axis, where=finite, initial=np.inf)
    high = wide.max(axis, where=finite, initial=-np.inf)
    want = {
        "count": np.full(low.shape, x.shape[axis]),
        "nan_count": np.isnan(wide).sum(axis),
        "inf_count": np.isinf(wide).sum(axis),
        "zero_count": (wide == 0).sum(axis),
        "first_nonfinite": np.where(finite.all(axis), -1, finite.argmin(axis)),
        "min": low,
        "max": high,
        "absmax": np.maximum(high, -low),
        "mean": wide.mean(axis, where=finite),
        "std": wide.std(axis, where=finite),
        "norm2": np.sqrt(np.square(wide).sum(axis, where=finite)),
    }
    return all(_agrees(name, getattr(result, name), value) for name, value in want.items())


def _widened(x: NDArray[Any]) -> NDArray[np.float64]:
    return as_torch(x).double().numpy()


def _agrees(op: str, result: Any, expected: Any) -> bool:
    got, want = np.asarray(result), np.asarray(expected)
    if got.shape != want.shape:
        return False
    if got.dtype.kind in "iu" or op in _EXTREMES:
        return np.array_equal(got.astype(np.float64), want)
    # One rounding to the result's type, plus the error of the sum where its terms cancel.
    rtol = torch.finfo(as_torch(got).dtype).eps + (1e-5 if op in ("var", "std") else 0)
    atol = 1e-6 * np.abs(want).max()
    return np.allclose(got.astype(np.float64), want, rtol, atol)


def _reduce(op: str, x: NDArray[Any], axes: tuple[int, ...]) -> NDArray[np.float64]:
    term, combine = _RULES[op]
    outer = int(np.argmax(x.strides))
    pieces = np.array_split(x, min(x.shape[outer], 1 + x.size // _PIECE), outer)
    parts = [combine.reduce(term(_widened(piece)), axes, keepdims=True) for piece in pieces]
    total = combine.reduce(np.concatenate(parts, outer), axes)
    if op == "mean":
        total = total / (x.size // total.size)
    return np.asarray(np.sqrt(total) if op == "norm2" else total)
