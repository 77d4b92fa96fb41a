"""Turn quantised numbers into the values that they stand for."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from .element_types import Values

Shape = tuple[int, ...]


class Table(Protocol):
    """A stored tensor with a number for each block."""

    def take(self, indices: Values, dtype: str) -> Values: ...


class Scaling(NamedTuple):
    """A number stands for (itself - zero) * scale, with those of its block."""

    scales: Table
    zeros: Table | None
    shape: Shape
    """Of the numbers, with at least one axis."""
    block: Shape
    """Its length along each axis. The last block along an axis may be shorter."""
    dtype: str
    """Of the arithmetic."""
    factor: float = 1.0
    divisor: float = 1.0
    """These two apply to every scale."""
    is_hidden: bool = False
    """Whether the scales have left the list of tensors, so that only the values show them."""

    def apply(self, numbers: Values, start: int) -> Values:
        """Changes them in place. They are in `dtype`, and `start` others come before them."""
        blocks, lengths = self._runs(start, start + numbers.size)
        with np.errstate(all="ignore"):  # a scale may be NaN or Inf, which is for others to report
            if self.zeros is not None:
                _by_runs(np.subtract, numbers, self.zeros.take(blocks, self.dtype), lengths)
            scales = self.scales.take(blocks, self.dtype) * self.factor / self.divisor
            _by_runs(np.multiply, numbers, scales, lengths)
        return numbers

    def _runs(self, start: int, stop: int) -> tuple[Values, Values]:
        """The block and the length of each run of numbers in one row and one block."""
        columns, width = self.shape[-1], self.block[-1]
        per_row = blocks_along(columns, width)
        first, last = (i // columns * per_row + i % columns // width for i in (start, stop - 1))
        rows, blocks = np.divmod(np.arange(first, last + 1), per_row)
        begins = np.maximum(rows * columns + blocks * width, start)
        stride = per_row
        for size, length in zip(self.shape[-2::-1], self.block[-2::-1], strict=True):
            rows, place = np.divmod(rows, size)
            blocks += place // length * stride
            stride *= blocks_along(size, length)
        return blocks, np.diff(begins, append=stop)


def _by_runs(operation: np.ufunc, numbers: Values, each: Values, lengths: Values) -> None:
    """In place. Runs are mostly of one length, and then need no operand as long as the numbers."""
    inner = lengths[1:-1]  # a piece may begin and end within a run
    width = inner.max(initial=0)
    if (inner != width).any():
        operation(numbers, each.repeat(lengths), out=numbers)
        return
    first, rest = numbers[: lengths[0]], numbers[lengths[0] :]
    middle, last = rest[: -lengths[-1]].reshape(inner.size, width), rest[-lengths[-1] :]
    for part, operand in (first, each[0]), (middle, each[1:-1, None]), (last, each[-1]):
        operation(part, operand, out=part)


def blocks_along(size: int, length: int) -> int:
    return -(-size // length)


def by_channel(shape: Shape, axis: int | None) -> tuple[Shape, Shape]:
    """A `Scaling`'s shape and block for a scale at each place along an axis, or for just one."""
    if axis is None:
        return (math.prod(shape),), (math.prod(shape),)
    outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    return (outer, shape[axis], inner), (outer, 1, inner)
