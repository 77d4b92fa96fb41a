"""What a reduction of a sharded array needs, whichever engine holds the shards."""

import copy
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar

from tenfold import _core, _dtypes, _reductions
from tenfold._hashes import Fingerprint
from tenfold._partial import Partial
from tenfold._stats import Stats
from tenfold._table import GROUPING, OPERATIONS

Mergeable = TypeVar("Mergeable", Partial, Fingerprint)


class Reduction(NamedTuple):
    """A checked call. It is plain data, so that Dask can name a task after it and send it."""

    op: str
    shape: tuple[int, ...]
    dtype: str
    axes: tuple[int, ...]
    keepdims: bool
    result_dtypes: tuple[str, ...]
    options: dict[str, Any]  # for the plain function, apart from `where`

    @classmethod
    def of(cls, op: str, x: Any, arguments: Mapping[str, Any]) -> Self:
        """`arguments` are those given to the function `op`, by name, apart from `x` and `where`."""
        given = dict(arguments)
        for name in ("out", "weights", *GROUPING):
            if given.pop(name, None) is not None:
                raise TypeError(f"{name}: expected None, as x is a sharded {type(x).__name__}")
        whole = Partial(op, tuple(x.shape), x.dtype, result_dtype=given.pop("dtype", None), **given)
        keepdims = bool(given.get("keepdims")) or given.get("out_shape") is not None
        taken = OPERATIONS[op].options
        options = {name: given[name] for name in taken if name in given}
        if arguments.get("dtype") is not None:
            options["dtype"] = whole.result_dtypes[0]
        if op in ("sum", "mean"):
            options["exact"] = True  # only an exact result is the same for every sharding
        return cls(op, whole.shape, whole.dtype, whole.axes, keepdims, whole.result_dtypes, options)

    def check_mask(self, where: Any) -> None:
        """Refuse a bad mask at once. Later, each block sees only its own part of it."""
        dtype = _dtypes.dtype_name(where.dtype)
        if dtype not in _core.dtype_names or not dtype.startswith(("bool", "int", "uint")):
            raise TypeError(f"where: expected a bool or integer dtype, got {dtype}")
        sizes = zip(reversed(where.shape), reversed(self.shape), strict=False)
        if where.ndim > len(self.shape) or any(size not in (1, full) for size, full in sizes):
            raise ValueError(
                f"where: expected a shape that broadcasts to {self.shape}, got {tuple(where.shape)}"
            )

    def of_whole_slices(self, shard: Any, where: Any) -> tuple[Any, ...]:
        """The results of a shard that has all of each reduced axis, and so needs no `Partial`."""
        options = self.options if where is None else self.options | {"where": where}
        results = getattr(_reductions, self.op)(shard, self.axes, keepdims=self.keepdims, **options)
        return results if isinstance(results, tuple) else (results,)

    def begin(self, shard_shape: Sequence[int]) -> Partial:
        """A `Partial` for one shard's outputs. Along kept axes, offsets count from its corner."""
        shape = [
            self.shape[axis] if axis in self.axes else size for axis, size in enumerate(shard_shape)
        ]
        options = dict(self.options)
        dtype = options.pop("dtype", None)
        return Partial(
            self.op,
            shape,
            self.dtype,
            self.axes,
            keepdims=self.keepdims,
            result_dtype=dtype,
            **options,
        )

    def result_axis(self, axis: int) -> int:
        """The number that a kept axis has in the result."""
        return axis if self.keepdims else axis - sum(reduced < axis for reduced in self.axes)

    def along_result(self, per_axis: Sequence[Any], reduced: Any) -> tuple[Any, ...]:
        """One entry for each axis of the result; `reduced` for those that `keepdims` leaves."""
        return tuple(
            reduced if axis in self.axes else entry
            for axis, entry in enumerate(per_axis)
            if self.keepdims or axis not in self.axes
        )


def merged(parts: Iterable[Mergeable]) -> Mergeable:
    """The parts are left unchanged, since Dask may pass them to another task too."""
    others = iter(parts)
    total = copy.copy(next(others))
    for other in others:
        total.merge(other)
    return total


def results_of(partial: Partial) -> tuple[Any, ...]:
    results = partial.finish()
    if isinstance(results, Stats):
        return tuple(getattr(results, field.name) for field in dataclasses.fields(results))
    return results if isinstance(results, tuple) else (results,)
