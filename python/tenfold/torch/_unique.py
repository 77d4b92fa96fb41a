"""`unique` and `get_unique_indices` as ops in `torch.ops.tenfold`."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold._torch_internals import call_below_autograd, check_value, never_traced
from tenfold.torch._autograd import may_record
from tenfold.torch._library import check_tensor, define
from tenfold.torch._operations import OPERATIONS, as_indices, listed_dims


def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """As `torch.unique`: the values, or a tuple of them and the inverse or counts asked for.

    The values are always sorted, and each NaN is one of its own. A value's gradient goes to its
    first occurrence.

    >>> tenfold.torch.unique(torch.tensor([7, 3, 7]), return_inverse=True)
    (tensor([3, 7]), tensor([1, 0, 1]))
    """
    if not torch.compiler.is_compiling():
        check_tensor(input, "input")
        if dim is not None:
            as_indices(dim)
    values, inverse, counts = UNIQUE(input, sorted, return_inverse, return_counts, dim)
    if return_inverse:
        return (values, inverse, counts) if return_counts else (values, inverse)
    return (values, counts) if return_counts else values


def get_unique_indices(
    linear_indices: Tensor,
    max_indices: int,
    compute_count: bool = False,
    compute_inverse_indices: bool = False,
) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None]:
    """As `tenfold.get_unique_indices`. No shape depends on the ids.

    >>> unique, length, _, _ = tenfold.torch.get_unique_indices(torch.tensor([20, 0, 20]), 21)
    >>> unique[:length]
    tensor([ 0, 20])
    """
    if not torch.compiler.is_compiling():
        check_tensor(linear_indices, "linear_indices")
    ids, length, counts, positions = GET_UNIQUE_INDICES(
        linear_indices, max_indices, compute_count, compute_inverse_indices
    )
    return (
        ids,
        length,
        counts if compute_count else None,
        positions if compute_inverse_indices else None,
    )


def _or_empty(result: Tensor | None, x: Tensor, dtype: torch.dtype) -> Tensor:
    """An op gives a tensor for each result, asked for or not."""
    return x.new_empty(0, dtype=dtype) if result is None else result


def _checked_dim(x: Tensor, dim: int) -> int:
    check_value(x.ndim > 0, lambda: "dim: expected none for a tensor of shape ()")
    return listed_dims(OPERATIONS["mean"], x.ndim, dim)[0]


@never_traced
def find_unique(
    x: Tensor,
    _sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> tuple[Tensor, ...]:
    axis = None if dim is None else _checked_dim(x, dim)
    values, _, *others = _core.unique(
        x.detach(), False, return_inverse, return_counts, axis, False, "sorted"
    )
    return values, *(_or_empty(each, x, torch.int64) for each in others)


def _empty_unique(
    x: Tensor,
    _sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> tuple[Tensor, ...]:
    count = torch.library.get_ctx().new_dynamic_size()
    shape: list[Any] = [count]
    items = list(x.shape)
    if dim is not None:
        dim = _checked_dim(x, dim)
        shape, items = [*items[:dim], count, *items[dim + 1 :]], [items[dim]]
    inverse = x.new_empty(items if return_inverse else [0], dtype=torch.int64)
    return (
        x.new_empty(shape),
        inverse,
        x.new_empty(count if return_counts else 0, dtype=torch.int64),
    )


@never_traced
def _unique_with_autograd(
    overload: Any,
    keys: Any,
    x: Tensor,
    is_sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    run = partial(call_below_autograd, overload, keys, x, is_sorted)
    if not (may_record(x) and (x.is_floating_point() or x.is_complex())):
        return run(return_inverse, return_counts, dim)
    # The values are picked from x again, by ops that torch can differentiate.
    values, inverse, counts = run(True, return_counts, dim)
    positions = torch.arange(inverse.numel(), device=x.device)
    first = positions.new_zeros(values.shape[dim or 0]).scatter_reduce(
        0, inverse.reshape(-1), positions, "amin", include_self=False
    )
    picked = (x.reshape(-1) if dim is None else x).index_select(dim or 0, first)
    return picked, inverse if return_inverse else inverse.new_empty(0), counts


@never_traced
def _get_unique_indices(
    ids: Tensor, max_indices: int, count: bool = False, invert: bool = False
) -> tuple[Tensor, ...]:
    found = _core.get_unique_indices(ids, max_indices, count, invert)
    return tuple(_or_empty(each, ids, torch.int32) for each in found)


def _empty_unique_indices(
    ids: Tensor, _max_indices: int, count: bool = False, invert: bool = False
) -> tuple[Tensor, ...]:
    if ids.dtype not in (torch.int32, torch.int64):
        raise TypeError(f"linear_indices: expected int32 or int64, got {ids.dtype}")
    check_value(ids.ndim == 1, lambda: "linear_indices: expected one dimension")
    sizes = (1, ids.shape[0] if count else 0, ids.shape[0] if invert else 0)
    return ids.new_empty(ids.shape), *(ids.new_empty(size, dtype=torch.int32) for size in sizes)


UNIQUE = define(
    "unique(Tensor x, bool sorted=True, bool return_inverse=False, bool return_counts=False, "
    "int? dim=None) -> (Tensor values, Tensor inverse, Tensor counts)",
    find_unique,
    _empty_unique,
    lambda overload: partial(_unique_with_autograd, overload),
)
GET_UNIQUE_INDICES = define(
    "get_unique_indices(Tensor linear_indices, SymInt max_indices, bool compute_count=False, "
    "bool compute_inverse_indices=False) "
    "-> (Tensor unique, Tensor length, Tensor counts, Tensor positions)",
    _get_unique_indices,
    _empty_unique_indices,
    lambda overload: partial(call_below_autograd, overload),
)
