"""The case of a call on a few elements, where arguments and the result are the whole cost."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

import tenfold

from .contest import Call, Contest
from .inputs import as_torch, describe_call, random_array
from .reference import is_right

# A ufunc's own method skips the Python wrapper that the array's method goes through.
_UFUNCS = {"sum": np.add, "max": np.maximum}


@dataclass(frozen=True)
class Tiny:
    """tenfold and one library, both given that library's kind of array."""

    kind: Literal["numpy", "torch"]
    op: str
    shape: tuple[int, ...]
    axis: int | None

    @property
    def call(self) -> str:
        return describe_call(self.op, "f32", self.shape, self.axis)

    def prepare(self) -> Contest:
        x = random_array("f32", self.shape)
        own: Any = as_torch(x) if self.kind == "torch" else x
        axis = () if self.axis is None else (self.axis,)
        peers: dict[str, Call] = {f"{self.kind} {self.op}": partial(getattr(own, self.op), *axis)}
        if self.kind == "numpy" and self.op in _UFUNCS:
            peers["numpy ufunc"] = partial(_UFUNCS[self.op].reduce, x, self.axis)
        return Contest(
            tenfold=partial(getattr(tenfold, self.op), own, *axis),
            peers=peers,
            is_right=partial(is_right, self.op, x, self.axis),
            traffic=None,
        )
