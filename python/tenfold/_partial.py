"""A reduction in progress, which takes its tensor block by block."""

import pickle
from typing import Any, Self, SupportsIndex

import numpy as np

from tenfold import _core
from tenfold._adapters import present_among
from tenfold._adapters.numpy import is_masked_array
from tenfold._stats import Stats
from tenfold._types import ArrayLike, Axis, DTypeLike, Shape


class Partial:
    """Builds a reduction of a tensor from its blocks, in any order and in any process.

    `op` names a reduction, "stats", "hash_xor" or "hash_ordered". `shape` and `dtype` are the whole
    tensor's. The options are the reduction's own, except that its `dtype` is called `result_dtype`,
    and that arrays go to `update`. Give `groups` if the blocks come with `by` or `offsets`, and
    `weights_dtype` if they come with weights. Float sums and means without weights are always
    exact. It holds a small state for each output that its blocks touch.

    >>> total = tenfold.Partial("sum", (3,), "float32")
    >>> total.update(np.float32([4]), (2,))
    >>> total.update(np.float32([1, 2]), (0,))
    >>> print(total.finish())
    7.0
    """

    __slots__ = ("_state",)

    def __init__(
        self,
        op: str,
        shape: Shape,
        dtype: DTypeLike,
        axis: Axis = None,
        *,
        out_shape: Shape | None = None,
        keepdims: bool = False,
        result_dtype: DTypeLike | None = None,
        weights_dtype: DTypeLike | None = None,
        **options: Any,
    ) -> None:
        for name, needs in (("by", "groups"), ("offsets", "groups"), ("weights", "weights_dtype")):
            if options.pop(name, None) is not None:
                raise TypeError(f"{name}: expected it in update(), and {needs} here")
        options.update(axis=axis, out_shape=out_shape, keepdims=keepdims, dtype=result_dtype)
        self._state = _core.Partial(op, shape, dtype, options, weights_dtype)

    @property
    def op(self) -> str:
        return self._state.op()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._state.shape()

    @property
    def dtype(self) -> str:
        """The name of the blocks' dtype."""
        return self._state.dtype()

    @property
    def axes(self) -> tuple[int, ...]:
        """The reduced axes, in ascending order."""
        return self._state.axes()

    @property
    def result_dtypes(self) -> tuple[str, ...]:
        """The name of each result's dtype."""
        return tuple(self._state.result_dtypes())

    def update(
        self,
        block: ArrayLike,
        offset: Shape,
        *,
        where: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        by: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
    ) -> None:
        """Add the rectangular block whose corner is `offset`.

        `where` and `weights` are broadcast to the block, and `by` has the ids of its positions.
        `offsets` are the whole tensor's.
        The elements that a `numpy.ma` block masks are skipped too.

        >>> sums = tenfold.Partial("sum", (3,), "float32", groups=2)
        >>> sums.update(np.float32([1, 2, 4]), (0,), by=[0, 1, 0])
        >>> sums.finish().tolist()
        [5.0, 2.0]
        """
        if is_masked_array(block):
            where = present_among(True if where is None else where, np.ma.getmaskarray(block))
            block = block.data
        self._state.update(block, offset, where, weights, by, offsets)

    def merge(self, other: "Partial") -> None:
        """Add the blocks of another, which must have the same operation, tensor and options.

        >>> ours, theirs = (tenfold.Partial("max", (2,), "int64") for _ in range(2))
        >>> ours.update([1], (0,))
        >>> theirs.update([5], (1,))
        >>> ours.merge(theirs)
        >>> print(ours.finish())
        5
        """
        if not isinstance(other, Partial):
            raise TypeError(f"other: expected a Partial, got {type(other).__name__}")
        self._state.merge(other._state)

    def finish(self) -> Any:
        """What the reduction gives for a NumPy array.

        Raises `ValueError` unless each element was added exactly once.

        >>> mean = tenfold.Partial("mean", (2,), "float64")
        >>> mean.update([1.0, 2.0], (0,))
        >>> print(mean.finish())
        1.5
        """
        return self._packed(self._state.finish(True))

    def so_far(self) -> Any:
        """The same for the blocks so far: an element that has not been added counts as skipped.

        >>> mean = tenfold.Partial("mean", (100,), "float64")
        >>> mean.update([1.0, 2.0], (0,))
        >>> print(mean.so_far())
        1.5
        """
        return self._packed(self._state.finish(False))

    def _packed(self, results: list[Any]) -> Any:
        if self.op == "stats":
            return Stats(*results)
        return results[0] if len(results) == 1 else tuple(results)

    def save(self) -> bytes:
        """Bytes that any machine and any later release can `load`.

        >>> tenfold.Partial("sum", (2,), "float32").save()[:6]
        b'tfpart'
        """
        return bytes(self._state.save())

    @classmethod
    def load(cls, saved: bytes | bytearray | memoryview) -> Self:
        """Read what `save` gave. Damaged bytes raise `ValueError`; nothing in them is executed.

        >>> tenfold.Partial.load(tenfold.Partial("sum", (2,), "float32").save())
        <Partial sum of float32 (2,) over axes (0,)>
        """
        if not isinstance(saved, bytes | bytearray | memoryview):
            raise TypeError(f"saved: expected bytes, got {type(saved).__name__}")
        self = cls.__new__(cls)
        self.__setstate__(saved if memoryview(saved).c_contiguous else bytes(saved))
        return self

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        saved = self._state.save()
        # From protocol 5 on, Dask and others can send a buffer beside the pickle, with no copy.
        state = pickle.PickleBuffer(saved) if int(protocol) >= 5 else bytes(saved)
        return object.__new__, (type(self),), state

    def __setstate__(self, saved: Any) -> None:
        self._state = _core.Partial(np.frombuffer(saved, np.uint8))

    def __copy__(self) -> Self:
        copy = type(self).__new__(type(self))
        copy._state = _core.Partial(self._state)
        return copy

    def __sizeof__(self) -> int:
        return super().__sizeof__() + self._state.held_bytes()

    def __repr__(self) -> str:
        return f"<Partial {self.op} of {self.dtype} {self.shape} over axes {self.axes}>"
