"""`compare`, collections and `watch`, against what a torch program does without them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

import tenfold
import tenfold.torch

from .contest import Case, Contest
from .inputs import DTYPES, as_torch, describe, random_array, traffic


@dataclass(frozen=True)
class Compare:
    kind: str
    dtype: str
    shape: tuple[int, ...]
    axis: int | None = None

    @property
    def call(self) -> str:
        along = "" if self.axis is None else f", {self.axis}"
        return f"compare({describe(self.dtype, self.shape)}, f32{along})"

    def prepare(self) -> Contest:
        reference = random_array("f32", self.shape)
        changed = (reference * np.float32(1.0001)).astype(DTYPES[self.dtype])
        a, b, axis = as_torch(changed), as_torch(reference), self.axis
        norm = partial(torch.linalg.vector_norm, dim=axis)

        def by_torch() -> Any:
            wide = a.float()
            gap = (wide - b).abs_()
            worst = gap.flatten().max(0) if axis is None else gap.max(axis)
            cosine = (wide * b).sum(axis) / norm(wide) / norm(b)
            return worst, (gap > 1e-3 * b.abs()).count_nonzero(axis), norm(gap) / norm(b), cosine

        return Contest(
            tenfold=partial(tenfold.compare, a, b, axis, rtol=1e-3),
            peers={"torch": by_torch},
            is_right=lambda got: torch.allclose(got.max_abs.float(), by_torch()[0].values),
            traffic=np.ones(changed.nbytes + reference.nbytes, np.uint8),
        )


@dataclass(frozen=True)
class TotalNorm:
    kind: str
    dtype: str
    sizes: tuple[int, ...]

    @property
    def call(self) -> str:
        return f"norm2({len(self.sizes)} {self.dtype} of {min(self.sizes)} to {max(self.sizes)})"

    def prepare(self) -> Contest:
        x = random_array(self.dtype, (sum(self.sizes),))
        tensors = list(torch.split(as_torch(x), list(self.sizes)))
        return Contest(
            tenfold=partial(tenfold.norm2, tensors),
            peers={"torch": partial(torch.nn.utils.get_total_norm, tensors, foreach=True)},
            is_right=lambda got: bool(torch.isclose(got, as_torch(x).double().norm().float())),
            traffic=traffic(x, x) if x.nbytes > 2**26 else None,
        )


@dataclass(frozen=True)
class Watch:
    kind: str
    tokens: tuple[int, int]

    @property
    def call(self) -> str:
        return f"watch(distilgpt2, {self.tokens[0]} x {self.tokens[1]} tokens)"

    def prepare(self) -> Contest:
        import transformers

        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=6)).train()
        optimizer = torch.optim.SGD(model.parameters(), 1e-5)
        ids = torch.randint(50_000, self.tokens)

        def step() -> None:
            optimizer.zero_grad()
            model(ids, labels=ids).loss.backward()
            optimizer.step()

        def watched() -> tenfold.torch.WatchLog:
            with tenfold.torch.watch(model) as log:
                step()
            return log

        return Contest(
            tenfold=watched,
            peers={"unwatched": step},
            is_right=lambda log: len(log) > 150 and log.first_nonfinite() is None,
            traffic=None,
            close=True,
        )


_LAYER = (768, 768, 768 * 2304, 2304, 768 * 768, 768, 768 * 3072, 3072, 3072 * 768, 768)
_MODEL = (50_257 * 768, *_LAYER * 6)

COMPARE_CASES: list[Case] = [
    Compare("two runs", "f32", (18_000_000,)),
    Compare("a conversion", "bf16", (24_000_000,)),
    Compare("each token", "bf16", (30_000, 768), 1),
    Compare("each channel", "bf16", (30_000, 768), 0),
    Compare("short rows", "f32", (2_000_000, 8), 1),
]
COLLECTION_CASES: list[Case] = [
    TotalNorm("a model's gradients", "f32", _MODEL),
    TotalNorm("a model's gradients", "bf16", _MODEL),
    TotalNorm("adapters", "f32", (6144, 16384) * 300),
    TotalNorm("tiny", "f32", (64, 700) * 1500),
]
WATCH_CASES: list[Case] = [Watch("a training step", (2, 128))]
