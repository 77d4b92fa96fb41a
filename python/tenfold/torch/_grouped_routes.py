"""The routes of torch's grouped reductions; see `_routes`.

They take floats on the CPU. torch adds integers exactly by itself, and on a GPU, checking the ids
would make each call wait for the device.
"""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold._torch_internals import is_profiling
from tenfold.torch import _general
from tenfold.torch._keys import without_keys
from tenfold.torch._library import GENERAL_OVERLOADS
from tenfold.torch._operations import OPERATIONS
from tenfold.torch._routes import FLOATS, UNSUITED, Declined, Route

_INDEX_TYPES = (torch.int32, torch.int64)
_NAMES = {"sum": "sum", "mean": "mean", "prod": "prod", "amax": "max", "amin": "min"}
_OF_EMPTY_SEGMENTS = {"sum": 0, "mean": math.nan, "prod": 1, "max": -math.inf, "min": math.inf}
_GATHERED_BYTES = 1 << 22  # of an embedding's rows at a time


def _reduce(
    name: str, x: Tensor, dim: int, dtype: torch.dtype | None = None, **given: Any
) -> Tensor:
    run = GENERAL_OVERLOADS[name] if is_profiling() else partial(_general.kernel, OPERATIONS[name])
    result: Tensor = run(x, [dim], False, *_general.Selection(**given), dtype=dtype)
    return result


def _suits(x: Tensor) -> bool:
    return x.is_cpu and x.dtype in FLOATS and x.numel() > 0 and 0 < x.ndim <= _core.max_rank


def _is_index_vector(numbers: Tensor) -> bool:
    return (
        numbers.is_cpu and numbers.dtype in _INDEX_TYPES and numbers.ndim == 1 and len(numbers) > 0
    )


def _lie_below(numbers: Tensor, end: int) -> bool:
    least, greatest = OPERATIONS["minmax"].reduce(numbers)
    return bool(least >= 0 and greatest < end)


def _never_fall(offsets: Tensor) -> bool:
    return bool((offsets[1:] >= offsets[:-1]).all())


def _segment_reduce(
    data: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    indices: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: Any = None,
) -> Any:
    given = lengths if offsets is None else offsets
    name = _NAMES.get(reduce, reduce)
    is_plain = indices is None and initial is None and (lengths is None or offsets is None)
    if given is None or not (is_plain and _suits(data) and _is_index_vector(given)):
        return UNSUITED
    if offsets is None:
        offsets = torch.nn.functional.pad(given.cumsum(0), (1, 0))
    if name not in _OF_EMPTY_SEGMENTS or axis not in (0, -data.ndim) or len(offsets) < 2:
        return UNSUITED
    if (
        not _never_fall(offsets)
        or not _lie_below(offsets, len(data) + 1)
        or (lengths is not None and offsets[-1] != len(data))
    ):
        return UNSUITED
    return _reduce(name, data, 0, offsets=offsets, fill_value=_OF_EMPTY_SEGMENTS[name])


def _into_rows(
    in_place: bool,
    x: Tensor,
    dim: int,
    ids: Tensor,
    source: Tensor,
    name: str,
    alpha: Any = 1,
    include_self: bool = True,
) -> Any:
    """Reduces the rows of `source` by their ids, and combines each result with that row of `x`."""
    if not (_suits(x) and _suits(source) and _is_index_vector(ids) and -x.ndim <= dim < x.ndim):
        return UNSUITED
    dim %= x.ndim
    if source.dtype != x.dtype or source.shape != (*x.shape[:dim], len(ids), *x.shape[dim + 1 :]):
        return UNSUITED
    shares_memory = (
        in_place and x.untyped_storage().data_ptr() == source.untyped_storage().data_ptr()
    )
    if shares_memory or isinstance(alpha, complex) or not _lie_below(ids, x.shape[dim]):
        return UNSUITED
    if x.shape[dim] <= 2 * len(ids):
        new = _combined(x, dim, ids, source, name, alpha, include_self)
        return x.copy_(new) if in_place else new.contiguous()
    # A few rows of a large table take time for those rows alone. The bits are the same.
    rows, ids = ids.long().unique(return_inverse=True)  # type: ignore[no-untyped-call]
    new = _combined(x.index_select(dim, rows), dim, ids, source, name, alpha, include_self)
    return x.index_copy_(dim, rows, new) if in_place else x.index_copy(dim, rows, new)


def _combined(
    old: Tensor, dim: int, ids: Tensor, source: Tensor, name: str, alpha: Any, include_self: bool
) -> Tensor:
    groups = {"by": ids, "groups": old.shape[dim]}
    wide = torch.promote_types(old.dtype, torch.float32)
    if name == "sum" and include_self and alpha == 1:  # adding -0 changes no bit of a row
        return _reduce(name, source, dim, wide, fill_value=-0.0, **groups).add_(old).to(old.dtype)
    counts = torch.bincount(ids, minlength=old.shape[dim]).reshape(-1, *[1] * (old.ndim - dim - 1))
    new = _reduce("sum" if name == "mean" and include_self else name, source, dim, wide, **groups)
    if include_self and name in ("sum", "mean"):
        new = (new * alpha + old) / (counts + 1 if name == "mean" else 1)
    elif include_self:
        new = {"prod": torch.mul, "max": torch.maximum, "min": torch.minimum}[name](new, old)
    return torch.where(counts > 0, new.to(old.dtype), old)


def _index_add(
    in_place: bool, x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1
) -> Any:
    return _into_rows(in_place, x, dim, index, source, "sum", alpha)


def _scatter(
    in_place: bool,
    x: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    reduce: str = "sum",
    *,
    include_self: bool = True,
) -> Any:
    """Only for an index that is one vector, broadcast along the other dimensions."""
    if (
        reduce not in _NAMES
        or index.shape != src.shape
        or not index.numel()
        or not -index.ndim <= dim < index.ndim
    ):
        return UNSUITED
    ids = index.movedim(dim, 0)
    if any(
        size > 1 and stride for size, stride in zip(ids.shape[1:], ids.stride()[1:], strict=True)
    ):
        return Declined("each column has ids of its own")
    vector = ids.as_strided(ids.shape[:1], ids.stride()[:1])
    return _into_rows(in_place, x, dim, vector, src, _NAMES[reduce], 1, include_self)


def _embedding_bag(
    overload: Any,
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> Any:
    # torch's maximum has its own rule for NaNs, and is exact anyway.
    if mode not in (0, 1) or not (
        _suits(weight)
        and weight.ndim == 2
        and _is_index_vector(indices)
        and _is_index_vector(offsets)
    ):
        return UNSUITED
    bounds = (
        offsets.long()
        if include_last_offset
        else torch.nn.functional.pad(offsets.long(), (0, 1), value=len(indices))
    )
    if (
        bounds[0] != 0
        or bounds[-1] != len(indices)
        or not _never_fall(bounds)
        or not _lie_below(indices, len(weight))
    ):
        return UNSUITED
    # On one column, torch checks the rest, and makes the results that its backward pass needs.
    with without_keys():
        _, *others = overload(
            weight[:, :1],
            indices,
            offsets,
            scale_grad_by_freq,
            mode,
            sparse,
            per_sample_weights,
            include_last_offset,
            padding_idx,
        )

    def pooled(first: int, end: int) -> Tensor:
        some = slice(int(bounds[first]), int(bounds[end]))
        return _reduce(
            "mean" if mode else "sum",
            weight.index_select(0, indices[some]),
            0,
            where=None if padding_idx < 0 else (indices[some] != padding_idx)[:, None],
            weights=None if per_sample_weights is None else per_sample_weights[some, None],
            offsets=bounds[first : end + 1] - some.start,
            fill_value=0,
        )

    step = max(_GATHERED_BYTES // (weight.shape[1] * weight.itemsize), 1)
    cuts = torch.searchsorted(bounds, torch.arange(0, len(indices), step)).tolist()
    return torch.cat(
        [pooled(*pair) for pair in pairwise(sorted({*cuts, len(bounds) - 1}))]
    ), *others


_aten = torch.ops.aten

GROUPED_ROUTES: dict[Any, Route] = {
    _aten.segment_reduce.default: _segment_reduce,
    _aten.index_add.default: partial(_index_add, False),
    _aten.index_add_.default: partial(_index_add, True),
    _aten.scatter_add.default: partial(_scatter, False),
    _aten.scatter_add_.default: partial(_scatter, True),
    _aten.scatter_reduce.two: partial(_scatter, False),
    _aten.scatter_reduce_.two: partial(_scatter, True),
    **{
        overload: partial(_embedding_bag, overload)
        for overload in (_aten._embedding_bag.default, _aten._embedding_bag_forward_only.default)
    },
}
