"""Which of torch's reductions tenfold can stand in for, and with what call.

A route takes the arguments of an ATen op, and returns its results, or `Declined` to leave it to
torch. It declines wherever torch raises, warns or computes something else, and any error that it
raises is a real one. Nothing is decided by the size of a dimension that is kept, so a row's result
does not depend on its batch.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold._torch_internals import is_profiling
from tenfold.torch._library import OVERLOADS
from tenfold.torch._operations import OPERATIONS, Dim, Operation, compute, listed_dims

Route = Callable[..., Any]

FLOATS = frozenset([torch.float16, torch.bfloat16, torch.float32, torch.float64])
_INTEGERS = frozenset([torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64])
_INEXACT = FLOATS | {torch.complex64, torch.complex128}
NUMBERS = FLOATS | _INTEGERS
_ORDERED = NUMBERS | {torch.bool}
ALL = _ORDERED | _INEXACT


@dataclass(frozen=True, slots=True)
class Declined:
    reason: str
    is_exact: bool = False  # torch then has the same bits on any machine by itself


UNSUITED = Declined("torch refuses these arguments, or has another rule for them")
_BAD_DIMS = Declined("torch has its own rule or error for these dimensions")


def _are_valid(x: Tensor, dim: Dim) -> bool:
    if dim is None:
        return True
    dims, bound = [dim] if isinstance(dim, int) else dim, x.ndim or 1
    return len({d % bound for d in dims if -bound <= d < bound}) == len(dims)


@dataclass(frozen=True, slots=True)
class Direct:
    """The route of an op that takes tenfold's own arguments."""

    op: Operation
    dtypes: frozenset[torch.dtype]

    def __call__(self, x: Tensor, dim: Dim = None, keepdim: bool = False, **options: Any) -> Any:
        if x.dtype not in self.dtypes:
            return Declined(f"torch refuses {x.dtype} here, or has another rule for it")
        if not x.numel() or x.ndim > _core.max_rank:
            return Declined("the tensor is empty, or has too many dimensions")
        if not _are_valid(x, dim):
            return _BAD_DIMS
        # torch converts the input to `dtype` first, which only matters if that loses something.
        if (dtype := options.get("dtype")) is not None and not _holds(dtype, x.dtype):
            return Declined("`dtype` cannot hold the input")
        if is_profiling():
            return OVERLOADS[self.op.name](x, dim, keepdim, **options)
        return compute(self.op, x, dim, keepdim, options)


def _to(name: str, dtypes: frozenset[torch.dtype]) -> Route:
    return Direct(OPERATIONS[name], dtypes)


def _holds(wide: torch.dtype, narrow: torch.dtype) -> bool:
    if narrow not in _INEXACT:
        exact = (torch.int32, torch.float32) if narrow.itemsize <= 2 else ()
        return wide in (torch.int64, torch.float64, *exact)
    return wide in _INEXACT and torch.promote_types(narrow, wide) == wide


def _spread(name: str) -> Route:
    op, reduce = OPERATIONS[name], _to(name, _INEXACT)

    def route(x: Tensor, dim: Dim = None, *, correction: Any = None, keepdim: bool = False) -> Any:
        correction = op.defaults["correction"] if correction is None else correction
        if not _are_valid(x, dim):
            return _BAD_DIMS
        length = math.prod(x.shape[d] for d in listed_dims(op, x.ndim, dim))
        if isinstance(correction, complex) or not 0 <= correction < length:
            return Declined("torch warns of this correction, or refuses it")
        return reduce(x, dim, keepdim, correction=float(correction))

    return route


def _with_mean(spread: Route) -> Route:
    def route(x: Tensor, dim: Dim = None, *, keepdim: bool = False, **options: Any) -> Any:
        first = spread(x, dim, keepdim=keepdim, **options)
        return first if isinstance(first, Declined) else (first, _mean(x, dim, keepdim))

    return route


def _norm(
    x: Tensor, order: Any = 2, dim: Dim = None, keepdim: bool = False, *, dtype: Any = None
) -> Any:
    route = _NORMS.get(2 if order is None else order)
    if route is None or (dtype is not None and dtype not in FLOATS):
        return Declined("tenfold has no norm of this order or dtype")
    return route(x, dim, keepdim, dtype=dtype)


def _logsumexp(x: Tensor, dim: Dim, keepdim: bool = False) -> Any:
    return _BAD_DIMS if dim == [] else _logsumexp_over_some(x, dim, keepdim)


def _hash(x: Tensor, dim: Dim = None, *, keepdim: bool = False, mode: int = 0) -> Any:
    return _hash_xor(x, dim, keepdim) if mode == 0 else UNSUITED


_hash_xor = _to("hash_xor", _ORDERED)
_mean = _to("mean", _INEXACT)
_var, _std = _spread("var"), _spread("std")
_logsumexp_over_some = _to("logsumexp", _ORDERED)
# Complex input keeps torch's infinity norm. Its gradient looks for the result among magnitudes that
# torch has computed, and tenfold's may differ from those in the last bit.
_NORMS = {1: _to("norm1", _INEXACT), 2: _to("norm2", _INEXACT), math.inf: _to("absmax", FLOATS)}

# Other spellings, such as `torch.linalg.norm` and `var(unbiased=...)`, come down to these.
_OVERLOADS: list[tuple[str, str, Route]] = [
    ("sum", "default dim_IntList IntList_out", _to("sum", ALL)),
    ("mean", "default dim out dtype_out", _mean),
    ("prod", "default dim_int int_out", _to("prod", ALL)),
    ("amin", "default out", _to("min", _ORDERED)),
    ("amax", "default out", _to("max", _ORDERED)),
    ("min", "default unary_out", _to("min", _ORDERED)),
    ("max", "default unary_out", _to("max", _ORDERED)),
    ("min", "dim dim_min", _to("min_with_index", _ORDERED)),
    ("max", "dim dim_max", _to("max_with_index", _ORDERED)),
    ("aminmax", "default out", _to("minmax", _ORDERED)),
    ("argmin", "default out", _to("argmin", NUMBERS)),
    ("argmax", "default out", _to("argmax", NUMBERS)),
    ("any", "default dim dims all_out out dims_out", _to("any", ALL)),
    ("all", "default dim dims all_out out dims_out", _to("all", ALL)),
    ("count_nonzero", "default dim_IntList", _to("count_nonzero", ALL)),
    ("var", "correction correction_out", _var),
    ("std", "correction correction_out", _std),
    ("var_mean", "correction", _with_mean(_var)),
    ("std_mean", "correction", _with_mean(_std)),
    ("logsumexp", "default out", _logsumexp),
    ("hash_tensor", "default out", _hash),
    ("linalg_vector_norm", "default out", _norm),
    ("norm", "Scalar ScalarOpt_dim ScalarOpt_dtype ScalarOpt_dim_dtype out dtype_out", _norm),
]

ROUTES: dict[Any, Route] = {
    getattr(getattr(torch.ops.aten, name), overload): route
    for name, overloads, route in _OVERLOADS
    for overload in overloads.split()
}
