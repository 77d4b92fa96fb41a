"""The case of `tenfold.stats`, against the same fields put together from a peer's reductions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

import tenfold

from . import specialists
from .contest import Call, Contest
from .inputs import Values, as_torch, describe_call, random_array, traffic
from .peers import numpy_is_slow, sum_of_squares
from .reference import is_right_stats


@dataclass(frozen=True)
class Summary:
    kind: str
    dtype: str
    shape: tuple[int, ...]
    axis: int | None
    values: Values | None = None

    @property
    def call(self) -> str:
        return describe_call("stats", self.dtype, self.shape, self.axis)

    def prepare(self) -> Contest:
        x = random_array(self.dtype, self.shape)
        x = self.values(x) if self.values else x
        flat, axis = (x.reshape(-1), 0) if self.axis is None else (x, self.axis)
        peers: dict[str, Call] = {
            "torch, composed": partial(_composed, torch, _torch_squares, as_torch(flat), axis)
        }
        if not numpy_is_slow(x):
            peers["numpy, composed"] = partial(_composed, np, sum_of_squares, flat, axis)
        contest = Contest(
            tenfold=partial(tenfold.stats, x, self.axis),
            peers=peers,
            is_right=partial(is_right_stats, flat, axis),
            traffic=traffic(x, x),
        )
        return specialists.joined_by(specialists.for_stats(flat, axis), contest)


def _composed(xp: Any, squares: Callable[[Any, int], Any], x: Any, axis: int) -> tenfold.Stats:
    """In as few passes as the library `xp` allows: finite extremes spare it all the masking."""
    count = x.shape[axis]
    zeros = count - xp.count_nonzero(x, axis)
    low, high = xp.amin(x, axis), xp.amax(x, axis)
    if xp.isfinite(low).all() and xp.isfinite(high).all():
        nans, infs, first, finite = 0, 0, -1, count
        mean = x.mean(axis, keepdims=True)
        centred = x - mean
    else:
        bad = ~xp.isfinite(x)
        nans, finite = xp.count_nonzero(xp.isnan(x), axis), count - xp.count_nonzero(bad, axis)
        infs = count - finite - nans
        first = xp.where(finite < count, bad.view(xp.uint8).argmax(axis), -1)
        mean = xp.where(bad, 0, x).sum(axis, keepdims=True)
        mean /= finite.reshape(mean.shape)
        filled = xp.where(bad, mean, x)  # the mean moves neither the extremes nor the spread
        low, high = xp.amin(filled, axis), xp.amax(filled, axis)
        centred = filled - mean
    mean, variance = mean.squeeze(axis), squares(centred, axis) / finite
    absmax, norm2 = xp.maximum(high, -low), xp.sqrt(finite * (variance + mean * mean))
    std = xp.sqrt(variance)
    return tenfold.Stats(count, nans, infs, zeros, first, low, high, absmax, mean, std, norm2)


def _torch_squares(t: torch.Tensor, axis: int) -> Any:
    if axis == t.ndim - 1:  # vector_norm is fast only along rows
        return torch.linalg.vector_norm(t, 2, axis).square()
    return t.square_().sum(axis)
