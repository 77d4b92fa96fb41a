"""Steps that turn stored elements into their plain little-endian form, in place."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from tenfold.checkpoint.storage.stores import Bytes

from .element_types import ElementType, Values

Corrections = tuple[Callable[[Bytes], None], ...]


@lru_cache(maxsize=256)
def to_little_endian(dtype: np.dtype[Any]) -> Corrections:
    """What elements stored as `dtype` need; a record may mix byte orders."""
    if dtype.newbyteorder("<") == dtype:
        return ()
    return (lambda data: _swap_big_endian(data.view(dtype)),)


def from_big_endian(element: ElementType) -> Corrections:
    return to_little_endian(np.dtype(f">u{_part_size(element)}"))


@cache
def from_lazy_signs(element: ElementType, *, negated: bool, conjugated: bool) -> Corrections:
    """Torch saves a negated or conjugated view as the original data and a flag."""
    part = _part_size(element)
    # A float's sign is the top bit of its last byte.
    real, imaginary = slice(part - 1, None, element.size), slice(2 * part - 1, None, element.size)

    def flip(data: Bytes) -> None:
        if negated:
            data[real] ^= 0x80
        if part < element.size and negated != conjugated:
            data[imaginary] ^= 0x80

    def negate_integers(data: Bytes) -> None:
        integers = data.view(f"i{part}")
        np.negative(integers, out=integers)

    if element.kind == "integer":
        return (negate_integers,) if negated else ()
    return (flip,) if negated or conjugated else ()


def _part_size(element: ElementType) -> int:
    return element.size // 2 if element.kind == "complex" else element.size


def _swap_big_endian(array: Values) -> None:
    for field in array.dtype.names or ():
        _swap_big_endian(array[field])
    if array.dtype.byteorder == ">":
        array.byteswap(inplace=True)
