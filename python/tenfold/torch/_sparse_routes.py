"""The routes of torch's sparse ops; see `_routes`. They take CPU tensors.

A product or a mask is routed only if the pattern of torch's result is certain. From operands that
are not coalesced, torch gives duplicates, and zeros for entries that found no partner.
"""

from typing import Any

import torch
from torch import Tensor

from tenfold import sparse
from tenfold.torch._routes import ALL, UNSUITED, Route

_COMPRESSED = (torch.sparse_csr, torch.sparse_csc)


def _is_plain_pattern(x: Tensor) -> bool:
    """Whether it is coalesced, with indices that torch would keep as they are."""
    if x.layout in _COMPRESSED:
        offsets = x.crow_indices() if x.layout == torch.sparse_csr else x.ccol_indices()
        return x.ndim == 2 and offsets.dtype == torch.int64
    return x.is_sparse and x.is_coalesced()


def _are_alike(a: Tensor, b: Tensor) -> bool:
    return (a.layout, a.shape, a.sparse_dim()) == (b.layout, b.shape, b.sparse_dim())


def _coalesce(x: Tensor) -> Any:
    return sparse.coalesce(x) if x.is_sparse and x.dtype in ALL else UNSUITED


def _mask(x: Tensor, mask: Tensor) -> Any:
    if not (
        x.dtype in ALL and mask.dtype in ALL and _is_plain_pattern(mask) and x.shape == mask.shape
    ):
        return UNSUITED
    is_known = x.layout == torch.strided or (x.is_sparse and _are_alike(x, mask))
    return sparse.mask(x, mask) if is_known else UNSUITED


def _multiply_into(a: Tensor, b: Tensor, *, out: Tensor) -> Any:
    """torch's sparse products all come here, and so dense ones need not meet a route."""
    lead, other = (b, a) if a.layout == torch.strided else (a, b)
    if not (a.dtype == b.dtype == out.dtype in ALL - {torch.bool} and _is_plain_pattern(lead)):
        return UNSUITED
    if out.layout != lead.layout or lead.layout == torch.sparse_csc or out.numel() > 0:
        return UNSUITED
    if other.layout == torch.strided:
        suits = other.ndim > 0 and other.shape == lead.shape
    else:
        suits = _is_plain_pattern(other) and _are_alike(a, b)
    if not suits:
        return UNSUITED
    product = sparse.multiply(a, b)
    return out.resize_as_sparse_(product).copy_(product)


_aten: Any = torch.ops.aten
SPARSE_ROUTES: dict[Any, Route] = {
    _aten._coalesce.default: _coalesce,
    _aten.sparse_mask.default: _mask,
    _aten.mul.out: _multiply_into,
}
