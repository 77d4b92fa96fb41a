"""`tenfold.stats` of a stored tensor, in pieces where it cannot be read in place."""

import dataclasses
import math
import sys
from collections.abc import Iterable, Iterator
from operator import attrgetter

import numpy as np

import tenfold
from tenfold import Partial, Stats
from tenfold.checkpoint.tensors.conversions import is_long_double
from tenfold.checkpoint.tensors.element_types import Values
from tenfold.checkpoint.tensors.tensor import Run, Tensor

STATISTICS = tuple(field.name for field in dataclasses.fields(Stats))
as_tuple = attrgetter(*STATISTICS)
_NO_BYTES = np.empty(0, np.uint8)


def statistics_of(tensor: Tensor) -> Stats | None:
    """The fields are Python numbers. None if the tensor's type cannot be decoded."""
    if (decode := tensor.element.decode) is None:
        return None
    if tensor.mask is None and (operand := tensor.operand) is not None:
        stats = _plain(tenfold.stats(operand))
    elif tensor.element.size >= 8 and is_long_double(decode(_NO_BYTES).dtype):
        return _beyond_float64(tensor)
    else:
        stats = _in_pieces(tensor, tensor.values())
    # tenfold.stats counts magnitudes, and that of a finite complex number can overflow.
    is_wide_complex = tensor.dtype == "complex128" or tensor.element.fields is not None
    return _beyond_float64(tensor) if stats.inf_count and is_wide_complex else stats


def _plain(stats: Stats) -> Stats:
    fields = as_tuple(stats)
    return Stats(*map(int, fields[:5]), *map(float, fields[5:]))  # far quicker than item()


def _in_pieces(tensor: Tensor, runs: Iterable[Run]) -> Stats:
    length, partial = tensor.size * tensor.element.numbers, None
    whole = tenfold.stats(np.empty(0)) if length == 0 else None
    for start, values, present in runs:
        if values.size == length:  # most tensors, for which a Partial costs more than the work
            whole = tenfold.stats(values, where=present)
        else:
            partial = partial or Partial("stats", (length,), values.dtype)
            partial.update(values, (start,), where=present)
    stats = _plain(whole if partial is None else partial.finish())  # type: ignore[arg-type]
    return dataclasses.replace(stats, first_nonfinite=tensor.position(stats.first_nonfinite))


def _beyond_float64(tensor: Tensor) -> Stats:
    """The counts are exact. Of the rest, what float64 cannot hold is infinite, or unknown."""
    has_overflowed = False

    def narrowed() -> Iterator[Run]:
        nonlocal has_overflowed
        for start, wide, present in tensor.values():
            values = _to_float64(wide)
            overflowed = np.isinf(values) & np.isfinite(wide)
            has_overflowed |= bool(tenfold.any(overflowed, where=present))
            values[overflowed] = np.copysign(sys.float_info.max, values[overflowed])
            yield Run(start, values, present)

    stats = _in_pieces(tensor, narrowed())
    if not has_overflowed:
        return stats
    low, high = (x * 2 if abs(x) == sys.float_info.max else x for x in (stats.min, stats.max))
    return dataclasses.replace(
        stats, min=low, max=high, absmax=math.inf, mean=math.nan, std=math.nan, norm2=math.inf
    )


def finite_numbers(tensor: Tensor) -> Iterator[Values]:
    """In a real type that tenfold has: magnitudes stand for complex numbers."""
    for _, values, present in tensor.values():
        with np.errstate(invalid="ignore"):
            kept = np.isfinite(values) if present is None else np.isfinite(values) & present
        numbers = values if tenfold.all(kept) else values[kept]
        if numbers.dtype.kind == "c":
            numbers = numbers.astype(np.promote_types(numbers.dtype, np.complex128))
        yield _to_float64(numbers) if numbers.itemsize > 8 else numbers


def _to_float64(wide: Values) -> Values:
    """Complex numbers give their magnitudes. No other number becomes a zero or a NaN."""
    with np.errstate(all="ignore"):
        values = (np.abs(wide) if wide.dtype.kind == "c" else wide).astype(np.float64)
        flushed = (values == 0) & (wide != 0)
        values[flushed] = np.copysign(math.ulp(0), values[flushed])
        values[np.isnan(wide)] = np.nan
    return values
