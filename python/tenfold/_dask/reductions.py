"""Reductions and fingerprints. A task folds some chunks into one state, and a tree merges those."""

import copy
import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import Delayed

from tenfold import _dtypes
from tenfold._dask.graph import (
    Chunk,
    Graph,
    Index,
    Key,
    aligned,
    as_array,
    batches,
    check_chunks,
    da,
    has_masks,
    most_parts,
)
from tenfold._hashes import Fingerprint
from tenfold._partial import Partial
from tenfold._sharded import Reduction, merged, results_of
from tenfold._table import OPERATIONS

_STATE_BYTES = 32  # of one output, roughly
# A task takes chunks until they are _FOLD_RATIO times as large as its state, or reach the limit in
# bytes. So a small state gets a task for each chunk: it is cheaper to send than the chunks are.
_FOLD_RATIO = 8
_MOST_FOLDED_BYTES = 32 << 20
_THIN_BYTES = 16  # of a slice within one chunk
# Groups are shared out between chunks of the result, each with about so many bytes of states.
_COHORT_BYTES = 16 << 20


def reduce(op: str, x: Any, **arguments: Any) -> Any:
    """A Dask array, or a tuple of them."""
    check_chunks(x, "x", may_be_masked="where" in OPERATIONS[op].options)
    results = _reduce(op, x, dict(arguments))
    if has_masks(x):
        # As for a masked array in memory: where nothing was left, but not a count or a fill.
        names = ("axis", "keepdims", "out_shape", "where", "nan_policy", "by", "groups", "offsets")
        [count] = _reduce(
            "count", x, {name: arguments[name] for name in names if name in arguments}
        )
        filled = OPERATIONS[op].filled if arguments.get("fill_value") is not None else ()
        results = [
            da.ma.masked_array(
                result, (count == 0) & ("count" not in (op, name) and name not in filled)
            )
            for result, name in zip(results, OPERATIONS[op].results, strict=True)
        ]
    return tuple(results) if len(results) > 1 else results[0]


def fingerprint(x: Any, seed: int) -> Any:
    """A `Delayed` string."""
    check_chunks(x, "x")
    blank = Fingerprint(x.shape, x.dtype, seed=seed)
    graph = Graph("fingerprint", blank, x, {})
    [column] = graph.columns(range(x.ndim))
    parts = [graph.read(partial(_begin_fingerprint, blank), [index]) for index in column]
    digest = graph.add("digest", _digest, *graph.narrow(_merge, parts, most_parts()))
    return Delayed(digest, graph.with_sources(), layer=graph.layer)  # type: ignore[no-untyped-call]


def _reduce(op: str, x: Any, arguments: dict[str, Any]) -> list[Any]:
    for name in ("where", "by", "weights"):
        if arguments.get(name) is not None and type(arguments[name]) not in (int, float):
            arguments[name] = as_array(arguments[name], name)
    if isinstance(arguments.get("offsets"), da.Array):
        arguments["offsets"] = arguments["offsets"].compute()  # they give the graph its shape
    where = arguments.pop("where", None)
    call = Reduction.of(op, x, arguments)
    if op == "hash_ordered" and call.groups is not None:
        x = x.rechunk(dict.fromkeys(call.axes, -1))
    ids = _ids_of(call, arguments)
    given = {"where": where, "weights": arguments.get("weights"), "by": ids}
    arrays = {
        name: aligned(as_array(array, name), name, x)
        for name, array in given.items()
        if array is not None
    }
    graph = Graph(op, call, x, arrays)
    cohorts = [range(call.groups or 0)]
    tuples: dict[Index, Key] = {}
    if isinstance(x._meta, np.ndarray) and all(x.numblocks[axis] == 1 for axis in call.axes):
        for [index] in graph.columns(()):
            tuples[call.along_result(index, 0, 0)] = graph.read(
                partial(_reduce_whole_slices, call), [index]
            )
    else:
        folder = _Folder(graph, call, x, ids)
        cohorts = folder.cohorts
        for column in graph.columns(call.axes):
            for number, key in enumerate(folder.fold(column)):
                tuples[call.along_result(column[0], 0, number)] = key
    chunks = call.along_result(x.chunks, (1,), tuple(map(len, cohorts)))
    return graph.results(tuples, chunks, call.result_dtypes)


def _ids_of(call: Reduction, arguments: dict[str, Any]) -> Any:
    """With an axis of size 1 for each kept one. Offsets become ids."""
    if call.groups is None:
        return None
    ids = arguments.get("by")
    if ids is None:
        offsets = as_array(arguments["offsets"], "offsets").astype(np.int64)
        lengths = np.diff(offsets, prepend=0, append=call.shape[call.axes[0]])
        ids = np.repeat(np.r_[-1, : call.groups, -1], lengths)
    return ids[tuple(slice(None) if i in call.axes else None for i in range(len(call.shape)))]


class _Folder:
    """Adds the tasks for a reduction whose slices lie across chunks."""

    def __init__(self, graph: Graph, call: Reduction, x: Any, ids: Any) -> None:
        self._graph, self._call = graph, call
        self._ids = ids if isinstance(ids, np.ndarray) else None  # lazy ones tell nothing yet
        largest = [max(sizes) for sizes in x.chunks]
        outputs = math.prod(size for axis, size in enumerate(largest) if axis not in call.axes)
        of_group = _STATE_BYTES * max(outputs, 1)
        groups = call.groups or 0
        self._width = max(_COHORT_BYTES // of_group, 1) if self._ids is not None else groups or 1
        self.cohorts = [
            range(i, min(i + self._width, groups)) for i in range(0, groups or 1, self._width)
        ]
        state_bytes = of_group * max(len(self.cohorts[0]), 1)
        wanted_bytes = min(_FOLD_RATIO * state_bytes, _MOST_FOLDED_BYTES)
        chunk_bytes = max(math.prod(largest) * x.dtype.itemsize, 1)
        self._folded = max(min(wanted_bytes // chunk_bytes, most_parts()), 1)
        self._merged = most_parts(state_bytes)

    def fold(self, column: Sequence[Index]) -> list[Key]:
        """For each cohort, the task that gives its results."""
        graph, call = self._graph, self._call
        parts = defaultdict(list)
        for some in batches(column, self._folded):
            numbers = self._cohorts_in(some)
            if not numbers:
                continue
            states = graph.read(partial(_fold, call, [self.cohorts[i] for i in numbers]), some)
            for place, number in enumerate(numbers):
                # Each cohort's state then moves, and is freed, by itself.
                own = (
                    states
                    if len(numbers) == 1
                    else graph.add("part", operator.itemgetter(place), states)
                )
                parts[number].append(own)
        shape = graph.place_of(column[0]).shape
        return [
            graph.add(
                "finish",
                partial(_finish, call, shape, cohort),
                *graph.narrow(_merge, parts[i], self._merged),
            )
            for i, cohort in enumerate(self.cohorts)
        ]

    def _cohorts_in(self, indices: Sequence[Index]) -> list[int]:
        if self._ids is None or len(self.cohorts) == 1:
            return [0]
        found: set[int] = set()
        for corner, shape in map(self._graph.place_of, indices):
            spans = enumerate(zip(corner, shape, strict=True))
            ids = self._ids[
                tuple(
                    slice(at, at + size) if i in self._call.axes else 0 for i, (at, size) in spans
                )
            ]
            found.update(np.unique(ids[ids >= 0].astype(np.int64) // self._width).tolist())
        return sorted(found)


# The rest runs in the workers.


def _joined(call: Reduction, chunks: list[Chunk]) -> list[Chunk]:
    """Neighbours with very short slices, as one. To copy them costs less than a state for each."""
    chunks = [chunk.unmasked() for chunk in chunks]
    corner, block, arrays = chunks[0]
    axes = {i for chunk in chunks for i, at in enumerate(chunk.corner) if at != corner[i]}
    if len(axes) != 1 or any(type(chunk.block) is not np.ndarray for chunk in chunks):
        return chunks
    forms = {tuple((a.shape, a.dtype) for a in (c.block, *c.arrays.values())) for c in chunks}
    slice_bytes = math.prod(block.shape[i] for i in call.axes) * block.itemsize
    if len(forms) > 1 or not 0 < slice_bytes <= _THIN_BYTES:
        return chunks
    [axis] = axes

    def join(parts: list[Any]) -> Any:
        shape = [block.shape[i] if i == axis else size for i, size in enumerate(parts[0].shape)]
        return np.concatenate([np.broadcast_to(part, shape) for part in parts], axis)

    beside = {name: join([chunk.arrays[name] for chunk in chunks]) for name in arrays}
    return [Chunk(corner, join([chunk.block for chunk in chunks]), beside)]


def _plain(call: Reduction, chunk: Chunk) -> Chunk:
    """Without a mask, and with ids of the reduced axes' shape."""
    corner, block, arrays = chunk.unmasked()
    if "by" in arrays:
        own = tuple(slice(None) if axis in call.axes else 0 for axis in range(len(corner)))
        ids = np.broadcast_to(arrays["by"][own], [np.shape(block)[axis] for axis in call.axes])
        arrays = arrays | {"by": ids}
    return Chunk(corner, block, arrays)


def _reduce_whole_slices(call: Reduction, chunks: list[Chunk]) -> tuple[Any, ...]:
    _, block, arrays = _plain(call, chunks[0])
    if (dtype := _dtypes.dtype_name(np.asarray(block).dtype)) != call.dtype:
        raise TypeError(f"x: expected dtype {call.dtype}, got {dtype} in a chunk")
    return call.of_whole_slices(block, arrays)


def _begin(call: Reduction, shape: Sequence[int], cohort: range) -> Partial:
    return call.begin(shape) if call.groups is None else call.begin(shape, groups=len(cohort))


def _fold(call: Reduction, cohorts: list[range], chunks: list[Chunk]) -> Any:
    """A `Partial` for each cohort, or by itself the only one."""
    states = [_begin(call, np.shape(chunks[0].block), cohort) for cohort in cohorts]
    for corner, block, arrays in (_plain(call, chunk) for chunk in _joined(call, chunks)):
        offset = [start if axis in call.axes else 0 for axis, start in enumerate(corner)]
        for state, cohort in zip(states, cohorts, strict=True):
            own = dict(arrays)
            if len(cohort) < (call.groups or 0):
                ids = arrays["by"].astype(np.int64)
                own["by"] = np.where(ids < cohort.stop, np.maximum(ids, -1) - cohort.start, -1)
            state.update(block, offset, **own)
    return states if len(states) > 1 else states[0]


def _merge(*parts: Any) -> Any:
    return merged(parts)


def _finish(call: Reduction, shape: Sequence[int], cohort: range, *parts: Partial) -> Any:
    """A cohort has seen only the chunks that have its groups."""
    total = merged(parts or [_begin(call, shape, cohort)])
    return results_of(total, is_whole=len(cohort) == (call.groups or 0))


def _begin_fingerprint(blank: Fingerprint, chunks: list[Chunk]) -> Fingerprint:
    begun = copy.copy(blank)
    begun.update(chunks[0].block, chunks[0].corner)
    return begun


def _digest(*parts: Fingerprint) -> str:
    return merged(parts).hexdigest()
