# Written by `make generate` from src/core/operations.cc. Do not edit.
"""The types of the reductions."""

from typing import Any

from tenfold import _core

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
    "reduce",
    "std",
    "sum",
    "var",
]

def sum(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    exact: bool = False,
    weights: Any = None,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The sum. Integers wrap at 64 bits."""

def prod(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The product. Integers wrap at 64 bits."""

def min(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The least element. NaN wins; -0 is below +0."""

def max(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The greatest element. NaN wins; -0 is below +0."""

def absmax(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The greatest magnitude."""

def mean(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    exact: bool = False,
    weights: Any = None,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The arithmetic mean."""

def norm1(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    exact: bool = False,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The sum of the magnitudes."""

def norm2(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    exact: bool = False,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The Euclidean norm."""

def prod_nonzero(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The product of the elements that are not zero."""

def any(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """Whether any element is not zero."""

def all(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """Whether no element is zero."""

def count_nonzero(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """How many elements are not zero."""

def argmin(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The index of the first NaN, else of the first least element; -1 if all are skipped."""

def argmax(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The index of the first NaN, else of the first greatest element; -1 if all are skipped."""

def minmax(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """(min, max), in one pass."""

def min_with_index(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """(values, indices): argmin's indices, and the elements at them."""

def max_with_index(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """(values, indices): argmax's indices, and the elements at them."""

def var(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    correction: float = 0,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The variance: the sum of squared deviations over n - correction."""

def std(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    correction: float = 0,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The standard deviation: the root of the variance, with n - correction as its divisor."""

def logsumexp(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The logarithm of the sum of the exponentials."""

def stats(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """Counts, extremes and moments, in one pass."""

def hash_xor(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The xor of the elements, each widened to 64 bits."""

def hash_ordered(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """The number in the fingerprint of each slice, flattened."""

def count(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """How many elements are not skipped."""

def absmax_with_index(
    x: Any,
    axis: _core.Axis = None,
    *,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """(values, indices): the greatest magnitudes, and where each first is."""

def reduce(
    x: Any,
    mode: str | int,
    axis: _core.Axis = None,
    *,
    out_shape: _core.Shape | None = None,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: _core.NanPolicy = "propagate",
    exact: bool = False,
    weights: Any = None,
    by: Any = None,
    groups: Any = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Any:
    """Reduce by a cuDNN mode."""
