"""The routes of `torch.unique`; see `_routes`. They take CPU tensors."""

from typing import Any

import torch
from torch import Tensor

from tenfold import _core, _reductions
from tenfold._torch_internals import is_profiling
from tenfold.torch._routes import FLOATS, NUMBERS, UNSUITED, Declined, Route
from tenfold.torch._unique import UNIQUE, find_unique

_DTYPES = NUMBERS | {torch.bool, torch.uint16, torch.uint32, torch.uint64}


def _of_elements(x: Tensor, /, *arguments: Any) -> Any:
    if not (x.is_cpu and x.dtype in _DTYPES and x.numel() > 0 and x.ndim <= _core.max_rank):
        return UNSUITED
    return (UNIQUE if is_profiling() else find_unique)(x, *arguments)


def _without_counts(x: Tensor, /, *arguments: Any) -> Any:
    found = _of_elements(x, *arguments)
    return found if isinstance(found, Declined) else found[:2]


def _of_slices(x: Tensor, dim: int, *_: bool) -> Any:
    """torch gives the inverse and the counts whether or not they are asked for."""
    if not (x.is_cpu and -x.ndim <= dim < x.ndim <= _core.max_rank):
        return UNSUITED
    if x.dtype in FLOATS and _reductions.absmax(x.detach()).isnan():
        return Declined("torch has no order for slices with a NaN")
    found = _of_elements(x.movedim(dim, 0), True, True, True, 0)
    return found if isinstance(found, Declined) else (found[0].movedim(0, dim), *found[1:])


_aten: Any = torch.ops.aten
UNIQUE_ROUTES: dict[Any, Route] = {
    _aten._unique.default: _without_counts,
    _aten._unique2.default: _of_elements,
    _aten.unique_dim.default: _of_slices,
}
