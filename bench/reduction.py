"""The case of one dense reduction over one array."""

from dataclasses import dataclass
from functools import partial

import numpy as np

import tenfold

from . import specialists
from .contest import Contest
from .inputs import DTYPES, Permuted, Sliced, Values, describe_call, random_array, traffic
from .peers import Axis, peer_calls
from .reference import is_right

_CACHED_BYTES = 32 << 20  # an input this small stays in a cache, so memory is not its limit


@dataclass(frozen=True)
class Reduction:
    kind: str
    op: str
    dtype: str
    shape: tuple[int, ...]
    axis: Axis
    view: Permuted | Sliced | None = None
    values: Values | None = None

    @property
    def call(self) -> str:
        return describe_call(self.op, self.dtype, self.shape, self.axis, str(self.view or ""))

    def prepare(self) -> Contest:
        stored = random_array(self.dtype, self.shape, self.values)
        x = self.view(stored) if self.view else stored
        contest = Contest(
            tenfold=partial(getattr(tenfold, self.op), x, self.axis),
            peers=peer_calls(self.op, x, self.axis),
            is_right=partial(is_right, self.op, x, self.axis),
            traffic=traffic(stored, x) if stored.nbytes > _CACHED_BYTES else None,
        )
        others = specialists.for_reduction(self.op, stored, self.view, self.axis)
        return specialists.joined_by(others, contest)


@dataclass(frozen=True)
class ExactReduction(Reduction):
    """With `exact=True`, beside the peers' inexact sums and our own of the array as stored."""

    @property
    def call(self) -> str:
        return f"{super().call[:-1]}, exact=True)"

    def prepare(self) -> Contest:
        stored = np.random.default_rng(10).standard_normal(self.shape, DTYPES[self.dtype])
        x = self.view(stored) if self.view else stored
        return Contest(
            tenfold=partial(getattr(tenfold, self.op), x, self.axis, exact=True),
            peers=peer_calls(self.op, x, self.axis),
            is_right=partial(is_right, self.op, x, self.axis),
            traffic=traffic(stored, x),
            baseline=partial(tenfold.sum, stored),
        )
