"""What a reduction of a sharded array needs, whichever engine holds the shards."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from tenfold import _core, _dtypes, _reductions
from tenfold._adapters.dask import is_array as is_dask_array
from tenfold._hashes import Fingerprint
from tenfold._partial import Partial
from tenfold._stats import Stats
from tenfold._table import OPERATIONS

Mergeable = TypeVar("Mergeable", Partial, Fingerprint)


class Reduction(NamedTuple):
    """A checked call. It is plain data, so that Dask can name a task after it and send it."""

    op: str
    shape: tuple[int, ...]
    dtype: str
    axes: tuple[int, ...]
    keepdims: bool
    result_dtypes: tuple[str, ...]
    options: dict[str, Any]  # for the plain function, apart from the arrays
    is_weighted: bool

    @classmethod
    def of(cls, op: str, x: Any, arguments: Mapping[str, Any]) -> Self:
        """`arguments` are those given to the function `op`, by name, apart from `x` and `where`.

        Its arrays are looked at, but not kept.
        """
        given = {name: value for name, value in arguments.items() if value is not None}
        if "out" in given:
            raise TypeError(f"out: expected None, as x is a sharded {type(x).__name__}")
        weights, by, offsets = (given.pop(name, None) for name in ("weights", "by", "offsets"))
        shape, dtype = tuple(x.shape), given.pop("dtype", None)
        if by is not None or offsets is not None:
            axes = Partial("any", shape, bool, given.get("axis")).axes
            given["groups"] = _count_groups(
                [shape[i] for i in axes], by, offsets, given.get("groups")
            )
        elif "groups" in given:
            raise ValueError("groups: expected by with it")
        # As in NumPy, a Python number widens nothing.
        weights_dtype = None if weights is None else getattr(weights, "dtype", bool)
        # A grouped ordered hash has no Partial. It has the other hash's options and type.
        checked = "hash_xor" if op == "hash_ordered" else op
        whole = Partial(
            checked, shape, x.dtype, result_dtype=dtype, weights_dtype=weights_dtype, **given
        )
        keepdims = bool(given.get("keepdims")) or "out_shape" in given
        options = {name: given[name] for name in OPERATIONS[op].options if name in given}
        if dtype is not None or weights is not None:
            options["dtype"] = whole.result_dtypes[0]
        if op in ("sum", "mean") and weights is None:
            options["exact"] = True  # only an exact result is the same for every sharding
        described = whole.shape, whole.dtype, whole.axes, keepdims, whole.result_dtypes
        return cls(op, *described, options, weights is not None)

    @property
    def groups(self) -> int | None:
        return self.options.get("groups")

    def of_whole_slices(self, shard: Any, arrays: Mapping[str, Any]) -> tuple[Any, ...]:
        """The results of a shard that has all of each reduced axis, and so needs no `Partial`."""
        reduce = getattr(_reductions, self.op)
        results = reduce(shard, self.axes, keepdims=self.keepdims, **self.options, **arrays)
        return results if isinstance(results, tuple) else (results,)

    def begin(self, shard_shape: Sequence[int], **changes: Any) -> Partial:
        """A `Partial` for one shard's outputs. Along kept axes, offsets count from its corner."""
        shape = [
            self.shape[axis] if axis in self.axes else size for axis, size in enumerate(shard_shape)
        ]
        options = self.options | changes
        dtype = options.pop("dtype", None)
        return Partial(
            self.op,
            shape,
            self.dtype,
            self.axes,
            keepdims=self.keepdims,
            result_dtype=dtype,
            weights_dtype=bool if self.is_weighted else None,  # the result's type is named
            **options,
        )

    def result_axis(self, axis: int) -> int:
        """The number that a kept axis has in the result."""
        return self.along_result(range(len(self.shape)), None, None).index(axis)

    def along_result(self, per_axis: Sequence[Any], reduced: Any, grouped: Any) -> tuple[Any, ...]:
        """One entry for each axis of the result; `reduced` for those that `keepdims` leaves."""
        of_groups = None if self.groups is None else self.axes[0]
        return tuple(
            grouped if axis == of_groups else reduced if axis in self.axes else entry
            for axis, entry in enumerate(per_axis)
            if self.keepdims or axis not in self.axes or axis == of_groups
        )


def check_beside(name: str, array: Any, shape: tuple[int, ...]) -> None:
    """Refuse a bad mask or bad weights at once. Later, each block sees only its own part."""
    dtype = _dtypes.dtype_name(array.dtype)
    is_integral = dtype in _core.dtype_names and dtype.startswith(("bool", "int", "uint"))
    if name == "where" and not is_integral:
        raise TypeError(f"where: expected a bool or integer dtype, got {dtype}")
    sizes = zip(reversed(array.shape), reversed(shape), strict=False)
    if array.ndim > len(shape) or any(size not in (1, full) for size, full in sizes):
        raise ValueError(
            f"{name}: expected a shape that broadcasts to {shape}, got {tuple(array.shape)}"
        )


def _count_groups(reduced_shape: list[int], by: Any, offsets: Any, groups: int | None) -> int:
    """It checks ids that are in memory whole, and of lazy ones the dtype and shape."""
    if is_dask_array(by):
        if groups is None:
            raise ValueError("groups: expected a number, as by is a Dask array")
        if by.dtype.kind not in "iu":
            raise TypeError(f"by: expected an integer dtype, got {by.dtype}")
        if by.shape != tuple(reduced_shape):
            raise ValueError(
                f"by: expected shape {tuple(reduced_shape)}, as the reduced axes have, "
                f"got {by.shape}"
            )
        by, reduced_shape = np.array([-1]), [1]
    nothing = np.broadcast_to(False, reduced_shape)
    return len(_reductions.any(nothing, by=by, groups=groups, offsets=offsets))


def merged(parts: Sequence[Mergeable]) -> Mergeable:
    """The parts are left unchanged, since Dask may pass them to another task too."""
    total = copy.copy(parts[0]) if len(parts) > 1 else parts[0]
    for other in parts[1:]:
        total.merge(other)
    return total


def results_of(partial: Partial, *, is_whole: bool = True) -> tuple[Any, ...]:
    results = partial.finish() if is_whole else partial.so_far()
    if isinstance(results, Stats):
        return tuple(getattr(results, field.name) for field in dataclasses.fields(results))
    return results if isinstance(results, tuple) else (results,)
