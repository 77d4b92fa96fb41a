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
    """The sum. Integers wrap at 64 bits.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.sum(x, dim=1).tolist()
    [-1.0, 2.0]
    """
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
    """The product. Integers wrap at 64 bits.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.prod(x, dim=1).tolist()
    [-12.0, 0.0]
    """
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
    """The least element. NaN wins; -0 is below +0.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.min(x, dim=1).tolist()
    [-4.0, 0.0]
    """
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
    """The greatest element. NaN wins; -0 is below +0.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.max(x, dim=1).tolist()
    [3.0, 2.0]
    """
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
    """The greatest magnitude.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.absmax(x, dim=1).tolist()
    [4.0, 2.0]
    """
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
    """The arithmetic mean.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.mean(x, dim=1).tolist()
    [-0.5, 1.0]
    """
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
    """The sum of the magnitudes.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.norm1(x, dim=1).tolist()
    [7.0, 2.0]
    """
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
    """The Euclidean norm.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.norm2(x, dim=1).tolist()
    [5.0, 2.0]
    """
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
    """The product of the elements that are not zero.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.prod_nonzero(x, dim=1).tolist()
    [-12.0, 2.0]
    """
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
    """Whether any element is not zero.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.any(x, dim=1).tolist()
    [True, True]
    """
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
    """Whether no element is zero.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.all(x, dim=1).tolist()
    [True, False]
    """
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
    """How many elements are not zero.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.count_nonzero(x, dim=1).tolist()
    [2, 1]
    """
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
    """The index of the first NaN, else of the first least element; -1 if all are skipped.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.argmin(x, dim=1).tolist()
    [1, 0]
    """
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
    """The index of the first NaN, else of the first greatest element; -1 if all are skipped.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.argmax(x, dim=1).tolist()
    [0, 1]
    """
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
    """(min, max), in one pass.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> pair = tenfold.torch.minmax(x, dim=1)
    >>> [each.tolist() for each in pair]
    [[-4.0, 0.0], [3.0, 2.0]]
    """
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
    """(values, indices): argmin's indices, and the elements at them.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> pair = tenfold.torch.min_with_index(x, dim=1)
    >>> [each.tolist() for each in pair]
    [[-4.0, 0.0], [1, 0]]
    """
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
    """(values, indices): argmax's indices, and the elements at them.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> pair = tenfold.torch.max_with_index(x, dim=1)
    >>> [each.tolist() for each in pair]
    [[3.0, 2.0], [0, 1]]
    """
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
    """The variance: the sum of squared deviations over n - correction.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.var(x, dim=1, correction=0).tolist()
    [12.25, 1.0]
    """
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
    """The standard deviation: the root of the variance, with n - correction as its divisor.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.std(x, dim=1, correction=0).tolist()
    [3.5, 1.0]
    """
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
    """The logarithm of the sum of the exponentials.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.logsumexp(x, dim=1).tolist()
    [3.0009..., 2.1269...]
    """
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
    """How many elements are not skipped.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> tenfold.torch.count(x, dim=1).tolist()
    [2, 2]
    """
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
    """(values, indices): the greatest magnitudes, and where each first is.

    >>> x = torch.tensor([[3.0, -4.0], [0.0, 2.0]])
    >>> pair = tenfold.torch.absmax_with_index(x, dim=1)
    >>> [each.tolist() for each in pair]
    [[4.0, 2.0], [1, 1]]
    """
    options = {"dtype": dtype}
    selection = (where, None, by, groups, offsets, fill_value)
    results = call("absmax_with_index", x, dim, keepdim, options, *selection)
    return torch.return_types.max(results)
