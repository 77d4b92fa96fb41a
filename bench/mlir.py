"""The native kernels against the same reduction as IREE compiles it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

import tenfold
from tenfold.mlir._iree import aligned

from .contest import Contest, WrongResultError
from .inputs import random_array, traffic
from .reduction import Reduction
from .reference import is_right


@dataclass(frozen=True)
class Compiled(Reduction):
    def prepare(self) -> Contest:
        stored = aligned(random_array(self.dtype, self.shape))  # so that neither side copies it
        x = self.view(stored) if self.view else stored
        order = np.argsort(x.strides)[::-1].tolist()
        compiled = tenfold.mlir.compile(self.op, x.shape, x.dtype, self.axis, permutation=order)
        native, peer = partial(getattr(tenfold, self.op), x, self.axis), partial(compiled, stored)
        if not np.allclose(peer().astype(float), native().astype(float), rtol=0.01):
            raise WrongResultError(f"IREE disagrees on {self.call}")
        judge = partial(is_right, self.op, x, self.axis)
        return Contest(native, {"IREE": peer}, judge, traffic(stored, x))
