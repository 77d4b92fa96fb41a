"""`tenfold.stats` of a stored tensor, in pieces where it cannot be read in place."""

import dataclasses
import math
from operator import attrgetter

import numpy as np

import tenfold
from tenfold import Stats

from .._adapters.numpy import RawBits
from .element_types import Values
from .tensor import Tensor

STATISTICS = tuple(field.name for field in dataclasses.fields(Stats))
as_tuple = attrgetter(*STATISTICS)


def statistics_of(tensor: Tensor) -> Stats | None:
    """The fields are Python numbers. None if the tensor's type cannot be decoded."""
    if (decode := tensor.element.decode) is None:
        return None
    if (operand := tensor.operand) is not None:
        return _measure(operand)
    total = None
    for piece in tensor.pieces():
        stats = _measure(decode(piece))
        total = stats if total is None else _merge(total, stats)
    return total or _measure(np.empty(0))


def _measure(values: Values | RawBits) -> Stats:
    fields = as_tuple(tenfold.stats(values))
    return Stats(*map(int, fields[:5]), *map(float, fields[5:]))  # far quicker than item()


def _merge(head: Stats, tail: Stats) -> Stats:
    """The statistics of two runs, one after the other."""
    first = head.first_nonfinite
    if first < 0 <= tail.first_nonfinite:
        first = head.count + tail.first_nonfinite
    return Stats(
        head.count + tail.count,
        head.nan_count + tail.nan_count,
        head.inf_count + tail.inf_count,
        head.zero_count + tail.zero_count,
        first,
        *_merge_values(head, tail),
    )


def _merge_values(a: Stats, b: Stats) -> tuple[float, ...]:
    in_a, in_b = (part.count - part.nan_count - part.inf_count for part in (a, b))
    if not in_a or not in_b:
        only = a if in_a else b
        return only.min, only.max, only.absmax, only.mean, only.std, only.norm2
    share_a, share_b = in_a / (in_a + in_b), in_b / (in_a + in_b)
    # Chan's update, with halves and hypot so that nothing overflows on the way.
    half_gap = b.mean / 2 - a.mean / 2
    mean = a.mean + half_gap * share_b + half_gap * share_b
    between = half_gap * (2 * math.sqrt(share_a * share_b))
    std = math.hypot(a.std * math.sqrt(share_a), b.std * math.sqrt(share_b), between)
    low, high = min(a.min, b.min), max(a.max, b.max)
    return low, high, max(a.absmax, b.absmax), mean, std, math.hypot(a.norm2, b.norm2)
