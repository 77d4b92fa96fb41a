"""Exact quantiles of the finite numbers of stored tensors, in bounded memory."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from tenfold import _core
from tenfold.checkpoint.storage.stores import spool
from tenfold.checkpoint.tensors.element_types import Values
from tenfold.checkpoint.tensors.tensor import Tensor

from .statistics import finite_numbers

_MAX_NUMBERS_IN_MEMORY = 2**21


def quantiles_of(
    tensors: Sequence[Tensor], q: Sequence[float], *, finite_count: int, inf_count: int
) -> list[float]:
    """In float64, like the statistics. For complex numbers, they are those of the magnitudes."""
    first, *others = tensors
    is_plain = first.mask is None and first.element.kind != "complex" and not inf_count
    numbers = first.operand if is_plain and not others else None
    if not finite_count:
        numbers = np.empty(0)
    elif numbers is None:
        numbers = _gathered(tensors, finite_count)
    found = _core.quantile(numbers, q, None, "linear", False, None, "omit", True, False)
    return [float(each) for each in found]


def _gathered(tensors: Sequence[Tensor], count: int) -> Values:
    pieces: Iterator[Values] = chain.from_iterable(map(finite_numbers, tensors))
    if len({(t.dtype, t.element.fields, t.scaling and t.scaling.dtype) for t in tensors}) > 1:
        pieces = (piece.astype(np.float64) for piece in pieces)
    if count <= _MAX_NUMBERS_IN_MEMORY:
        return np.concatenate(list(pieces))
    first = next(pieces)
    return spool(piece.view(np.uint8) for piece in chain([first], pieces)).view(first.dtype)
