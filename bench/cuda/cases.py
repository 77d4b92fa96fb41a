"""The cases, and torch's spellings of each operation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

import tenfold

Reduce = Callable[[torch.Tensor, Any], Any]

_norm = torch.linalg.vector_norm
_TORCH: Mapping[str, Sequence[Reduce]] = {
    "sum": [torch.sum],
    "mean": [torch.mean],
    "absmax": [lambda x, axis: _norm(x, math.inf, axis)],
    "norm2": [lambda x, axis: _norm(x, 2, axis)],
    "var": [lambda x, axis: torch.var(x, axis, correction=0)],
    "nansum": [torch.nansum],
    "nanmean": [torch.nanmean],
    "logsumexp": [torch.logsumexp],
    "argmax": [torch.argmax, lambda x, axis: x.max(axis or 0)],
    "xor": [lambda x, axis: torch.hash_tensor(x, dim=[] if axis is None else axis)],
}
_OURS: Mapping[str, Reduce] = {
    "nansum": partial(tenfold.sum, nan_policy="omit"),
    "nanmean": partial(tenfold.mean, nan_policy="omit"),
    "xor": tenfold.hash_tensor,
    "ordered": partial(tenfold.hash_tensor, mode="ordered"),
    "fingerprint": lambda x, _: tenfold.fingerprint(x),
}


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    shape: tuple[int, ...]
    axis: int | tuple[int, ...] | None = None
    transposed: bool = False

    def __str__(self) -> str:
        along = "" if self.axis is None else f", {self.axis}"
        return f"{self.op}({self.dtype}{list(self.shape)}{'.T' * self.transposed}{along})"

    def ours(self, x: torch.Tensor) -> Any:
        return (_OURS.get(self.op) or getattr(tenfold, self.op))(x, self.axis)

    def by_torch(self, x: torch.Tensor) -> list[Callable[[], Any]]:
        return [partial(peer, x, self.axis) for peer in _TORCH.get(self.op, ())]


_WHOLE = ("sum", "absmax", "norm2", "var", "stats", "argmax", "xor", "ordered", "fingerprint")
# Inputs of about 1 GiB.
LARGE = [
    *(Case(op, "float32", (2**28,)) for op in _WHOLE),
    *(Case(op, "bfloat16", (2**29,)) for op in _WHOLE),
    Case("nansum", "float32", (2**28,)),
    Case("nansum", "bfloat16", (2**29,)),
    Case("norm2", "bfloat16", (104_000, 5_120), 1),
    Case("var", "float32", (210_000, 1_280), 1),
    Case("absmax", "float16", (4_200_000, 128), 1),
    Case("argmax", "bfloat16", (3_500, 151_936), 1),
    Case("sum", "float32", (5_300, 50_257), 1),
    Case("sum", "bfloat16", (10_600, 50_257), 1),
    Case("logsumexp", "bfloat16", (4_096, 128_256), 1),
    Case("argmax", "float32", (89_000_000, 3), 1),
    Case("sum", "float32", (24_000, 11_008), 0),
    Case("var", "float32", (24_000, 11_008), 0),
    Case("sum", "float32", (5, 53_000_000), 0),
    Case("mean", "bfloat16", (140_000, 3_840), 0),
    Case("mean", "float32", (89_000_000, 3), 0),
    Case("mean", "float16", (768, 192, 60, 60), (0, 2, 3)),
    Case("norm2", "float32", (20_480, 13_824), transposed=True),
    Case("nanmean", "float32", (365, 721, 1_024), 0),
]
# From 4 KiB to 64 MiB. Most stay in the device's cache.
SMALL = [
    *(Case("sum", "float32", (2**bits,)) for bits in (10, 16, 20, 24)),
    Case("norm2", "bfloat16", (1_280, 1_280)),
    Case("fingerprint", "bfloat16", (1_280, 1_280)),
    Case("var", "float32", (512, 4_096), 1),
    Case("absmax", "bfloat16", (2_048, 4_096), 1),
    Case("argmax", "bfloat16", (8, 151_936), 1),
    Case("logsumexp", "float32", (64, 50_257), 1),
    Case("sum", "float32", (1_024, 1_024), 0),
    Case("mean", "float16", (32, 64, 56, 56), (0, 2, 3)),
]
