"""The cases of a reduction that skips elements, by a mask or because they are NaN."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import tenfold

from . import specialists
from .contest import Call, Contest
from .inputs import as_torch, describe, random_array, traffic, with_nans
from .peers import numpy_is_slow
from .reference import is_right_skipping


@dataclass(frozen=True)
class Pooling:
    """The mean over each sentence's tokens, in a padded [batch, tokens, features] array."""

    kind: str
    dtype: str
    shape: tuple[int, int, int]

    @property
    def call(self) -> str:
        mask = describe("bool", (*self.shape[:2], 1))
        return f"mean({describe(self.dtype, self.shape)}, 1, where={mask})"

    def prepare(self) -> Contest:
        batch, tokens, _ = self.shape
        x = random_array(self.dtype, self.shape)
        lengths = np.random.default_rng(11).integers(tokens // 2, tokens + 1, (batch, 1, 1))
        mask = np.arange(tokens)[:, None] < lengths
        t, m = as_torch(x), as_torch(mask)
        peers: dict[str, Call] = {
            "torch mul.sum": lambda: (t * m).sum(1) / m.sum(1),
            "torch bmm": lambda: (m.mT.to(t.dtype) @ t)[:, 0] / m.sum(1),
        }
        if not numpy_is_slow(x):
            peers["numpy matmul"] = lambda: (mask.mT.astype(x.dtype) @ x)[:, 0] / mask.sum(1)
        contest = Contest(
            tenfold=partial(tenfold.mean, x, 1, where=mask),
            peers=peers,
            is_right=partial(is_right_skipping, "mean", x, 1, mask),
            traffic=traffic(x, x)[: lengths.sum() * x.strides[1]],  # padding need not be read
            baseline=partial(tenfold.mean, x, 1),
        )
        return specialists.joined_by(specialists.for_mask("mean", x, 1, mask), contest)


@dataclass(frozen=True)
class MaskedSum:
    """A sum under a mask that decides each element at random."""

    kind: str
    shape: tuple[int, int]
    axis: int

    @property
    def call(self) -> str:
        mask = describe("bool", self.shape)
        return f"sum({describe('f32', self.shape)}, {self.axis}, where={mask})"

    def prepare(self) -> Contest:
        x, axis = random_array("f32", self.shape), self.axis
        mask = np.random.default_rng(11).integers(2, size=self.shape, dtype=bool)
        t, m = as_torch(x), as_torch(mask)
        contest = Contest(
            tenfold=partial(tenfold.sum, x, axis, where=mask),
            peers={
                "torch mul.sum": lambda: (t * m).sum(axis),
                "torch where.sum": lambda: torch.where(m, t, 0).sum(axis),
                "numpy einsum": lambda: np.einsum(x, [0, 1], mask, [0, 1], [1 - axis]),
            },
            is_right=partial(is_right_skipping, "sum", x, axis, mask),
            traffic=np.ones(x.nbytes + mask.nbytes, np.uint8),
        )
        return specialists.joined_by(specialists.for_mask("sum", x, axis, mask), contest)


@dataclass(frozen=True)
class OmittingNans:
    """A reduction under `nan_policy="omit"`. By default the NaNs are few and scattered."""

    kind: str
    op: str
    shape: tuple[int, ...]
    axis: int
    missing: Callable[[NDArray[Any]], NDArray[Any]] = with_nans  # puts the NaNs in

    @property
    def call(self) -> str:
        return f'{self.op}({describe("f32", self.shape)}, {self.axis}, nan_policy="omit")'

    def prepare(self) -> Contest:
        x, axis = self.missing(random_array("f32", self.shape)), self.axis
        t = as_torch(x)
        peers: dict[str, dict[str, Call]] = {
            "mean": {
                "torch nanmean": lambda: t.nanmean(axis),
                "torch nansum/n": lambda: t.nansum(axis) / (t == t).sum(axis, dtype=torch.int32),
                "numpy nanmean": lambda: _quietly(np.nanmean, x, axis),
            },
            "std": {
                "torch two passes": lambda: (
                    (t - t.nanmean(axis, keepdim=True)).square_().nanmean(axis).sqrt()
                ),
                "numpy nanstd": lambda: _quietly(np.nanstd, x, axis),
            },
            "max": {
                "torch nan_to_num": lambda: t.nan_to_num(-np.inf, np.inf, -np.inf).amax(axis),
                "numpy fmax": lambda: np.fmax.reduce(x, axis),
            },
        }
        contest = Contest(
            tenfold=partial(getattr(tenfold, self.op), x, axis, nan_policy="omit"),
            peers=peers[self.op],
            is_right=partial(is_right_skipping, self.op, x, axis, ~np.isnan(x)),
            traffic=traffic(x, x),
        )
        return specialists.joined_by(specialists.for_omitting_nans(self.op, x, axis), contest)


def _quietly(function: Callable[..., Any], *arguments: Any) -> Any:
    """NumPy warns of each slice that is all NaN."""
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments)
