"""The cases, and torch's spellings of each operation. Inputs take about 1 GiB."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

import tenfold

Reduce = Callable[[torch.Tensor, Any], Any]

_norm = torch.linalg.vector_norm
TORCH: Mapping[str, Sequence[Reduce]] = {
    "sum": [torch.sum],
    "mean": [torch.mean],
    "absmax": [lambda x, axis: _norm(x, math.inf, axis)],
    "norm2": [lambda x, axis: _norm(x, 2, axis)],
    "var": [lambda x, axis: torch.var(x, axis, correction=0)],
    "argmax": [torch.argmax, lambda x, axis: x.max(axis or 0)],
    "xor": [lambda x, axis: torch.hash_tensor(x, dim=[] if axis is None else axis)],
}
_HASHES: Mapping[str, Reduce] = {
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

    def __str__(self) -> str:
        along = "" if self.axis is None else f", {self.axis}"
        return f"{self.op}({self.dtype}{list(self.shape)}{along})"

    def ours(self, x: torch.Tensor) -> Any:
        return (_HASHES.get(self.op) or getattr(tenfold, self.op))(x, self.axis)


_WHOLE = ("sum", "absmax", "norm2", "argmax", "xor", "ordered", "fingerprint")
CASES = [
    *(Case(op, "float32", (2**28,)) for op in _WHOLE),
    *(Case(op, "bfloat16", (2**29,)) for op in _WHOLE),
    Case("stats", "float32", (2**28,)),
    Case("norm2", "bfloat16", (104_000, 5_120), 1),
    Case("var", "float32", (210_000, 1_280), 1),
    Case("absmax", "float16", (4_200_000, 128), 1),
    Case("argmax", "bfloat16", (3_500, 151_936), 1),
    Case("sum", "float32", (5_300, 50_257), 1),
    Case("argmax", "float32", (89_000_000, 3), 1),
    Case("sum", "float32", (24_000, 11_008), 0),
    Case("mean", "bfloat16", (140_000, 3_840), 0),
    Case("mean", "float32", (89_000_000, 3), 0),
    Case("mean", "float16", (768, 192, 60, 60), (0, 2, 3)),
]
