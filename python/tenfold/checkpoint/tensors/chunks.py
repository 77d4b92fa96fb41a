"""Join the rectangular chunks in which several processes saved one tensor."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tenfold.checkpoint.errors import FormatError, about_tensor
from tenfold.checkpoint.storage.stores import Stream

from .geometry import byte_count
from .tensor import Shape, Tensor

_BOX_LENGTH = 2**20
_UNCOVERED = "its chunks do not cover it exactly once"


class Chunk(NamedTuple):
    corner: Shape
    tensor: Tensor


def join_chunks(file: Path, shape: Shape, chunks: list[Chunk]) -> Tensor:
    if not chunks or sum(math.prod(tensor.shape) for _, tensor in chunks) != math.prod(shape):
        raise FormatError(_UNCOVERED)
    first = chunks[0].tensor
    for corner, tensor in chunks:
        if not tensor.element.is_like(first.element) or tensor.corrections != first.corrections:
            raise FormatError("its chunks differ in type")
        if not len(corner) == len(tensor.shape) == len(shape) or any(
            start + size > end for start, size, end in zip(corner, tensor.shape, shape, strict=True)
        ):
            raise FormatError(_UNCOVERED)
    nbytes = byte_count(shape, first.element)
    if len(chunks) == 1:
        return replace(first, shape=shape)
    if not shape or not nbytes:
        raise FormatError(_UNCOVERED)
    store = Stream(file, nbytes, partial(_row_major, shape, chunks))
    return Tensor(first.name, first.element, shape, nbytes, store, corrections=first.corrections)


def _row_major(shape: Shape, chunks: list[Chunk]) -> Iterator[bytes]:
    dtype = np.dtype(f"V{chunks[0].tensor.element.size}")
    starts = np.array([corner for corner, _ in chunks])
    ends = starts + [tensor.shape for _, tensor in chunks]
    for low, high in _boxes(shape):
        box = np.empty(np.subtract(high, low), dtype)
        filled = np.zeros(box.shape, bool)
        lows, highs = np.maximum(starts, low), np.minimum(ends, high)
        for i in np.flatnonzero((lows < highs).all(axis=1)):
            target = tuple(map(slice, lows[i] - low, highs[i] - low))
            source = tuple(map(slice, lows[i] - starts[i], highs[i] - starts[i]))
            box[target], filled[target] = chunks[i].tensor.view(dtype)[source], True
        if not filled.all():  # the sizes add up, so an overlap leaves a hole elsewhere
            raise about_tensor(chunks[0].tensor.name, _UNCOVERED)
        yield box.tobytes()


def _boxes(shape: Shape) -> Iterator[tuple[Shape, Shape]]:
    """The two corners of each. They follow each other in row-major order."""
    axis = next(i for i in range(len(shape)) if math.prod(shape[i + 1 :]) <= _BOX_LENGTH)
    inner = shape[axis + 1 :]
    step = _BOX_LENGTH // math.prod(inner)
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], step):
            stop = min(start + step, shape[axis])
            yield (*outer, start, *(0 for _ in inner)), (*(i + 1 for i in outer), stop, *inner)
