"""A tensor's health summary, in one pass."""

from dataclasses import dataclass
from typing import Any

from tenfold import _core, _reductions
from tenfold._record import Record


@dataclass(frozen=True, slots=True, eq=False)
class Stats(Record):
    """Each field is a result of the input's kind: int64 for the first five, float64 for the rest.

    The floats describe the finite elements, or their magnitudes if they are complex. With no
    finite element they are NaN, except that `absmax` and `norm2` are 0.
    """

    count: Any
    nan_count: Any
    inf_count: Any
    zero_count: Any
    first_nonfinite: Any  # an index, or -1
    min: Any
    max: Any
    absmax: Any
    mean: Any
    std: Any
    norm2: Any


def stats(
    x: Any,
    axis: "_core.Axis" = None,
    *,
    keepdims: bool = False,
    where: Any = None,
    by: Any = None,
    groups: int | None = None,
    offsets: Any = None,
    fill_value: Any = None,
) -> Stats:
    """Counts, extremes and moments of `x`, whole or along axes, reading it once.

    `where` is a bool or integer mask, broadcast to `x`. The elements where it is 0 are skipped.
    The other options make groups, as they do for `sum`. `fill_value` leaves the counts alone.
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
