"""The distinct elements or slices of an array."""

from typing import Any, Literal, SupportsIndex

from tenfold import _core
from tenfold._types import Array, ArrayLike


def unique(
    x: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    equal_nan: bool = True,
    order: Literal["sorted", "first"] = "sorted",
) -> Any:
    """The distinct elements of `x`, or its distinct slices along `axis`, as `numpy.unique`.

    With any `return_` flag the result is a tuple: the values, and then those asked for of the
    position where each first occurs, which value each element or slice is, and how often each
    occurs. `order="first"` lists the values as they are first seen.

    Zeros are equal, NaNs sort last, and a value has the bits of its first occurrence. NaN elements
    count as one value unless `equal_nan` is false; a slice that holds a NaN equals no other.

    >>> values, counts = tenfold.unique([7, 3, 7], return_counts=True)
    >>> values.tolist(), counts.tolist()
    ([3, 7], [1, 2])
    """
    found = _core.unique(x, return_index, return_inverse, return_counts, axis, equal_nan, order)
    asked = tuple(result for result in found if result is not None)
    return asked if len(asked) > 1 else asked[0]


def get_unique_indices(
    linear_indices: ArrayLike,
    max_indices: SupportsIndex,
    compute_count: bool = False,
    compute_inverse_indices: bool = False,
) -> tuple[Array, Array, Array | None, Array | None]:
    """Deduplicate 1-D int32 or int64 ids, as FBGEMM's `get_unique_indices_with_inverse`.

    Returns `(unique, length, counts, positions)`, with None for what was not asked. The first
    `length[0]` entries of `unique` are the sorted distinct ids and those of `counts` say how often
    each occurs; zeros pad both to the input's length. `positions` is the stable argsort. All but
    `unique` are int32. `max_indices` is a hint, and changes no result.

    >>> found = tenfold.get_unique_indices(np.int32([20, 0, 20]), 21, True, True)
    >>> [each.tolist() for each in found]
    [[0, 20, 0], [2], [1, 2, 0], [1, 0, 2]]
    """
    return _core.get_unique_indices(
        linear_indices, max_indices, compute_count, compute_inverse_indices
    )
