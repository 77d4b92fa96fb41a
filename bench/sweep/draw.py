"""Draws a case: an operation, a dtype, a shape, axes, a layout and a kind of values."""

import math
import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import DTYPES, REAL_VALUES, commas, describe_call, random_array

_LEAST_BYTES, _MOST_BYTES = 1 << 10, 1 << 28
_LAYOUTS = ("contiguous", "transposed", "channels-last", "sliced", "broadcast")
_LEAST_RANK = {"transposed": 2, "channels-last": 3, "broadcast": 2}
_SEARCHES = ("argmin", "argmax", "max_with_index")
_ARITHMETIC = ("sum", "prod", "mean", "norm1", "norm2", "var", "std")
_COUNTS = ("any", "all", "count_nonzero")
_REAL_FLOATS = ("f64", "f32", "f16", "bf16")
OPS = (*_ARITHMETIC, *_COUNTS, *_SEARCHES, "min", "max", "absmax", "minmax", "logsumexp")


@dataclass(frozen=True)
class Draw:
    op: str
    dtype: str
    shape: tuple[int, ...]
    axis: int | tuple[int, ...] | None
    layout: str
    order: tuple[int, ...]  # of the axes in memory, slowest first
    cut: int  # the axis that is sliced or broadcast
    step: int  # of a slice; 1 means a window of a longer axis
    decided_late: bool  # whether `any` and `all` must look at nearly everything
    values: str  # a key of REAL_VALUES, or "noise"

    @property
    def call(self) -> str:
        return describe_call(self.op, self.dtype, self.shape, self.axis)

    @property
    def kind(self) -> str:
        detail = {
            "transposed": f"as ({commas(self.order)})",
            "sliced": f"on {self.cut}" + (f" by {self.step}" if self.step > 1 else ""),
            "broadcast": f"on {self.cut}",
        }
        return f"{self.layout} {detail.get(self.layout, '')}".strip()

    @property
    def axes(self) -> tuple[int, ...]:
        every = range(len(self.shape))
        return tuple(every if self.axis is None else np.atleast_1d(self.axis).tolist())

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * DTYPES[self.dtype].itemsize

    @property
    def forces_transpose(self) -> bool:
        """Whether the result depends on the logical order, and that runs across memory."""
        exact = self.op in ("sum", "mean", "prod", "norm1") and DTYPES[self.dtype].kind in "biu"
        ordered = self.op in (*_ARITHMETIC, *_SEARCHES, "logsumexp") and not exact
        return ordered and tuple(a for a in self.order if a in self.axes) != self.axes

    def array(self) -> NDArray[Any]:
        stored, index = list(self.shape), [slice(None)] * len(self.shape)
        size = self.shape[self.cut]
        if self.layout == "broadcast":
            stored[self.cut] = 1
        elif self.layout == "sliced":
            stored[self.cut] = size * self.step + (1 + size // 2) * (self.step == 1)
            index[self.cut] = slice(1, 1 + size * self.step, self.step)
        x = random_array(self.dtype, tuple(stored[a] for a in self.order), self._values)
        x = x.transpose(np.argsort(self.order))[tuple(index)]
        # Unlike broadcast_to, this is writable, as torch wants.
        strides = [s * (x.shape[a] > 1) for a, s in enumerate(x.strides)]
        return _restrided(x, self.shape, strides) if self.layout == "broadcast" else x

    def _values(self, normal: NDArray[Any]) -> NDArray[Any]:
        if self.op == "prod" and DTYPES[self.dtype].kind not in "biu":
            return np.asarray(np.sign(normal))  # a vanishing product would time subnormals
        if self.op in ("any", "all") and self.decided_late:
            return np.full_like(normal, self.op == "all")
        if self.values in REAL_VALUES:
            return REAL_VALUES[self.values](normal)
        return np.where(normal.real > 0, normal, 0) if self.op in _COUNTS else normal


def _restrided(x: NDArray[Any], shape: tuple[int, ...], strides: list[int]) -> NDArray[Any]:
    raw = x.view(f"u{x.itemsize}")
    return np.lib.stride_tricks.as_strided(raw, shape, strides).view(x.dtype)


def _shape(rng: random.Random, count: int, rank: int) -> tuple[int, ...]:
    """Shares the logarithm out at random. Half of the longer sizes are round, as in models."""
    sizes = []
    for left in range(rank - 1, -1, -1):
        share = 1 - rng.random() ** (1 / left) if left else 1
        size = max(2, round(2 * (count / 2 ** (left + 1)) ** share))
        if size >= 8 and rng.random() < 0.5:
            size -= size % (1 << (size.bit_length() - 2))
        sizes.append(size)
        count = max(count // size, 2**left)
    rng.shuffle(sizes)
    return tuple(sizes)


def draw(rng: random.Random) -> Draw:
    op = rng.choice(OPS)
    # Neither peer orders complex numbers as a rule, nor has much use for arithmetic on bools.
    refused = set() if op in (*_ARITHMETIC, *_COUNTS, "absmax") else {"c64"}
    refused |= set() if op in (*_COUNTS, "sum", "mean") else {"bool"}
    dtype = rng.choice([name for name in DTYPES if name not in refused])
    rank = rng.randint(1, 5)
    layout = rng.choice([name for name in _LAYOUTS if rank >= _LEAST_RANK.get(name, 1)])
    nbytes = _LEAST_BYTES * (_MOST_BYTES / _LEAST_BYTES) ** rng.random()
    shape = _shape(rng, int(nbytes) // DTYPES[dtype].itemsize, rank)

    # The peers search along one axis, or all.
    count = rng.choice([1, rank]) if op in _SEARCHES else rng.randint(1, rank)
    count = 1 if op == "max_with_index" else count
    axes = tuple(sorted(rng.sample(range(rank), count)))
    order = list(range(rank))
    while layout == "transposed" and order == sorted(order):
        rng.shuffle(order)
    if layout == "channels-last":
        order.append(order.pop(1))
    axis = axes[0] if count == 1 else None if count == rank else axes
    cut, step, late = rng.randrange(rank), rng.choice([1, 2]), rng.random() < 0.5
    has_real_values = dtype in _REAL_FLOATS and op not in ("prod", *_COUNTS)
    values = rng.choice(["noise", *REAL_VALUES]) if has_real_values else "noise"
    return Draw(op, dtype, shape, axis, layout, tuple(order), cut, step, late, values)
