"""Tensor hashes, and the builder of fingerprints. Stored pickles name this module."""

import operator
from typing import Any, Literal, Self, SupportsIndex

from tenfold import _adapters, _core, _dtypes, _reductions
from tenfold._types import Array, ArrayLike, Axis, DTypeLike, Shape

HashMode = Literal["xor", "ordered", 0]


def hash_tensor(
    x: ArrayLike,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    mode: HashMode = "xor",
    by: ArrayLike | None = None,
    groups: int | None = None,
    offsets: ArrayLike | None = None,
    fill_value: ArrayLike | None = None,
) -> Array:
    """A uint64 hash of `x`, whole or along axes.

    "xor" (or 0) is `torch.hash_tensor`, which ignores order and cancels pairs. "ordered" gives for
    each slice the number in the fingerprint of that slice, flattened. The other options make
    groups, as they do for `sum`.

    >>> tenfold.hash_tensor([[1, 2, 4], [7, 7, 0]], 1).tolist()
    [7, 0]
    """
    return getattr(_reductions, hash_name(mode))(
        x, axis, keepdims=keepdims, by=by, groups=groups, offsets=offsets, fill_value=fill_value
    )


def hash_name(mode: HashMode) -> str:
    if type(mode) not in (str, int) or mode not in ("xor", 0, "ordered"):
        raise ValueError(f"mode: expected 'xor' (or 0) or 'ordered', got {mode!r}")
    return "hash_ordered" if mode == "ordered" else "hash_xor"


class Fingerprint:
    """Builds the `fingerprint` of a tensor from its shards, in any order and in any process.

    >>> shards = tenfold.Fingerprint((2,), "float32")
    >>> shards.update(np.float32([2]), 1)
    >>> shards.update(np.float32([1]), 0)
    >>> shards.hexdigest() == tenfold.fingerprint(np.float32([1, 2]))
    True
    """

    __slots__ = ("_foreign", "_state", "_tensor")

    def __init__(self, shape: Shape, dtype: DTypeLike, *, seed: int = 0) -> None:
        name, width = _dtypes.dtype_name(dtype), _dtypes.foreign_width(dtype)
        stored = name if width is None else f"uint{8 * width}"
        self._begin((name, shape, shape, stored, seed), foreign=width is not None)

    @classmethod
    def of_bytes(cls, shape: Shape, dtype_name: str, nbytes: int, *, seed: int = 0) -> Self:
        """For a type that has no array, such as quantised blocks. Blocks are runs of its bytes.

        >>> packed = tenfold.Fingerprint.of_bytes((4,), "int4x2", 2)
        >>> packed.update(np.uint8([0x21, 0x43]), 0)
        >>> packed.hexdigest()
        'tf1:e5cee7be2cd4e96b'
        """
        if not isinstance(dtype_name, str):
            raise TypeError(f"dtype_name: expected a str, got {type(dtype_name).__name__}")
        self = cls.__new__(cls)
        self._begin((dtype_name, shape, (nbytes,), "uint8", seed), foreign=False)
        return self

    def update(
        self, block: ArrayLike, offset: SupportsIndex | Shape, *, cast: bool = False
    ) -> None:
        """Add the rectangular block whose corner is a tuple, or the flat run that starts at an int.

        A block of another dtype is refused, unless `cast` rounds it on the fly.

        >>> shards = tenfold.Fingerprint((2, 2), "float16")
        >>> shards.update(np.float16([[1], [3]]), (0, 0))
        >>> shards.update(np.float32([[2], [4]]), (0, 1), cast=True)
        >>> shards.hexdigest() == tenfold.fingerprint(np.float16([[1, 2], [3, 4]]))
        True
        """
        if self._foreign:
            got = _dtypes.dtype_name(block.dtype) if hasattr(block, "dtype") else "none"
            if got != self._tensor[0]:
                raise TypeError(f"block: expected dtype {self._tensor[0]}, got {got}")
            block = _adapters.as_unsigned(block)
        self._state.update(block, offset, bool(cast))

    def merge(self, other: "Fingerprint") -> None:
        """Add the blocks of another, which must have the same shape, dtype and seed.

        >>> ours, theirs = (tenfold.Fingerprint((2,), "float32") for _ in range(2))
        >>> ours.update(np.float32([1]), 0)
        >>> theirs.update(np.float32([2]), 1)
        >>> ours.merge(theirs)
        >>> ours.hexdigest()
        'tf1:88ee1bf66fd2334b'
        """
        if not isinstance(other, Fingerprint):
            raise TypeError(f"other: expected a Fingerprint, got {type(other).__name__}")
        self._state.merge(other._state)

    def hexdigest(self) -> str:
        """The fingerprint. Raises `ValueError` unless each element was added exactly once.

        >>> shards = tenfold.Fingerprint((2,), "float32")
        >>> shards.update(np.float32([1, 2]), 0)
        >>> shards.hexdigest()
        'tf1:88ee1bf66fd2334b'
        """
        return self._state.hexdigest()

    def __getstate__(self) -> tuple[Any, ...]:
        return self._tensor, self._foreign, self._state.added()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        tensor, foreign, added = state
        self._begin(tensor, foreign=foreign)
        self._state.add(added)

    def _begin(self, tensor: tuple[str, Shape, Shape, str, int], *, foreign: bool) -> None:
        name, shape, stored_shape, stored_dtype, seed = tensor
        seed = checked_seed(seed)
        self._state = _core.Fingerprint(name, shape, stored_shape, stored_dtype, seed)
        self._tensor = (name, _plain(shape), _plain(stored_shape), stored_dtype, seed)
        self._foreign = foreign


def _plain(shape: Shape) -> tuple[int, ...]:
    return tuple(map(operator.index, shape))


def checked_seed(seed: int) -> int:
    try:
        seed = operator.index(seed)
    except TypeError:
        raise TypeError(f"seed: expected an int, got {type(seed).__name__}") from None
    if not 0 <= seed < 2**64:
        raise ValueError(f"seed: expected 0 to 2**64 - 1, got {seed}")
    return seed
