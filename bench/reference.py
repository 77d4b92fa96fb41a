"""Check a reduction's result against float64 arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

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


def is_right(op: str, x: NDArray[Any], axis: Axis, result: Any) -> bool:
    got, want = np.asarray(result), _reduce(op, x, reduced_axes(axis, x.ndim))
    if got.shape != want.shape:
        return False
    if got.dtype.kind in "iu" or _RULES[op][1] is not np.add:
        return np.array_equal(got.astype(np.float64), want)
    # One rounding to the result's type, plus the error of the sum where its terms cancel.
    rtol, atol = torch.finfo(as_torch(got).dtype).eps, 1e-6 * np.abs(want).max()
    return np.allclose(got.astype(np.float64), want, rtol, atol)


def _reduce(op: str, x: NDArray[Any], axes: tuple[int, ...]) -> NDArray[np.float64]:
    term, combine = _RULES[op]
    outer = int(np.argmax(x.strides))
    pieces = np.array_split(x, min(x.shape[outer], 1 + x.size // _PIECE), outer)
    parts = [
        combine.reduce(term(as_torch(piece).double().numpy()), axes, keepdims=True)
        for piece in pieces
    ]
    total = combine.reduce(np.concatenate(parts, outer), axes)
    if op == "mean":
        total = total / (x.size // total.size)
    return np.asarray(np.sqrt(total) if op == "norm2" else total)
