"""The ways to write each reduction in NumPy and torch. The fastest of them is the one to beat."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .contest import Call
from .inputs import as_torch

Axis = int | tuple[int, ...] | None
_Spellings = dict[str, Callable[[Any, Any], Any]]


def _vector_norm(order: float, dtype: torch.dtype | None = None) -> Callable[[Any, Any], Any]:
    return lambda t, axis: torch.linalg.vector_norm(t, order, axis, dtype=dtype)


def _mean_by_sum(t: torch.Tensor, axis: Axis) -> torch.Tensor:
    total = t.sum(axis)
    return total / (t.numel() // total.numel())


def _var_by_centring(t: torch.Tensor, axis: Axis) -> torch.Tensor:
    return (t - t.mean(axis, keepdim=True)).square_().mean(axis)


def _torch_prod(t: torch.Tensor, axis: Axis) -> torch.Tensor:
    if axis is None:
        return t.prod()
    for one in reversed(reduced_axes(axis, t.ndim)):
        t = t.prod(one)
    return t


def _numpy_logsumexp(x: NDArray[Any], axis: Axis) -> Any:
    x = x.astype(np.float64) if x.dtype.kind in "iu" else x
    top = x.max(axis, keepdims=True)
    shifted = x - top
    return np.log(np.exp(shifted, out=shifted).sum(axis)) + top.squeeze(axis)


def _numpy_max_with_index(x: NDArray[Any], axis: int) -> Any:
    indices = x.argmax(axis, keepdims=True)
    return np.take_along_axis(x, indices, axis).squeeze(axis), indices.squeeze(axis)


_TORCH: dict[str, _Spellings] = {
    "sum": {"sum": torch.sum},
    "mean": {"mean": torch.mean, "sum/n": _mean_by_sum},
    "min": {"amin": torch.amin},
    "max": {"amax": torch.amax},
    "absmax": {
        "vector_norm": _vector_norm(math.inf),
        "abs.amax": lambda t, axis: t.abs().amax(axis),
        "amax,amin": lambda t, axis: torch.maximum(t.amax(axis), -t.amin(axis)),
    },
    "norm1": {"vector_norm": _vector_norm(1), "abs.sum": lambda t, axis: t.abs().sum(axis)},
    "norm2": {
        "vector_norm": _vector_norm(2),
        "square.sum": lambda t, axis: t.square().sum(axis).sqrt(),
    },
    # Along an axis, min and max give the index too, and are often faster than argmin and argmax.
    "argmin": {"argmin": torch.argmin, "min": lambda t, axis: t.min(axis or 0).indices},
    "argmax": {"argmax": torch.argmax, "max": lambda t, axis: t.max(axis or 0).indices},
    "max_with_index": {"max": torch.max},
    "minmax": {
        "aminmax": lambda t, axis: torch.aminmax(t, dim=axis),
        "amin,amax": lambda t, axis: (t.amin(axis), t.amax(axis)),
    },
    "var": {"var": lambda t, axis: t.var(axis, correction=0), "two passes": _var_by_centring},
    "std": {"std": lambda t, axis: t.std(axis, correction=0)},
    "logsumexp": {"logsumexp": lambda t, axis: t.logsumexp(reduced_axes(axis, t.ndim))},
    "prod": {"prod": _torch_prod},
    "any": {"any": torch.any},
    "all": {"all": torch.all},
    "count_nonzero": {"count_nonzero": torch.count_nonzero},
}
_NUMPY: dict[str, _Spellings] = {
    "sum": {"sum": np.ndarray.sum},
    "mean": {"mean": np.ndarray.mean},
    "min": {"min": np.ndarray.min},
    "max": {"max": np.ndarray.max},
    "absmax": {"max,min": lambda x, axis: np.maximum(x.max(axis), -x.min(axis))},
    "norm1": {"abs.sum": lambda x, axis: np.abs(x).sum(axis)},
    "norm2": {"einsum": lambda x, axis: np.sqrt(sum_of_squares(x, axis))},
    "argmin": {"argmin": np.ndarray.argmin},
    "argmax": {"argmax": np.ndarray.argmax},
    "max_with_index": {"argmax,take": _numpy_max_with_index},
    "minmax": {"min,max": lambda x, axis: (x.min(axis), x.max(axis))},
    "var": {"var": np.var},
    "std": {"std": np.std},
    "logsumexp": {"exp.sum": _numpy_logsumexp},
    "prod": {"prod": np.ndarray.prod},
    "any": {"any": np.ndarray.any},
    "all": {"all": np.ndarray.all},
    "count_nonzero": {"count_nonzero": np.count_nonzero},
}

_ANY_KIND: dict[str, _Spellings] = {
    "absmax": {"abs.max": lambda x, axis: np.abs(x).max(axis)},
    "norm2": {"vector_norm": lambda x, axis: np.linalg.vector_norm(x, axis=axis)},
}
_FEW = 1 << 14  # elements, for which NumPy's cheap calls can make up for its slow narrow floats


def reduced_axes(axis: Axis, rank: int) -> tuple[int, ...]:
    return tuple(range(rank)) if axis is None else (axis,) if isinstance(axis, int) else axis


def numpy_is_slow(x: NDArray[Any]) -> bool:
    """NumPy converts narrow floats one element at a time and takes seconds, so it is left out."""
    return x.itemsize <= 2 and x.dtype.kind not in "iu"


def peer_calls(op: str, x: NDArray[Any], axis: Axis) -> dict[str, Call]:
    t = as_torch(x)
    if t.is_floating_point() and x.itemsize == 1:  # torch cannot reduce float8 without widening
        return {
            f"torch {name}": partial(_widened, spelling, t, axis)
            for name, spelling in _TORCH[op].items()
        }
    calls: dict[str, Call] = {f"torch {k}": partial(f, t, axis) for k, f in _TORCH[op].items()}
    if numpy_is_slow(x):
        if op == "norm2":
            calls["torch norm as f32"] = partial(_vector_norm(2, torch.float32), t, axis)
        return calls
    calls |= {f"numpy {k}": partial(f, x, axis) for k, f in _NUMPY[op].items()}
    return calls | _blas_calls(op, x, axis) if t.is_floating_point() else calls


def plain_calls(op: str, x: NDArray[Any], axis: Axis) -> dict[str, Call]:
    """Those of `peer_calls` that give the right answer for any dtype and shape, or raise."""
    calls = peer_calls(op, x, axis)
    if numpy_is_slow(x) and x.size <= _FEW:
        calls |= {f"numpy {k}": partial(f, x, axis) for k, f in _NUMPY[op].items()}
    unfit = {"torch min", "torch max"} if axis is None and x.ndim > 1 else set()
    if x.dtype.kind in "iuc":  # negation and squares wrap, or miss the imaginary part
        unfit |= {"torch amax,amin", "torch square.sum", "torch two passes"}
        unfit |= {"numpy max,min", "numpy einsum"}
        calls |= {f"numpy {k}": partial(f, x, axis) for k, f in _ANY_KIND.get(op, {}).items()}
    return {name: call for name, call in calls.items() if name not in unfit}


def _blas_calls(op: str, x: NDArray[Any], axis: Axis) -> dict[str, Call]:
    """Reductions written as products, which both libraries hand to a tuned BLAS."""
    t = as_torch(x)
    if op == "norm2" and x.ndim == 1:
        return {"numpy dot": lambda: np.sqrt(x @ x), "torch dot": lambda: (t @ t).sqrt()}
    if op in ("sum", "mean") and x.ndim == 2 and isinstance(axis, int):
        weights = np.full(x.shape[axis], 1 if op == "sum" else 1 / x.shape[axis], x.dtype)
        rows = x if axis == 1 else x.T
        return {
            "numpy matmul": partial(np.matmul, rows, weights),
            "torch mv": partial(torch.mv, as_torch(rows), as_torch(weights)),
        }
    return {}


def _widened(spelling: Callable[[Any, Any], Any], t: torch.Tensor, axis: Axis) -> Any:
    return spelling(t.bfloat16(), axis)


def sum_of_squares(x: NDArray[Any], axis: Axis) -> Any:
    if x.ndim == 1:
        return x @ x
    every = list(range(x.ndim))
    kept = [i for i in every if i not in reduced_axes(axis, x.ndim)]
    return np.einsum(x, every, x, every, kept)
