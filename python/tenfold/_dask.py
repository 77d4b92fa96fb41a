"""Lazy reductions of Dask arrays. It is imported only once a caller has passed one.

Each chunk becomes a `Partial` for its own outputs, and a tree merges those of each output chunk.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import dask
import dask.array
import numpy as np

from tenfold import _adapters, _dtypes
from tenfold._adapters.numpy import is_masked_array
from tenfold._hashes import Fingerprint
from tenfold._sharded import Reduction, merged, results_of

# Dask's annotations cover only part of what is used here.
_da: Any = dask.array
_delayed: Any = dask.delayed  # type: ignore[attr-defined]

_PARTS_PER_MERGE = 16


def reduce(op: str, x: Any, where: Any = None, **arguments: Any) -> Any:
    """A Dask array, or a tuple of them."""
    _check_chunks(x, "x")
    call = Reduction.of(op, x, arguments)
    blocks = [x] if where is None else [x, _aligned_mask(call, where, x)]
    name = f"tenfold-{op}"
    if type(x._meta) is np.ndarray and all(x.numblocks[axis] == 1 for axis in call.axes):
        leaves = _map_to_objects(partial(_reduce_whole_slices, call), blocks, name)
        together = _fold(leaves, call.axes, call.keepdims, _only_part, name)
    else:
        leaves = _map_to_objects(partial(_begin_reduction, call), blocks, name)
        together = _fold(leaves, call.axes, call.keepdims, _finish_reduction, name)
    results = tuple(
        together.map_blocks(
            operator.getitem,
            index,
            token=f"{name}-result",
            meta=np.empty((0,) * together.ndim, _dtypes.numpy_dtype(dtype)),
        )
        for index, dtype in enumerate(call.result_dtypes)
    )
    return results if len(results) > 1 else results[0]


def fingerprint(x: Any, seed: int) -> Any:
    """A `Delayed` string."""
    _check_chunks(x, "x")
    name = "tenfold-fingerprint"
    blank = Fingerprint(x.shape, x.dtype, seed=seed)
    leaves = _map_to_objects(partial(_begin_fingerprint, blank), [x], name)
    whole = _fold(leaves, tuple(range(x.ndim)), False, _merge, name)
    return _delayed(Fingerprint.hexdigest, pure=True)(whole.to_delayed().item())


def _check_chunks(x: Any, name: str) -> None:
    if dask.config.get("array.query-planning", False):
        raise NotImplementedError(
            f"{name}: expected a Dask array made without array.query-planning"
        )
    if any(size != size for size in x.shape):
        raise ValueError(
            f"{name}: expected a Dask array with known chunk sizes, got shape {x.shape}. "
            f"Call {name}.compute_chunk_sizes() first."
        )
    _adapters.adapt(x._meta, name, _adapters.Use.READ)  # refuses masked chunks now, not in a worker


def _aligned_mask(call: Reduction, where: Any, x: Any) -> Any:
    """The mask with x's rank, and with x's chunks along the axes that it does not broadcast."""
    if isinstance(where, _da.Array):
        _check_chunks(where, "where")
    else:
        where = _adapters.as_ndarray(where, "where", _adapters.Use.SELECT)
    call.check_mask(where)
    where = where[(None,) * (x.ndim - where.ndim) + (...,)]
    chunks = tuple((1,) if size == 1 else x.chunks[axis] for axis, size in enumerate(where.shape))
    return where.rechunk(chunks) if isinstance(where, _da.Array) else _da.from_array(where, chunks)


def _map_to_objects(function: Callable[..., Any], blocks: list[Any], name: str) -> Any:
    x = blocks[0]
    meta = np.empty((0,) * x.ndim, object)
    return _da.map_blocks(function, *blocks, token=f"{name}-chunk", chunks=x.chunks, meta=meta)


def _fold(
    leaves: Any, axes: tuple[int, ...], keepdims: bool, last: Callable[..., Any], name: str
) -> Any:
    rank = leaves.ndim if keepdims else leaves.ndim - len(axes)
    return _da.reduction(
        leaves,
        _only_part,
        last,
        combine=_merge,
        axis=axes,
        keepdims=keepdims,
        split_every=dask.config.get("split_every", _PARTS_PER_MERGE),
        concatenate=False,
        name=name,
        dtype=object,
        meta=np.empty((0,) * rank, object),
    )


# The rest runs in the workers. Dask passes `axis` and `keepdims`, and nests parts in lists.


def _checked_corner(block: Any, block_info: Any) -> list[int]:
    """Dask takes it on trust that a chunk has the shape and the kind that were declared."""
    if is_masked_array(block):
        raise TypeError("x: expected a Dask array without a mask, got a chunk with one")
    location = block_info[0]["array-location"]
    if np.shape(block) != (shape := tuple(stop - start for start, stop in location)):
        raise ValueError(f"x: expected a chunk of shape {shape}, got {np.shape(block)}")
    return [start for start, _ in location]


def _reduce_whole_slices(
    call: Reduction, block: Any, where: Any = None, block_info: Any = None
) -> tuple[Any, ...]:
    _checked_corner(block, block_info)
    if (dtype := _dtypes.dtype_name(np.asarray(block).dtype)) != call.dtype:
        raise TypeError(f"x: expected dtype {call.dtype}, got {dtype} in a chunk")
    return call.of_whole_slices(block, where)


def _begin_reduction(call: Reduction, block: Any, where: Any = None, block_info: Any = None) -> Any:
    corner = enumerate(_checked_corner(block, block_info))
    begun = call.begin(np.shape(block))
    begun.update(block, [start if axis in call.axes else 0 for axis, start in corner], where=where)
    return begun


def _begin_fingerprint(blank: Fingerprint, block: Any, block_info: Any = None) -> Fingerprint:
    begun = merged([blank])
    begun.update(block, _checked_corner(block, block_info))
    return begun


def _flattened(parts: Any) -> Iterator[Any]:
    if isinstance(parts, list):
        for part in parts:
            yield from _flattened(part)
    else:
        yield parts


def _only_part(parts: Any, **_: Any) -> Any:
    (part,) = _flattened(parts)
    return part


def _merge(parts: Any, **_: Any) -> Any:
    return merged(_flattened(parts))


def _finish_reduction(parts: Any, **_: Any) -> tuple[Any, ...]:
    return results_of(_merge(parts))
