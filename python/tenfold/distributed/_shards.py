"""Where a rank's shard lies in its DTensor."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from torch.distributed.tensor import DTensor, Replicate, Shard

from tenfold._torch_internals import strided_shard_type

_STRIDED = strided_shard_type()

# The indices that a rank holds along one axis, in its own order.
Runs = list[range]


class Piece(NamedTuple):
    """A rectangular part of a shard."""

    local: tuple[slice, ...]
    corner: tuple[int, ...]  # in the whole tensor


def sharded_axis(placement: Any) -> int | None:
    return int(placement.dim) if isinstance(placement, (Shard, _STRIDED)) else None


def following(x: Any, axes: Mapping[int, int]) -> list[Any]:
    """Placements for a tensor that has only these of `x`'s axes, under new numbers."""
    placements: list[Any] = []
    for placement in x.placements:
        if (axis := sharded_axis(placement)) is None or axis not in axes:
            placements.append(Replicate())
        elif type(placement) is Shard:
            placements.append(Shard(axes[axis]))
        else:
            placements.append(type(placement)(axes[axis], split_factor=placement.split_factor))
    return placements


def check_placed(x: Any, name: str) -> None:
    """Refuse what every rank can tell, without a collective, to be unreadable."""
    if not isinstance(x, DTensor):
        raise TypeError(f"{name}: expected a DTensor, got {type(x).__name__}")
    if x.device_mesh.get_coordinate() is None:
        raise ValueError(f"{name}: expected a DTensor whose mesh includes this rank")
    for placement in x.placements:
        if sharded_axis(placement) is None and not placement.is_replicate():
            raise ValueError(
                f"{name}: expected Shard or Replicate placements, got {placement!r}, under which "
                f"no rank holds the values. Call {name}.redistribute() first."
            )


def runs_of(x: Any) -> list[Runs]:
    """For each axis."""
    mesh = x.device_mesh
    runs = [[range(size)] for size in x.shape]
    for placement, ranks, place in zip(
        x.placements, mesh.shape, mesh.get_coordinate(), strict=True
    ):
        if (axis := sharded_axis(placement)) is not None:
            strips = getattr(placement, "split_factor", 1)
            runs[axis] = [
                run
                for strip in range(strips)
                for run in _chunk(_chunk(runs[axis], strips, strip), ranks, place)
            ]
    return runs


def local_shard(x: Any, runs: Sequence[Runs]) -> Any:
    """`x`'s own, checked against its runs."""
    shard, shape = x.to_local(), tuple(map(_length, runs))
    if shard.numel() == 0 and 0 in shape:
        return shard.reshape(shape)  # torch is loose about the shapes of empty shards
    if shard.shape != shape:
        raise ValueError(
            f"x: expected a local shard of shape {shape}, as placements {x.placements} cut shape "
            f"{tuple(x.shape)}, got {tuple(shard.shape)}"
        )
    return shard


def pieces(runs: Sequence[Runs]) -> Iterator[Piece]:
    for sides in itertools.product(*map(_with_local_slices, runs)):
        yield Piece(tuple(local for local, _ in sides), tuple(run.start for _, run in sides))


def _length(runs: Runs) -> int:
    return sum(map(len, runs))


def _with_local_slices(runs: Runs) -> Iterator[tuple[slice, range]]:
    start = 0
    for run in runs:
        yield slice(start, start + len(run)), run
        start += len(run)


def _chunk(runs: Runs, count: int, index: int) -> Runs:
    """As `torch.chunk` cuts: all of one size until the indices run out."""
    size = -(-_length(runs) // count)
    begin, end = index * size, (index + 1) * size
    return [
        part
        for local, run in _with_local_slices(runs)
        if (part := run[max(begin - local.start, 0) : max(end - local.start, 0)])
    ]
