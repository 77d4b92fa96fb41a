"""Builds task graphs that read an array's chunks, and merge what they give in a fixed order."""

import itertools
import math
import multiprocessing
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef

from tenfold import _adapters, _core, _dtypes
from tenfold._adapters.numpy import is_masked_array
from tenfold._sharded import check_beside

# Dask's annotations cover only part of what is used here.
da: Any = dask.array

Key = tuple[Any, ...]
Index = tuple[int, ...]  # of a chunk among the others

_MOST_PARTS = 16  # that one task takes, unless Dask's `split_every` says otherwise
_MOST_MERGED_BYTES = 64 << 20


class Place(NamedTuple):
    corner: tuple[int, ...]
    shape: tuple[int, ...]


class Chunk(NamedTuple):
    """One of x, and the parts of the other arrays that go with it, such as `where`."""

    corner: tuple[int, ...]
    block: Any
    arrays: dict[str, Any]

    def unmasked(self) -> "Chunk":
        """With the elements that a `numpy.ma` block masks left to `where`."""
        if not is_masked_array(self.block):
            return self
        kept = _adapters.present_among(
            self.arrays.get("where", True), np.ma.getmaskarray(self.block)
        )
        return Chunk(self.corner, self.block.data, self.arrays | {"where": kept})


def check_chunks(x: Any, name: str, *, may_be_masked: bool = False) -> None:
    if dask.config.get("array.query-planning", False):
        raise NotImplementedError(
            f"{name}: expected a Dask array made without array.query-planning"
        )
    if any(size != size for size in x.shape):
        raise ValueError(
            f"{name}: expected a Dask array with known chunk sizes, got shape {x.shape}. "
            f"Call {name}.compute_chunk_sizes() first."
        )
    if not (may_be_masked and has_masks(x)):
        _adapters.adapt(x._meta, name, _adapters.Use.READ)  # refuses now, and not in a worker


def has_masks(x: Any) -> bool:
    return is_masked_array(x._meta)


def as_array(given: Any, name: str) -> Any:
    """A Dask array, or else a NumPy one."""
    if not isinstance(given, da.Array):
        return _adapters.as_ndarray(
            given, name, _adapters.Use.SELECT if name == "where" else _adapters.Use.READ
        )
    check_chunks(given, name)
    return given


def aligned(array: Any, name: str, x: Any) -> Any:
    """With x's rank, and with x's chunks along the axes that it does not broadcast."""
    check_beside(name, array, x.shape)
    array = array[(None,) * (x.ndim - array.ndim) + (...,)]
    chunks = tuple((1,) if size == 1 else x.chunks[axis] for axis, size in enumerate(array.shape))
    return array.rechunk(chunks) if isinstance(array, da.Array) else da.from_array(array, chunks)


def most_parts(part_bytes: int = 1) -> int:
    asked = dask.config.get("split_every", _MOST_PARTS)
    most = math.prod(asked.values()) if isinstance(asked, Mapping) else asked
    return int(max(min(most, _MOST_MERGED_BYTES // max(part_bytes, 1)), 2))


def batches(items: Sequence[Any], most: int) -> Iterator[Sequence[Any]]:
    """The fewest batches of at most `most` items, with nearly equal lengths."""
    count = -(-len(items) // most)
    return (items[len(items) * i // count : len(items) * (i + 1) // count] for i in range(count))


class Graph:
    """The tasks of one call on `x`. `arrays` have been aligned with it."""

    def __init__(self, op: str, call: Any, x: Any, arrays: Mapping[str, Any]) -> None:
        self._x, self._arrays = x, arrays
        self._token = tokenize(op, call, x, arrays, most_parts())
        self._prefix = f"tenfold-{op}"
        self._starts = [(0, *itertools.accumulate(sizes)) for sizes in x.chunks]
        self._tasks: dict[Any, Any] = {}

    def columns(self, axes: Sequence[int]) -> Iterator[list[Index]]:
        """The chunks that differ only along these axes, for each place along the others."""
        counts = list(enumerate(self._x.numblocks))
        for own in itertools.product(*(range(1 if i in axes else count) for i, count in counts)):
            ranges = (range(count) if i in axes else [own[i]] for i, count in counts)
            yield list(itertools.product(*ranges))

    def place_of(self, index: Index) -> Place:
        corner = tuple(starts[i] for starts, i in zip(self._starts, index, strict=True))
        return Place(
            corner, tuple(sizes[i] for sizes, i in zip(self._x.chunks, index, strict=True))
        )

    def add(self, stage: str, function: Callable[..., Any], *parts: Key) -> Key:
        """A task that calls `function` with the results of others."""
        key = (f"{self._prefix}-{stage}-{self._token}", len(self._tasks))
        self._tasks[key] = Task(key, _run, function, *map(TaskRef, parts))
        return key

    def read(self, function: Callable[[list[Chunk]], Any], indices: Sequence[Index]) -> Key:
        """A task that calls `function` with these chunks."""
        parts = [
            (
                array.name,
                *(min(i, count - 1) for i, count in zip(index, array.numblocks, strict=True)),
            )
            for index in indices
            for array in (self._x, *self._arrays.values())
        ]
        places = [self.place_of(index) for index in indices]
        return self.add("chunks", _Reader(function, places, list(self._arrays)), *parts)

    def narrow(self, merge: Callable[..., Any], parts: Sequence[Key], most: int) -> Sequence[Key]:
        """Merges neighbouring parts until at most `most` are left."""
        while len(parts) > most:
            parts = [self.add("merge", merge, *some) for some in batches(parts, most)]
        return parts

    def results(
        self,
        tuples: Mapping[Index, Key],
        chunks: Sequence[Sequence[int]],
        dtypes: Sequence[Any],
        *,
        are_masked: bool = False,
    ) -> list[Any]:
        """An array for each member of the tuples that the tasks give for its chunks."""
        shared = self.with_sources()
        arrays = []
        for number, dtype in enumerate(dtypes):
            name = f"{self._prefix}-result-{number}-{self._token}"
            layer: dict[Any, Any] = {
                (name, *index): Task((name, *index), _member, number, TaskRef(key))
                for index, key in tuples.items()
            }
            graph = HighLevelGraph(
                {**shared.layers, name: layer}, {**shared.dependencies, name: {self.layer}}
            )
            meta = np.empty((0,) * len(chunks), _dtypes.numpy_dtype(_dtypes.dtype_name(dtype)))
            arrays.append(
                da.Array(graph, name, tuple(chunks), meta=np.ma.array(meta) if are_masked else meta)
            )
        return arrays

    @property
    def layer(self) -> str:
        return f"{self._prefix}-{self._token}"

    def with_sources(self) -> Any:
        sources = [self._x, *self._arrays.values()]
        return HighLevelGraph.from_collections(self.layer, self._tasks, sources)


# The rest runs in the workers.


@dataclass(frozen=True)
class _Reader:
    function: Callable[[list[Chunk]], Any]
    places: list[Place]
    names: list[str]

    def __call__(self, *parts: Any) -> Any:
        rest, chunks = iter(parts), []
        for corner, shape in self.places:
            # Dask takes it on trust that a chunk has the shape that was declared.
            if np.shape(block := next(rest)) != shape:
                raise ValueError(f"x: expected a chunk of shape {shape}, got {np.shape(block)}")
            chunks.append(Chunk(corner, block, {name: next(rest) for name in self.names}))
        return self.function(chunks)


def _run(function: Callable[..., Any], *parts: Any) -> Any:
    """Dask has a task for each core, so each takes one, unless it is on the caller's thread."""
    is_alone = (
        threading.current_thread() is threading.main_thread()
        and not multiprocessing.parent_process()
    )
    before = _core.limit_own_threads(0 if is_alone else 1)
    try:
        return function(*parts)
    finally:
        _core.limit_own_threads(before)


def _member(number: int, results: Sequence[Any]) -> Any:
    return results[number]
