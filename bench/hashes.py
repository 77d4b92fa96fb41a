"""The hashes, against torch's xor and against XXH3 over the same bytes in the same order."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import torch
import xxhash
from numpy.typing import NDArray

import tenfold

from .contest import Contest
from .inputs import Permuted, as_torch, describe_call, random_array, traffic


@dataclass(frozen=True)
class Hash:
    kind: str
    mode: Literal["xor", "ordered", "fingerprint"]
    dtype: str
    shape: tuple[int, ...]
    axis: int | None
    view: Permuted | None = None

    @property
    def call(self) -> str:
        return describe_call(self.mode, self.dtype, self.shape, self.axis, str(self.view or ""))

    def prepare(self) -> Contest:
        stored = random_array(self.dtype, self.shape)
        x, axis = self.view(stored) if self.view else stored, self.axis
        read = traffic(stored, x)
        if self.mode == "xor":
            peer = partial(_torch_xor, as_torch(x), axis)
            is_right = partial(np.array_equal, peer().numpy())
            return Contest(partial(tenfold.hash_tensor, x, axis), {"torch": peer}, is_right, read)

        peers = {"xxh3": partial(_xxh3, x, axis)}
        # The tests check the format. Here another layout, and so another path, must agree.
        other = x.copy("C" if x.flags.f_contiguous else "F")
        if self.mode == "fingerprint":
            is_right = partial(np.array_equal, tenfold.fingerprint(other))
            return Contest(partial(tenfold.fingerprint, x), peers, is_right, read)
        ordered = partial(tenfold.hash_tensor, axis=axis, mode="ordered")
        return Contest(partial(ordered, x), peers, partial(np.array_equal, ordered(other)), read)


def _torch_xor(t: torch.Tensor, axis: int | None) -> torch.Tensor:
    taken = t.half() if t.itemsize == 1 else t
    return torch.hash_tensor(taken, dim=[] if axis is None else axis)


def _xxh3(x: NDArray[Any], axis: int | None) -> list[int]:
    rows = x.reshape(1, -1) if axis is None else np.moveaxis(x, axis, -1)
    return [xxhash.xxh3_64_intdigest(row) for row in np.ascontiguousarray(rows).view(np.uint8)]
