"""The case of one dense reduction over one large array."""

from dataclasses import dataclass
from functools import partial

import tenfold

from .contest import Contest
from .inputs import Permuted, Sliced, commas, random_array, traffic
from .peers import Axis, peer_calls
from .reference import is_right


@dataclass(frozen=True)
class Reduction:
    kind: str
    op: str
    dtype: str
    shape: tuple[int, ...]
    axis: Axis
    view: Permuted | Sliced | None = None

    @property
    def call(self) -> str:
        axis = "" if self.axis is None else ", " + str(self.axis).replace(" ", "")
        return f"{self.op}({self.dtype}[{commas(self.shape)}]{self.view or ''}{axis})"

    def prepare(self) -> Contest:
        stored = random_array(self.dtype, self.shape)
        x = self.view(stored) if self.view else stored
        return Contest(
            tenfold=partial(getattr(tenfold, self.op), x, self.axis),
            peers=peer_calls(self.op, x, self.axis),
            is_right=partial(is_right, self.op, x, self.axis),
            traffic=traffic(stored, x),
        )
