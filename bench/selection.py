"""top_k against torch's, and quantiles against those of NumPy and torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import tenfold

from .contest import Call, Case, Contest
from .inputs import DTYPES, Values, as_torch, describe, half_zeros, traffic, with_nans


def _noise(dtype: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """Every value is drawn, since the repeats of `random_array` would be ties."""
    return np.random.default_rng(14).standard_normal(shape, np.float32).astype(DTYPES[dtype])


def _ascending(x: NDArray[Any]) -> NDArray[Any]:
    x.sort()
    return x


@dataclass(frozen=True)
class TopK:
    kind: str
    dtype: str
    shape: tuple[int, ...]
    k: int
    values: Values = np.asarray

    @property
    def call(self) -> str:
        return f"top_k({describe(self.dtype, self.shape)}, {self.k})"

    def prepare(self) -> Contest:
        x = self.values(_noise(self.dtype, self.shape))
        t = as_torch(x)
        return Contest(
            tenfold=partial(tenfold.top_k, t, self.k),
            peers={"torch": partial(t.topk, self.k)},
            is_right=lambda got: bool((got[0] == t.topk(self.k).values).all()),
            traffic=traffic(x, x) if x.nbytes > 2**26 else None,
        )


@dataclass(frozen=True)
class Quantile:
    kind: str
    shape: tuple[int, ...]
    q: float | Sequence[float]
    axis: int | None
    values: Values = np.asarray

    @property
    def call(self) -> str:
        along = "" if self.axis is None else f", {self.axis}"
        return f"quantile({describe('f32', self.shape)}, {self.q}{along})"

    def prepare(self) -> Contest:
        x = self.values(_noise("f32", self.shape))
        t = as_torch(x)
        nan = "nan" if self.values is with_nans else ""
        by_numpy = partial(getattr(np, f"{nan}quantile"), x, self.q, self.axis)
        peers: dict[str, Call] = {"numpy": by_numpy}
        if self.q == 0.5:  # torch's is the lower median, which is less work
            peers["numpy median"] = partial(getattr(np, f"{nan}median"), x, self.axis)
            along = () if self.axis is None else (self.axis,)
            peers["torch"] = partial(getattr(t, f"{nan}median"), *along)
        return Contest(
            tenfold=partial(tenfold.quantile, x, self.q, self.axis, nan_policy="omit"),
            peers=peers,
            is_right=lambda got: np.allclose(got, by_numpy(), 1e-5, 1e-6),
            traffic=traffic(x, x) if x.nbytes > 2**26 else None,
        )


CASES: list[Case] = [
    TopK("sampling", "f32", (1, 128_256), 40),
    TopK("a batch of logits", "bf16", (256, 151_936), 64),
    TopK("retrieval", "f32", (12, 2_500_000), 100),
    TopK("ascending", "f32", (12, 2_500_000), 100, _ascending),
    TopK("neighbours", "f32", (6_000, 5_000), 20),
    TopK("experts", "f32", (65_536, 128), 4),
    Quantile("whole", (27_000_000,), 0.5, None),
    Quantile("clipping, half zeros", (27_000_000,), (0.01, 0.99), None, half_zeros),
    Quantile("rows", (7_000, 4_096), 0.5, 1),
    Quantile("maps with NaNs", (365, 96, 192), 0.5, 0, with_nans),
    Quantile("short columns", (9, 1_000_000), 0.5, 0),
]
