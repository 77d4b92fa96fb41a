"""The table of operations under torch's conventions: dimensions, result types and the kernel."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from tenfold import _core, _reductions, _table
from tenfold._torch_internals import check_value, may_have_tangents, never_traced
from tenfold.torch._keywords import KEYWORDS

Dim = int | Sequence[int] | None
Options = dict[str, Any]

_NO_DTYPE = {"dtype": None}


@dataclass(frozen=True, slots=True, eq=False)
class Operation(_table.Operation):
    reduce: Callable[..., Any]  # the plain function
    defaults: Options  # of the keywords that the op takes
    is_logical: bool  # for `any` and `all`, an empty `dim` means no dimensions, not all of them


OPERATIONS = {
    name: Operation(
        **asdict(row),
        reduce=getattr(_reductions, name),
        defaults={key: each.default for key, each in KEYWORDS.items() if key in row.options},
        is_logical=name in ("any", "all"),
    )
    for name, row in _table.OPERATIONS.items()
}


@never_traced
def compute(op: Operation, x: Tensor, dim: Dim, keepdim: bool, options: Options) -> Any:
    """Runs an op, and records no gradient. A missing option has the plain function's default."""
    if may_have_tangents() or x.requires_grad:
        x = x.detach()
    dtype = options.get("dtype")
    if dtype is None and not x.dtype.is_floating_point:
        dtype = _dtype_to_request(op, x.dtype, None, torch.get_default_dtype())
        if dtype is not None:
            options = options | {"dtype": dtype}
    axis = None if _means_all(op, dim) else dim
    try:
        # Unpacking the options is a noticeable part of a tiny call, and most calls have none.
        if not options or options == _NO_DTYPE:
            results = op.reduce(x, axis, keepdims=keepdim)
        else:
            results = op.reduce(x, axis, keepdims=keepdim, **options)
    except (TypeError, ValueError) as error:
        refusal = error
    else:
        return _core.resizable(results) if x.is_cpu else results
    # If the dimensions are to blame, this raises an error that says `dim` in place of `axis`.
    is_grouped = "by" in options or "offsets" in options
    listed_dims(op, x.ndim, dim) if is_grouped else reduced_dims(op, x, dim)
    raise refusal


def empty_results(
    op: Operation,
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    where: Tensor | None = None,
    **options: Any,
) -> Any:
    """The rule for fake and meta tensors, whose sizes may be symbols."""
    dtype = options.get("dtype")
    dims = reduced_dims(op, x, dim)
    shape = [1 if d in dims else size for d, size in enumerate(x.shape) if keepdim or d not in dims]
    results = tuple(x.new_empty(shape, dtype=each) for each in result_dtypes(op, x.dtype, dtype))
    return results if len(results) > 1 else results[0]


def reduced_dims(op: Operation, x: Tensor, dim: Dim) -> list[int]:
    """The sorted dimensions, none negative. It refuses an empty one if the op needs elements."""
    dims = listed_dims(op, x.ndim, dim)
    for d in dims if op.needs_elements else ():
        check_value(x.shape[d] != 0, lambda: f"x: {op.name} expected elements to reduce, got none")
    return dims


def listed_dims(op: Operation, rank: int, dim: Dim) -> list[int]:
    if _means_all(op, dim):
        return list(range(rank))
    given = as_indices(dim)
    bound = max(rank, 1)  # a scalar takes 0 and -1
    if not all(-bound <= d < bound for d in given):
        raise IndexError(f"dim: expected dimensions from {-bound} to {bound - 1}, got {dim}")
    dims = sorted({d % bound for d in given})
    if len(dims) < len(given):
        raise ValueError(f"dim: expected each dimension once, got {dim}")
    return dims if rank else []


def as_indices(dim: Any) -> list[int]:
    given = dim if isinstance(dim, list | tuple) else [dim]
    if any(isinstance(each, bool) or not hasattr(each, "__index__") for each in given):
        raise TypeError(f"dim: expected None, an int or a tuple of ints, got {dim!r}")
    return [operator.index(each) for each in given]


def result_dtypes(op: Operation, x: torch.dtype, dtype: torch.dtype | None) -> list[torch.dtype]:
    return _core_dtypes(op, x, _dtype_to_request(op, x, dtype, torch.get_default_dtype()))


def follows_numpy(op: Operation, x: torch.dtype) -> bool:
    """Whether tenfold's plain function gives torch's result types without being asked to."""
    return _dtype_to_request(op, x, None, torch.get_default_dtype()) is None


def _means_all(op: Operation, dim: Dim) -> bool:
    return dim is None or (not op.is_logical and isinstance(dim, (list, tuple)) and not dim)


@cache
def _core_dtypes(op: Operation, x: torch.dtype, dtype: torch.dtype | None) -> list[torch.dtype]:
    return [getattr(torch, name) for name in _core.result_dtype_names(op.number, x, dtype)]


@cache
def _dtype_to_request(
    op: Operation, x: torch.dtype, dtype: torch.dtype | None, default_float: torch.dtype
) -> torch.dtype | None:
    """Only for integers does torch choose other result types than NumPy."""
    if dtype is not None or x.is_floating_point or x.is_complex or "dtype" not in op.options:
        return dtype
    if op.is_logical:
        return x if x == torch.uint8 else None
    if _core_dtypes(op, x, None)[0].is_floating_point:
        return default_float
    is_total = _core_dtypes(op, torch.uint8, None)[0] == torch.uint64
    return torch.int64 if is_total and not x.is_signed else None
