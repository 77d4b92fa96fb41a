"""How far one array is from another."""

from dataclasses import dataclass
from typing import Any

from tenfold import _core
from tenfold._record import Record


@dataclass(frozen=True, slots=True, eq=False)
class Comparison(Record):
    """Each field is a result of `a`'s kind: int64 for counts and indices, and otherwise float64.

    An index counts through the compared axes, and is the first that qualifies, or -1.
    """

    count: Any
    mismatch_count: Any
    first_mismatch: Any
    max_abs: Any  # equal infinities and two NaNs differ by 0, and a lone one by inf
    max_abs_index: Any
    max_rel: Any  # of |a - b| / |b|, where b is finite and not 0
    max_rel_index: Any
    rel_l2: Any  # this and the next are of the pairs that are both finite
    cosine: Any
    flushed_count: Any  # where a is 0 and b is not


def compare(
    a: Any,
    b: Any,
    axis: "_core.Axis" = None,
    *,
    rtol: float = 0.0,
    atol: float = 0.0,
    equal_nan: bool = True,
    keepdims: bool = False,
) -> Comparison:
    """Compare `a` with the reference `b`, whole or along axes, reading both once.

    They have one shape, and any two dtypes and layouts. A pair is a mismatch if it fails
    `numpy.isclose`. The other fields do not depend on the tolerance.
    """
    return Comparison(*_core.compare(a, b, axis, rtol, atol, equal_nan, keepdims, False))


def compare_mismatches(a: Any, b: Any, rtol: float, atol: float, equal_nan: bool) -> Comparison:
    """The same, except that the greatest differences are of the mismatches alone."""
    return Comparison(*_core.compare(a, b, None, rtol, atol, equal_nan, False, True))
