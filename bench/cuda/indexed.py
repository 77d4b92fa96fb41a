"""Calls that take ids or indices, each with torch's nearest."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch

import tenfold
from tenfold import sparse


class Indexed(NamedTuple):
    title: str
    op: str
    inputs: tuple[torch.Tensor, ...]
    ours: Callable[..., Any]
    by_torch: Callable[..., Any]


def _ids(limit: int, *shape: int) -> torch.Tensor:
    return torch.randint(limit, shape, device="cuda")


def _grouped(groups: int) -> Iterator[Indexed]:
    x = torch.randn(2**20, 128, device="cuda")
    ids = _ids(groups, len(x))
    offsets = torch.cat([ids.new_zeros(1), ids.bincount(minlength=groups).cumsum(0)])
    title = f"`sum(float32{list(x.shape)}, 0)` in {groups:,} groups"
    yield Indexed(
        f"{title}, by ids",
        "sum",
        (x, ids),
        lambda x, ids: tenfold.sum(x, 0, by=ids, groups=groups),
        lambda x, ids: x.new_zeros(groups, x.shape[1]).index_add_(0, ids, x),
    )
    yield Indexed(
        f"{title}, by offsets",
        "sum",
        (x, offsets),
        lambda x, offsets: tenfold.sum(x, 0, offsets=offsets),
        lambda x, offsets: torch.segment_reduce(x, "sum", offsets=offsets),
    )


def _unique(limit: int) -> Indexed:
    wanted: dict[str, Any] = {"return_inverse": True, "return_counts": True}
    return Indexed(
        f"`unique` of 2²⁴ int64 below {limit:,}, with inverse and counts",
        "unique",
        (_ids(limit, 2**24),),
        partial(tenfold.unique, **wanted),
        partial(torch.unique, **wanted),
    )


def _sparse_matrix() -> torch.Tensor:
    size, count = 10_000, 2**22
    values = torch.randn(count, device="cuda")
    with torch.sparse.check_sparse_tensor_invariants():  # type: ignore[no-untyped-call]
        return torch.sparse_coo_tensor(_ids(size, 2, count), values, (size, size)).coalesce()


def indexed_cases() -> Iterator[Indexed]:
    yield from _grouped(100)
    yield from _grouped(100_000)
    yield _unique(1_000)
    yield _unique(2**24)
    yield Indexed(
        "`sparse.multiply` of two matrices of 2²² entries",
        "sparse",
        (_sparse_matrix(), _sparse_matrix()),
        sparse.multiply,
        torch.mul,
    )
