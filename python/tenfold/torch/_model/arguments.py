"""What the routes ask of their arguments, and their two ways to decline."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from torch import Tensor

from tenfold.torch._routes import FLOATS, Declined

EXACT = Declined("torch's own result is exact", is_exact=True)
UNSUITED = Declined("torch refuses these arguments, or tenfold has no kernel for them")


def is_inexact(x: Any) -> bool:
    if isinstance(x, Tensor):
        return x.is_floating_point() or x.is_complex()
    return isinstance(x, float | complex)


def unless_inexact(*arguments: Any, **_: Any) -> Declined:
    return UNSUITED if any(map(is_inexact, arguments)) else EXACT


def unless_complex(*arguments: Any, **_: Any) -> Declined:
    kinds = (x.is_complex() if isinstance(x, Tensor) else isinstance(x, complex) for x in arguments)
    return UNSUITED if any(kinds) else EXACT


def share_a_float_type(*tensors: Tensor | None) -> bool:
    dtypes = {each.dtype for each in tensors if each is not None}
    return len(dtypes) == 1 and dtypes <= FLOATS


def broadcasts(shape: Sequence[int], to: Sequence[int]) -> bool:
    pairs = zip(reversed(shape), reversed(to), strict=False)
    return len(shape) <= len(to) and all(own in (1, size) for own, size in pairs)


def broadcast_together(*shapes: Sequence[int]) -> bool:
    axes = zip_longest(*map(reversed, shapes), fillvalue=1)
    return all(len(set(sizes) - {1}) < 2 for sizes in axes)
