"""NumPy arrays in a pickle, which holds their bytes itself."""

import codecs
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tenfold.checkpoint.errors import FormatError, quote
from tenfold.checkpoint.storage.stores import CHUNK_BYTES, Bytes, Store, Stream, regroup
from tenfold.checkpoint.tensors.geometry import (
    are_sizes,
    byte_count,
    byte_strides,
    check_byte_count,
    checked_shape,
)
from tenfold.checkpoint.tensors.tensor import Tensor

from .dtypes import StoredType, stored_type
from .records import Blob, Instance

MASKED = "numpy.ma.core._mareconstruct"
_PLAIN = "numpy.core.multiarray._reconstruct"
_BOOL = Instance("numpy.dtype", ("b1",), (3, "|", None, None, None, -1))


class _Array(NamedTuple):
    type: StoredType
    shape: Any
    data: Any
    is_fortran: bool
    axes: Any = None
    """For each axis, its place among the stored ones."""


def is_listed_array(record: Instance) -> bool:
    return _describe(record) is not None


def split_masked(record: Instance) -> tuple[Instance, Instance | None]:
    """Its data, as a plain array, and its mask. Records have a mask for each field."""
    match record.state:
        case (version, shape, dtype, fortran, data, mask, _):
            values = Instance(_PLAIN, (), (version, shape, dtype, fortran, data))
        case _:
            raise FormatError("its pickle has a bad masked array")
    if (array := _describe(values)) is None:
        return values, None
    if array.type.element.fields is not None:
        shape, fortran = (_length(mask),), False
    return values, Instance(_PLAIN, (), (version, shape, _BOOL, fortran, mask))


def rebuild_array(name: str, record: Instance, path: Path) -> Tensor:
    array = _describe(record)
    assert array is not None
    (element, corrections), stored = array.type, checked_shape(array.shape)
    store = _store(array.data, byte_count(stored, element), path)
    check_byte_count(stored, element, store.size)
    axes = list(range(len(stored)))
    steps = [math.prod(stored[:i] if array.is_fortran else stored[i + 1 :]) for i in axes]
    if array.axes is not None:
        if not are_sizes(array.axes) or sorted(array.axes) != axes:
            raise FormatError(f"bad order of axes {quote(array.axes)}")
        axes = list(array.axes)
    shape = tuple(stored[i] for i in axes)
    strides = byte_strides(shape, [steps[i] for i in axes], element)
    return Tensor(name, element, shape, store.size, store, 0, strides, corrections)


def _describe(record: Instance) -> _Array | None:
    axes = None
    match record.maker, record.args, record.state:
        case "numpy.core.multiarray._reconstruct", _, (_, shape, dtype, fortran, data):
            pass
        case "numpy.core.numeric._frombuffer", (data, dtype, shape, order, *rest), _:
            fortran, axes = order == "F", rest[0] if rest and order == "K" else None
        case "numpy.core.numeric._frombuffer", _, _:
            raise FormatError("its pickle has a bad NumPy array")
        case _:
            return None
    found = stored_type(dtype)
    return None if found is None else _Array(found, shape, data, bool(fortran), axes)


def _store(data: Any, size: int, path: Path) -> Store:
    match data:
        case Blob(stored, is_text=False):
            return stored
        case bytes():
            return np.frombuffer(data, np.uint8)
        case str():  # from Python 2
            return _store(data.encode(errors="surrogateescape"), size, path)
        case Instance("builtins.bytes", ()):
            return np.empty(0, np.uint8)
        # Protocol 2, torch's default, has no bytes: it writes them as text.
        case Instance("_codecs.encode", (str(text), "latin1")):
            return _store(text.encode("latin1"), size, path)
        case Instance("_codecs.encode", (Blob(stored), "latin1")):
            return Stream(path, size, partial(_text_to_bytes, stored))
    raise FormatError("its data is not bytes")


def _length(data: Any) -> int:
    match data:
        case Instance("_codecs.encode", (Blob(text), _)):
            return int(np.count_nonzero(text >> 6 != 0b10))  # each character's first byte
    return _store(data, 0, Path()).size


def _text_to_bytes(text: Bytes) -> Iterator[bytes]:
    chunks = (chunk.tobytes() for chunk in regroup([text], CHUNK_BYTES))
    try:
        for characters in codecs.iterdecode(chunks, "utf-8"):
            yield characters.encode("latin1")
    except UnicodeError:
        raise FormatError("a NumPy array in its pickle is damaged") from None
