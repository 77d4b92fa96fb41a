"""A tensor's health summary, in one pass."""

from dataclasses import dataclass

from tenfold import _reductions
from tenfold._record import Record
from tenfold._types import Array, ArrayLike, Axis


@dataclass(frozen=True, slots=True, eq=False)
class Stats(Record):
    """Each field is a result of the input's kind: int64 for the first five, float64 for the rest.

    The floats describe the finite elements, or their magnitudes if they are complex. With no
    finite element they are NaN, except that `absmax` and `norm2` are 0.

    >>> tenfold.stats([[3.0, 4.0], [0.0, np.inf]], 1).norm2.tolist()
    [5.0, 0.0]
    """

    count: Array
    nan_count: Array
    inf_count: Array
    zero_count: Array
    first_nonfinite: Array  # an index, or -1
    min: Array
    max: Array
    absmax: Array
    mean: Array
    std: Array
    norm2: Array


def stats(
    x: ArrayLike,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: ArrayLike | None = None,
    by: ArrayLike | None = None,
    groups: int | None = None,
    offsets: ArrayLike | None = None,
    fill_value: ArrayLike | None = None,
) -> Stats:
    """Counts, extremes and moments of `x`, whole or along axes, reading it once.

    `where` is a bool or integer mask, broadcast to `x`. The elements where it is 0 are skipped.
    The other options make groups, as they do for `sum`. `fill_value` leaves the counts alone.

    >>> found = tenfold.stats([1.0, np.nan, 0.0, 5.0])
    >>> print(found.nan_count, found.first_nonfinite, found.max, found.mean)
    1 1 5.0 2.0
    """
    return Stats(
        *_reductions.stats(
            x,
            axis,
            keepdims=keepdims,
            where=where,
            by=by,
            groups=groups,
            offsets=offsets,
            fill_value=fill_value,
        )
    )
