"""How far one array is from another."""

from dataclasses import dataclass

from tenfold import _core
from tenfold._record import Record
from tenfold._types import Array, ArrayLike, Axis


@dataclass(frozen=True, slots=True, eq=False)
class Comparison(Record):
    """Each field is a result of `a`'s kind: int64 for counts and indices, and otherwise float64.

    An index counts through the compared axes, and is the first that qualifies, or -1.

    >>> tenfold.compare([3.0, 0.0], [3.0, 4.0]).to_dict()["rel_l2"]
    0.8
    """

    count: Array
    mismatch_count: Array
    first_mismatch: Array
    max_abs: Array  # equal infinities and two NaNs differ by 0, and a lone one by inf
    max_abs_index: Array
    max_rel: Array  # of |a - b| / |b|, where b is finite and not 0
    max_rel_index: Array
    rel_l2: Array  # this and the next are of the pairs that are both finite
    cosine: Array
    flushed_count: Array  # where a is 0 and b is not


def compare(
    a: ArrayLike,
    b: ArrayLike,
    axis: Axis = None,
    *,
    rtol: float = 0.0,
    atol: float = 0.0,
    equal_nan: bool = True,
    keepdims: bool = False,
) -> Comparison:
    """Compare `a` with the reference `b`, whole or along axes, reading both once.

    They have one shape, and any two dtypes and layouts. A pair is a mismatch if it fails
    `numpy.isclose`. The other fields do not depend on the tolerance.

    >>> found = tenfold.compare([1.0, 2.5], [1.0, 2.0], atol=0.1)
    >>> print(found.mismatch_count, found.max_abs, found.max_abs_index)
    1 0.5 1
    """
    return Comparison(*_core.compare(a, b, axis, rtol, atol, equal_nan, keepdims, False))


def compare_mismatches(
    a: ArrayLike, b: ArrayLike, rtol: float, atol: float, equal_nan: bool
) -> Comparison:
    """The same, except that the greatest differences are of the mismatches alone."""
    return Comparison(*_core.compare(a, b, None, rtol, atol, equal_nan, False, True))
