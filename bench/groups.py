"""The cases of grouped and weighted reductions."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

import tenfold

from .contest import Call, Contest
from .inputs import as_torch, describe, random_array, traffic, with_land_mask


def _is_close(want: Tensor | NDArray[Any], got: NDArray[Any]) -> bool:
    return bool(np.allclose(got, np.asarray(want), rtol=1e-5, atol=1e-5, equal_nan=True))


@dataclass(frozen=True)
class ByIds:
    """Rows whose ids are drawn evenly, in no order."""

    kind: str
    op: str
    shape: tuple[int, ...]
    groups: int

    @property
    def call(self) -> str:
        return f"{self.op}({describe('f32', self.shape)}, 0, by={self.groups} ids)"

    def prepare(self) -> Contest:
        x = random_array("f32", self.shape)
        ids = np.random.default_rng(3).integers(self.groups, size=len(x))
        t, index = as_torch(x), as_torch(ids)
        per_element = index.reshape(-1, *[1] * (t.ndim - 1)).expand_as(t)

        def scattered(source: Tensor) -> Tensor:
            blank = source.new_zeros((self.groups, *self.shape[1:]))
            how = "amax" if self.op == "max" else self.op
            return blank.scatter_reduce_(0, per_element, source, how, include_self=False)

        peers: dict[str, Call] = {"torch scatter_reduce": partial(scattered, t)}
        if self.op == "sum":
            result = (self.groups, *self.shape[1:])
            peers["torch index_add"] = lambda: t.new_zeros(result).index_add_(0, index, t)
            if x.ndim == 1:
                peers["numpy bincount"] = lambda: np.bincount(ids, x, self.groups)
        return Contest(
            tenfold=partial(
                getattr(tenfold, self.op), x, 0, by=ids, groups=self.groups, fill_value=0
            ),
            peers=peers,
            is_right=lambda got: _is_close(scattered(t.double()), got),
            traffic=np.ones(x.nbytes + ids.nbytes, np.uint8),
        )


@dataclass(frozen=True)
class InRuns:
    """Runs of 1 to `longest` rows, beside which two may have `huge` rows each."""

    kind: str
    op: str
    runs: int
    longest: int
    row: tuple[int, ...] = ()
    huge: int = 0

    @property
    def call(self) -> str:
        rows = describe("f32", self.row).replace("[", "[n," if self.row else "[n")
        return (
            f"{self.op}({rows}, 0, offsets={self.runs} runs of up to {self.huge or self.longest})"
        )

    def prepare(self) -> Contest:
        lengths = np.random.default_rng(4).integers(1, self.longest + 1, self.runs)
        if self.huge:
            lengths[[self.runs // 3, -5]] = self.huge
        offsets = np.r_[0, lengths.cumsum()]
        x = random_array("f32", (int(offsets[-1]), *self.row))
        t, bounds = as_torch(x), as_torch(offsets)
        peers: dict[str, Call] = {
            "torch segment_reduce": lambda: torch.segment_reduce(t, self.op, offsets=bounds)
        }
        if self.row:
            rows = torch.arange(len(t))
            peers["torch embedding_bag"] = lambda: functional.embedding_bag(
                rows, t, bounds[:-1], mode=self.op
            )
        elif self.op != "mean":
            combine = np.add if self.op == "sum" else np.maximum
            peers["numpy reduceat"] = lambda: combine.reduceat(x, offsets[:-1])
        return Contest(
            tenfold=partial(getattr(tenfold, self.op), x, 0, offsets=offsets),
            peers=peers,
            is_right=lambda got: _is_close(
                torch.segment_reduce(t.double(), self.op, offsets=bounds), got
            ),
            traffic=np.ones(x.nbytes + offsets.nbytes, np.uint8),
        )


@dataclass(frozen=True)
class WeightedMaps:
    """The mean of each map over the sea, weighted by latitude."""

    kind: str
    shape: tuple[int, int, int]

    @property
    def call(self) -> str:
        return f'mean({describe("f32", self.shape)}, (1,2), weights=w, nan_policy="omit")'

    def prepare(self) -> Contest:
        x = with_land_mask(random_array("f32", self.shape))
        w = np.cos(np.linspace(-1.5, 1.5, self.shape[1], dtype=np.float32))

        def by_torch(t: Tensor) -> Tensor:
            weights = as_torch(w).to(t.dtype)
            return t.nansum(2) @ weights / ((t == t).sum(2, dtype=t.dtype) @ weights)

        return Contest(
            tenfold=partial(tenfold.mean, x, (1, 2), weights=w[:, None], nan_policy="omit"),
            peers={"torch nansum @ w": partial(by_torch, as_torch(x))},
            is_right=lambda got: _is_close(by_torch(as_torch(x).double()), got),
            traffic=traffic(x, x),
        )
