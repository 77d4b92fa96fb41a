"""Checks a few of a case's outputs against NumPy in float64."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..inputs import as_torch
from .draw import Draw

_SAMPLES = 3
_RULES: dict[str, Callable[[NDArray[Any]], Any]] = {
    "absmax": lambda x: np.abs(x).max(),
    "norm1": lambda x: np.abs(x).sum(),
    "norm2": np.linalg.norm,
    "logsumexp": lambda x: torch.from_numpy(x).logsumexp(0).item(),
    "minmax": lambda x: (x.min(), x.max()),
    "max_with_index": lambda x: (x.max(), x.argmax()),
}


def is_right(case: Draw, x: NDArray[Any], result: Any) -> bool:
    results = [np.asarray(r) for r in (result if isinstance(result, tuple) else [result])]
    kept = [a for a in range(x.ndim) if a not in case.axes]
    rows = as_torch(x).permute(*kept, *case.axes)
    rng = random.Random(0)
    for at in {tuple(rng.randrange(x.shape[a]) for a in kept) for _ in range(_SAMPLES)}:
        wraps = case.op == "prod" and x.dtype.kind in "iu"
        wide = torch.int64 if wraps else torch.cdouble if x.dtype.kind == "c" else torch.double
        row = rows[at].to(wide).numpy().reshape(-1)
        want = (_RULES.get(case.op) or getattr(np, case.op))(row)
        wanted = want if isinstance(want, tuple) else [want]
        if not all(_agrees(r[at], w, row) for r, w in zip(results, wanted, strict=True)):
            return False
    return True


def _agrees(got: Any, want: Any, row: NDArray[Any]) -> bool:
    if got.dtype.kind in "biu":
        return bool(got.astype(np.int64) == want)
    if np.isnan(want):
        return bool(np.isnan(complex(got)))
    info = torch.finfo(as_torch(np.asarray(got)).dtype)
    if abs(want) > info.max:
        return not abs(complex(got)) < info.max
    slack = (
        (info.eps + 1e-5) * abs(want)
        + 1e-5 * abs(row[np.isfinite(row)][:4096]).max(initial=0)
        + info.tiny
    )
    return bool(abs(complex(got) - want) <= slack)
