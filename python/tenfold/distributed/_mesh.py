"""A reduction of a DTensor: each rank reads its shard, and then they merge along the mesh."""

from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np
import torch
from torch.distributed.tensor import DTensor, Replicate

from tenfold import _adapters, _dtypes
from tenfold._hashes import Fingerprint
from tenfold._partial import Partial
from tenfold._sharded import Reduction, merged, results_of
from tenfold.distributed import _shards
from tenfold.distributed._exchange import Exchange


def reduce(op: str, x: Any, where: Any = None, **arguments: Any) -> Any:
    """A DTensor, or a tuple of them."""
    _shards.check_placed(x, "x")
    runs = _shards.runs_of(x)
    exchange = Exchange()
    call = exchange.attempt(Reduction.of, op, x, arguments)
    mask = None if where is None else exchange.attempt(_local_mask, call, where, x, runs)
    shard = exchange.attempt(_shards.local_shard, x, runs)
    cut = {_shards.sharded_axis(placement) for placement in x.placements}
    if call is None or cut.isdisjoint(call.axes):
        results = exchange.attempt(Reduction.of_whole_slices, call, shard, mask)
        _merge_along(exchange, None, x, ())
    else:
        own = exchange.attempt(_begin_reduction, call, shard, mask, runs)
        finished = exchange.attempt(results_of, _merge_along(exchange, own, x, call.axes))
        if "dtype" in call.options:  # which may not hold what some ranks have found
            _merge_along(exchange, None, x, ())
        exchange.check()
        results = [_as_tensor(result).to(shard.device) for result in finished]
    placed = tuple(_placed(call, result, x) for result in results)
    return placed if len(placed) > 1 else placed[0]


def fingerprint(x: Any, seed: int) -> str:
    _shards.check_placed(x, "x")
    exchange = Exchange()
    own = exchange.attempt(_begin_fingerprint, x, seed)
    whole: Fingerprint = _merge_along(exchange, own, x, range(x.ndim))
    return whole.hexdigest()


def read_shards(tensors: Sequence[Any], read: Callable[[list[Any]], list[Any]]) -> list[Any]:
    """What `read` lists for each rank's shards, leaving replicas out. They are placed alike."""
    whole = [Replicate() if each.is_partial() else each for each in tensors[0].placements]
    if tuple(whole) != tensors[0].placements:
        tensors = [x.redistribute(placements=whole) for x in tensors]
    x = tensors[0]
    if x.device_mesh.get_coordinate() is None:
        return []
    exchange = Exchange()
    own = exchange.attempt(lambda: read([each.to_local() for each in tensors]))
    listed: list[Any] = _merge_along(
        exchange, own, x, range(x.ndim), lambda parts: [each for part in parts for each in part]
    )
    return listed


def _merge_along(
    exchange: Exchange,
    part: Any,
    x: Any,
    axes: Container[int | None],
    merge: Callable[[list[Any]], Any] = merged,
) -> Any:
    """Every rank merges in the same order, and so gets the same bits."""
    for dimension, placement in enumerate(x.placements):
        # Along the other dimensions of the mesh, only a failure has to travel.
        merges = _shards.sharded_axis(placement) in axes
        parts = exchange.gather(part if merges else None, x.device_mesh.get_group(dimension))
        if merges:
            part = exchange.attempt(merge, parts)
    exchange.check()
    return part


def _begin_reduction(call: Reduction, shard: Any, mask: Any, runs: list[_shards.Runs]) -> Partial:
    begun = call.begin(shard.shape)
    own = [
        runs[axis] if axis in call.axes else [range(size)] for axis, size in enumerate(shard.shape)
    ]
    for local, corner in _shards.pieces(own):
        where = None if mask is None else mask.expand(shard.shape)[local]
        begun.update(shard[local], corner, where=where)
    return begun


def _begin_fingerprint(x: Any, seed: int) -> Fingerprint:
    runs = _shards.runs_of(x)
    shard = _shards.local_shard(x, runs)
    begun = Fingerprint(x.shape, x.dtype, seed=seed)
    for local, corner in _shards.pieces(runs):
        begun.update(shard[local], corner)
    return begun


def _local_mask(call: Reduction, where: Any, x: Any, runs: list[_shards.Runs]) -> Any:
    """The part of the mask that broadcasts to this rank's shard."""
    if not isinstance(where, torch.Tensor):
        where = torch.tensor(np.array(_adapters.as_ndarray(where, "where", _adapters.Use.SELECT)))
    call.check_mask(where)
    missing = x.ndim - where.ndim
    varying = [axis for axis in range(missing, x.ndim) if where.shape[axis - missing] != 1]
    if isinstance(where, DTensor):
        if where.device_mesh != x.device_mesh:
            raise ValueError("where: expected a DTensor on x's mesh, got one on another")
        placements = _shards.following(x, {axis: axis - missing for axis in varying})
        if list(where.placements) != placements:
            where = where != 0  # bools are less to send, and gloo lacks some integer types
        return where.redistribute(placements=placements).to_local()
    for axis in varying:
        parts = [
            where.narrow(axis - missing, run.start, len(run)) for run in runs[axis] or [range(0)]
        ]
        where = parts[0] if len(parts) == 1 else torch.cat(parts, axis - missing)
    return where.to(x.device)


def _as_tensor(result: Any) -> torch.Tensor:
    array = np.asarray(result)
    dtype = getattr(torch, array.dtype.name)
    if array.dtype.name in _dtypes.ML_DTYPES:
        array = _adapters.as_unsigned(array)
    return torch.from_numpy(array).view(dtype)


def _placed(call: Reduction, result: torch.Tensor, x: Any) -> DTensor:
    """Sharded along the kept axes as `x` is, and otherwise replicated."""
    kept = {axis: call.result_axis(axis) for axis in range(x.ndim) if axis not in call.axes}
    whole = torch.empty(call.along_result(call.shape, 1), device="meta")
    return DTensor.from_local(
        result, x.device_mesh, _shards.following(x, kept), shape=whole.shape, stride=whole.stride()
    )
