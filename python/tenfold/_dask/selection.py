"""`top_k`, which merges the best of each chunk, and quantiles, which need whole slices."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tenfold._dask.graph import Chunk, Graph, aligned, as_array, check_chunks, has_masks, most_parts
from tenfold._sharded import Reduction

Found = tuple[Any, Any]  # values and indices
Plain = Callable[..., Any]  # the function for arrays in memory, which has called this module


def top_k(plain: Plain, x: Any, k: Any, axis: Any, mode: str, where: Any, nan_policy: str) -> Found:
    check_chunks(x, "x", may_be_masked=True)
    [axis] = Reduction.of("any", x, {"axis": operator.index(axis)}).axes
    k = operator.index(k)
    # A call on a few elements refuses what this one would.
    sizes = [min(size, max(k, 1)) if i == axis else 0 for i, size in enumerate(x.shape)]
    best = partial(plain, axis=axis, mode=mode)
    values, indices = best(np.zeros(sizes, x.dtype), k, nan_policy=nan_policy)
    graph = Graph("top_k", (k, axis, mode, nan_policy), x, _mask_for(x, where))
    merge = partial(_best_of_parts, best, k, axis)
    tuples = {}
    for column in graph.columns([axis]):
        parts = [
            graph.read(partial(_best_of_chunk, best, k, axis, nan_policy), [i]) for i in column
        ]
        parts = list(graph.narrow(merge, parts, most_parts()))
        tuples[column[0]] = graph.add("finish", partial(_finish, merge, has_masks(x)), *parts)
    chunks = [(k,) if i == axis else sizes for i, sizes in enumerate(x.chunks)]
    values, indices = graph.results(
        tuples, chunks, [values.dtype, indices.dtype], are_masked=has_masks(x)
    )
    return values, indices


def quantile(plain: Plain, x: Any, q: Any, axis: Any, where: Any, **options: Any) -> Any:
    check_chunks(x, "x", may_be_masked=True)
    slices = Reduction.of("any", x, {"axis": axis, "keepdims": options["keepdims"]})
    q = as_array(q, "q")
    q = q if isinstance(q, np.ndarray) else q.compute()
    sample = plain(np.zeros([min(size, 1) for size in x.shape], x.dtype), q, slices.axes, **options)
    if any(x.numblocks[i] > 1 for i in slices.axes):
        x = x.rechunk({i: -1 if i in slices.axes or not x.size else "auto" for i in range(x.ndim)})
    graph = Graph("quantile", (q, slices, options), x, _mask_for(x, where))
    find = partial(_quantile_of_chunk, partial(plain, q=q, axis=slices.axes, **options))
    tuples = {
        (0,) * q.ndim + slices.along_result(i, 0, None): graph.read(find, [i])
        for [i] in graph.columns(())
    }
    chunks = [*((size,) for size in q.shape), *slices.along_result(x.chunks, (1,), None)]
    return graph.results(tuples, chunks, [sample.dtype], are_masked=has_masks(x))[0]


def _mask_for(x: Any, where: Any) -> dict[str, Any]:
    return {} if where is None else {"where": aligned(as_array(where, "where"), "where", x)}


# The rest runs in the workers.


def _best_of_chunk(best: Plain, k: int, axis: int, nan_policy: str, chunks: list[Chunk]) -> Found:
    corner, block, arrays = chunks[0].unmasked()
    k = min(k, block.shape[axis])
    values, indices = best(block, k, nan_policy=nan_policy, **arrays)
    return values, np.where(indices < 0, -1, indices + corner[axis])


def _best_of_parts(best: Plain, k: int, axis: int, *parts: Found) -> Found:
    """They come in the order of their chunks, so of equal elements the first is still first."""
    values, indices = (np.concatenate(each, axis) for each in zip(*parts, strict=True))
    kept, places = best(values, min(k, values.shape[axis]), where=indices >= 0)
    return kept, np.where(places < 0, -1, np.take_along_axis(indices, places, axis))


def _finish(merge: Any, is_masked: bool, *parts: Found) -> tuple[Any, ...]:
    found = merge(*parts)
    return tuple(np.ma.MaskedArray(each, found[1] < 0) if is_masked else each for each in found)


def _quantile_of_chunk(find: Plain, chunks: list[Chunk]) -> Any:
    return (find(chunks[0].block, **chunks[0].arrays),)
