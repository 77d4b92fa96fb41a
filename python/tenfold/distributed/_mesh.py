"""A reduction of a DTensor: each rank reads its shard, and then they merge along the mesh."""

from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np
import torch
from torch.distributed.tensor import DTensor, Replicate

from tenfold import _adapters, _dtypes
from tenfold._hashes import Fingerprint
from tenfold._partial import Partial
from tenfold._sharded import Reduction, check_beside, merged, results_of
from tenfold.distributed import _shards
from tenfold.distributed._exchange import Exchange


def reduce(op: str, x: Any, where: Any = None, **arguments: Any) -> Any:
    """A DTensor, or a tuple of them."""
    _shards.check_placed(x, "x")
    runs = _shards.runs_of(x)
    exchange = Exchange()
    for name in ("by", "offsets"):  # every rank needs all of these
        if isinstance(arguments.get(name), DTensor):
            arguments[name] = arguments[name].full_tensor()
    arguments = exchange.attempt(_with_tensors, arguments | {"where": where}) or {}
    where = arguments.pop("where", None)
    call = exchange.attempt(Reduction.of, op, x, arguments)
    arrays = {
        name: arguments[name] for name in ("by", "offsets") if arguments.get(name) is not None
    }
    for name, array in (("where", where), ("weights", arguments.get("weights"))):
        if array is not None:
            arrays[name] = exchange.attempt(_local_part, name, array, x, runs)
    shard = exchange.attempt(_shards.local_shard, x, runs)
    cut = {_shards.sharded_axis(placement) for placement in x.placements}
    if call is None or cut.isdisjoint(call.axes):
        results = exchange.attempt(Reduction.of_whole_slices, call, shard, arrays)
        _merge_along(exchange, None, x, ())
    else:
        own = exchange.attempt(_begin_reduction, call, shard, arrays, runs)
        finished = exchange.attempt(results_of, _merge_along(exchange, own, x, call.axes))
        if "dtype" in call.options:  # some ranks may have refused it, and all must learn that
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


def _begin_reduction(
    call: Reduction, shard: Any, arrays: dict[str, Any], runs: list[_shards.Runs]
) -> Partial:
    begun = call.begin(shard.shape)
    own = [
        runs[axis] if axis in call.axes else [range(size)] for axis, size in enumerate(shard.shape)
    ]
    for local, corner in _shards.pieces(own):
        block = shard[local]
        parts: dict[str, Any] = {
            name: arrays[name].expand(shard.shape)[local]
            for name in ("where", "weights")
            if name in arrays
        }
        if "by" in arrays:
            parts["by"] = arrays["by"][
                tuple(slice(corner[i], corner[i] + block.shape[i]) for i in call.axes)
            ]
        begun.update(block, corner, offsets=arrays.get("offsets"), **parts)
    return begun


def _begin_fingerprint(x: Any, seed: int) -> Fingerprint:
    runs = _shards.runs_of(x)
    shard = _shards.local_shard(x, runs)
    begun = Fingerprint(x.shape, x.dtype, seed=seed)
    for local, corner in _shards.pieces(runs):
        begun.update(shard[local], corner)
    return begun


def _with_tensors(arguments: dict[str, Any]) -> dict[str, Any]:
    """Each array among them as a tensor. A Python number stays one, as it has no dtype."""
    made = dict(arguments)
    for name in ("where", "weights", "by", "offsets"):
        if not isinstance(given := made.get(name), torch.Tensor | int | float | None):
            use = _adapters.Use.SELECT if name == "where" else _adapters.Use.READ
            made[name] = _as_tensor(np.array(_adapters.as_ndarray(given, name, use)))
    return made


def _local_part(name: str, array: Any, x: Any, runs: list[_shards.Runs]) -> Any:
    """The part of a mask or of weights that broadcasts to this rank's shard."""
    if not isinstance(array, torch.Tensor):
        array = torch.from_numpy(np.array(array))
    check_beside(name, array, tuple(x.shape))
    missing = x.ndim - array.ndim
    varying = [axis for axis in range(missing, x.ndim) if array.shape[axis - missing] != 1]
    if isinstance(array, DTensor):
        if array.device_mesh != x.device_mesh:
            raise ValueError(f"{name}: expected a DTensor on x's mesh, got one on another")
        placements = _shards.following(x, {axis: axis - missing for axis in varying})
        if name == "where" and list(array.placements) != placements:
            array = array != 0  # bools are less to send, and gloo lacks some integer types
        return array.redistribute(placements=placements).to_local()
    for axis in varying:
        parts = [
            array.narrow(axis - missing, run.start, len(run)) for run in runs[axis] or [range(0)]
        ]
        array = parts[0] if len(parts) == 1 else torch.cat(parts, axis - missing)
    return array.to(x.device)


def _as_tensor(result: Any) -> torch.Tensor:
    array = np.asarray(result)
    dtype = getattr(torch, array.dtype.name)
    if array.dtype.name in _dtypes.ML_DTYPES:
        array = _adapters.as_unsigned(array)
    return torch.from_numpy(array).view(dtype)


def _placed(call: Reduction, result: torch.Tensor, x: Any) -> DTensor:
    """Sharded along the kept axes as `x` is, and otherwise replicated."""
    kept = {axis: call.result_axis(axis) for axis in range(x.ndim) if axis not in call.axes}
    whole = torch.empty(call.along_result(call.shape, 1, call.groups), device="meta")
    return DTensor.from_local(
        result, x.device_mesh, _shards.following(x, kept), shape=whole.shape, stride=whole.stride()
    )
