"""Check the shapes, strides and offsets that a file declares."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import TypeGuard

from tenfold.checkpoint.errors import FormatError, about_tensor, quote
from tenfold.checkpoint.limits import MAX_ELEMENTS, MAX_RANK

from .element_types import ElementType
from .tensor import Shape


def are_sizes(value: object) -> TypeGuard[Sequence[int]]:
    # `type`, because isinstance takes true and false for integers.
    return isinstance(value, list | tuple) and all(
        type(n) is int and 0 <= n <= sys.maxsize for n in value
    )


def checked_shape(shape: object) -> Shape:
    if not are_sizes(shape):
        raise FormatError(f"bad shape {quote(shape)}")
    if len(shape) > MAX_RANK:
        raise FormatError(f"rank {len(shape)} is over the limit of {MAX_RANK}")
    _check_size(shape, math.prod(filter(None, shape)))
    return tuple(shape)


def byte_count(shape: Shape, element: ElementType) -> int:
    _check_size(shape, math.prod(filter(None, shape)) * element.size // element.block_length)
    blocks, rest = divmod(math.prod(shape), element.block_length)
    if rest:
        raise FormatError(f"shape {quote(shape)} does not fill whole blocks of {element.name}")
    return blocks * element.size


def check_byte_count(shape: Shape, element: ElementType, stored: int) -> None:
    if (needed := byte_count(shape, element)) != stored:
        raise FormatError(
            f"shape {quote(shape)} of {element.name} does not match its {stored} bytes"
            + (" (truncated, or a wrong header)" if stored < needed else "")
        )


def byte_strides(shape: Shape, steps: Sequence[int], element: ElementType) -> Shape | None:
    """The strides of a `Tensor` whose axes advance by `steps` elements."""
    row_major = 1
    for size, step in zip(reversed(shape), reversed(steps), strict=True):
        if size > 1 and step != row_major and 0 not in shape:
            return tuple(s * element.size * (n > 1) for n, s in zip(shape, steps, strict=True))
        row_major *= size
    return None


def fortran_strides(shape: Shape, element: ElementType) -> Shape | None:
    return byte_strides(shape, [math.prod(shape[:axis]) for axis in range(len(shape))], element)


def check_coverage(spans: Iterable[tuple[int, int, str]], size: int, alignment: int = 1) -> None:
    """Each byte but padding must be in exactly one (begin, end, name), or the header is wrong."""
    covered = 0
    for begin, end, name in sorted(spans):
        if end > size:
            cause = f"truncated: it ends at byte {end}, but the data has {size} bytes"
            raise about_tensor(name, cause)
        if not covered <= begin < covered + alignment:
            fault = "overlap another tensor" if begin < covered else "leave a gap before it"
            raise about_tensor(name, f"the header's sizes and offsets {fault}")
        covered = end
    if size >= covered + alignment:
        raise FormatError(f"the last {size - covered} bytes belong to no tensor in the header")


def _check_size(shape: Sequence[int], units: int) -> None:
    """Of elements or bytes. Not even an empty array can have sizes whose product overflows."""
    if units > MAX_ELEMENTS:
        raise FormatError(f"shape {quote(tuple(shape))} is too large: the limit is 2**58")
