"""What an adapter makes of an array."""

import sys
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np

NDArray: TypeAlias = np.ndarray[Any, Any]


class Use(IntEnum):
    """What a call does with an array."""

    READ = 0
    DIFFERENTIATE = 1
    WRITE = 2
    SELECT = 3  # it is `where`


class Missing(NamedTuple):
    """The elements of an ndarray that hold no data."""

    flags: Any  # true for those, in the array's shape; or `numpy.ma.nomask`
    # Nulls among integers or bools stand for NaNs of this type. Masked elements are just skipped.
    nan_dtype: np.dtype[Any] | None = None


class Adapted(NamedTuple):
    """The extension reads the first three fields by position."""

    source: Any  # a plain ndarray, a DLPack object or a DeviceArray
    from_dlpack: Callable[[Any], Any] | None = None  # makes a result of the caller's kind
    dtype: str | None = None  # in place of the source's own
    missing: Missing | None = None
    is_lazy: bool = False  # the source is then a Dask array


def is_instance(x: object, module: str, *classes: str) -> bool:
    """Imports nothing: the caller can have made `x` only if the module is loaded."""
    if (loaded := sys.modules.get(module)) is None:
        return False
    # Another thread may be half way through importing the module.
    return isinstance(x, tuple([getattr(loaded, name, ()) for name in classes]))


def refuse_writing(x: object, name: str, use: Use) -> None:
    """For the kinds of input that cannot be `out`."""
    if use == Use.WRITE:
        raise TypeError(f"{name}: expected an array or a tensor, got {type(x).__name__}")
