"""How the finite numbers of stored tensors are spread between their extremes."""

from collections.abc import Iterable, Iterator

import numpy as np

from tenfold import _core
from tenfold.checkpoint.tensors.element_types import COMPUTABLE_TYPES, Numbers, Values
from tenfold.checkpoint.tensors.tensor import Tensor

from .statistics import finite_numbers


def histogram_of(tensors: Iterable[Tensor], low: float, high: float) -> Values:
    """The counts in equal bins. For complex numbers, they are of the magnitudes."""
    parts = (_core.histogram(x, low, high) for tensor in tensors for x in _real_numbers(tensor))
    return sum(map(np.array, parts), np.zeros((), np.int64))


def _real_numbers(tensor: Tensor) -> Iterator[Numbers]:
    is_plain = tensor.dtype in COMPUTABLE_TYPES and tensor.element.kind != "complex"
    if tensor.mask is not None or not is_plain:
        yield from finite_numbers(tensor)
        return
    for start, piece in tensor.numbered_pieces():
        yield tensor.numbers(piece, start)
