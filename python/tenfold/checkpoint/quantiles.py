"""Exact quantiles of a stored tensor's finite numbers, in bounded memory."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from tenfold import Stats, _core

from .element_types import Values
from .statistics import to_float64
from .stores import spool
from .tensor import Tensor

_MAX_NUMBERS_IN_MEMORY = 2**21


def quantiles_of(tensor: Tensor, stats: Stats, q: Sequence[float]) -> list[float]:
    """In float64, like the statistics. For complex numbers, they are those of the magnitudes."""
    finite = stats.count - stats.nan_count - stats.inf_count
    is_plain = tensor.mask is None and tensor.element.kind != "complex" and not stats.inf_count
    numbers: Any = tensor.operand if is_plain else None
    if not finite:
        numbers = np.empty(0)
    elif numbers is None and finite <= _MAX_NUMBERS_IN_MEMORY:
        numbers = np.concatenate(list(_finite_numbers(tensor)))
    elif numbers is None:
        pieces = _finite_numbers(tensor)
        first = next(pieces)
        numbers = spool(piece.view(np.uint8) for piece in chain([first], pieces)).view(first.dtype)
    found = _core.quantile(numbers, q, None, "linear", False, None, "omit", True, False)
    return [float(each) for each in found]


def _finite_numbers(tensor: Tensor) -> Iterator[Values]:
    for _, values, present in tensor.values():
        with np.errstate(invalid="ignore"):
            kept = np.isfinite(values) if present is None else np.isfinite(values) & present
        numbers = values[kept]
        if numbers.dtype.kind == "c":
            numbers = numbers.astype(np.promote_types(numbers.dtype, np.complex128))
        yield to_float64(numbers) if numbers.itemsize > 8 else numbers
