# Written by `make generate` from src/core/operations.cc. Do not edit.
"""The reductions with torch's arguments."""

import torch
from torch import Tensor

from tenfold.torch._library import call
from tenfold.torch._operations import Dim

__all__ = [
    "absmax",
    "absmax_with_index",
    "all",
    "any",
    "argmax",
    "argmin",
    "count",
    "count_nonzero",
    "logsumexp",
    "max",
    "max_with_index",
    "mean",
    "min",
    "min_with_index",
    "minmax",
    "norm1",
    "norm2",
    "prod",
    "prod_nonzero",
    "std",
    "sum",
    "var",
]


def sum(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    weights: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The sum. Integers wrap at 64 bits."""
    options = {"dtype": dtype}
    selection = (where, weights, by, groups, offsets, fill_value)
    result: Tensor = call("sum", x, dim, keepdim, options, *selection)
    return result


def prod(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The product. Integers wrap at 64 bits."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("prod", x, dim, keepdim, options, *selection)
    return result


def min(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The least element. NaN wins; -0 is below +0."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("min", x, dim, keepdim, options, *selection)
    return result


def max(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The greatest element. NaN wins; -0 is below +0."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("max", x, dim, keepdim, options, *selection)
    return result


def absmax(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The greatest magnitude."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("absmax", x, dim, keepdim, options, *selection)
    return result


def mean(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    weights: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The arithmetic mean."""
    options = {"dtype": dtype}
    selection = (where, weights, by, groups, offsets, fill_value)
    result: Tensor = call("mean", x, dim, keepdim, options, *selection)
    return result


def norm1(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The sum of the magnitudes."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("norm1", x, dim, keepdim, options, *selection)
    return result


def norm2(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The Euclidean norm."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("norm2", x, dim, keepdim, options, *selection)
    return result


def prod_nonzero(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The product of the elements that are not zero."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("prod_nonzero", x, dim, keepdim, options, *selection)
    return result


def any(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """Whether any element is not zero."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("any", x, dim, keepdim, options, *selection)
    return result


def all(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """Whether no element is zero."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("all", x, dim, keepdim, options, *selection)
    return result


def count_nonzero(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """How many elements are not zero."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("count_nonzero", x, dim, keepdim, options, *selection)
    return result


def argmin(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The index of the first NaN, else of the first least element; -1 if all are skipped."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("argmin", x, dim, keepdim, options, *selection)
    return result


def argmax(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The index of the first NaN, else of the first greatest element; -1 if all are skipped."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("argmax", x, dim, keepdim, options, *selection)
    return result


def minmax(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> torch.return_types.aminmax:
    """(min, max), in one pass."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    results = call("minmax", x, dim, keepdim, options, *selection)
    return torch.return_types.aminmax(results)


def min_with_index(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> torch.return_types.min:
    """(values, indices): argmin's indices, and the elements at them."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    results = call("min_with_index", x, dim, keepdim, options, *selection)
    return torch.return_types.min(results)


def max_with_index(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> torch.return_types.max:
    """(values, indices): argmax's indices, and the elements at them."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    results = call("max_with_index", x, dim, keepdim, options, *selection)
    return torch.return_types.max(results)


def var(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    correction: float = 1.0,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The variance: the sum of squared deviations over n - correction."""
    options = {"dtype": dtype, "correction": correction}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("var", x, dim, keepdim, options, *selection)
    return result


def std(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    correction: float = 1.0,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The standard deviation: the root of the variance, with n - correction as its divisor."""
    options = {"dtype": dtype, "correction": correction}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("std", x, dim, keepdim, options, *selection)
    return result


def logsumexp(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """The logarithm of the sum of the exponentials."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("logsumexp", x, dim, keepdim, options, *selection)
    return result


def count(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Tensor:
    """How many elements are not skipped."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    result: Tensor = call("count", x, dim, keepdim, options, *selection)
    return result


def absmax_with_index(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    dtype: torch.dtype | None = None,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> torch.return_types.max:
    """(values, indices): the greatest magnitudes, and where each first is."""
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    results = call("absmax_with_index", x, dim, keepdim, options, *selection)
    return torch.return_types.max(results)
