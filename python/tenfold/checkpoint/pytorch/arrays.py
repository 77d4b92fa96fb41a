"""NumPy arrays in a pickle, which holds their bytes itself."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..corrections import from_big_endian
from ..element_types import ElementType, type_named, type_of
from ..errors import FormatError
from ..geometry import byte_count, check_byte_count, checked_shape, fortran_strides
from ..stores import CHUNK_BYTES, Bytes, Store, Stream, regroup
from ..tensor import Tensor
from .unpickler import Blob, Global, Instance

_NUMERIC_CODE = re.compile("b1|[iu][1248]|f[248]|c8|c16")


def is_numeric_array(record: Instance) -> bool:
    return _describe(record) is not None


def rebuild_array(name: str, record: Instance, path: Path) -> Tensor:
    description = _describe(record)
    assert description is not None
    element, is_big_endian, shape, is_fortran, data = description
    shape = checked_shape(shape)
    store = _store(data, byte_count(shape, element), path)
    check_byte_count(shape, element, store.size)
    strides = fortran_strides(shape, element) if is_fortran else None
    corrections = from_big_endian(element) if is_big_endian else ()
    return Tensor(name, element, shape, store.size, store, 0, strides, corrections)


def _describe(record: Instance) -> tuple[ElementType, bool, Any, bool, Any] | None:
    match record:
        case Instance("numpy.core.multiarray._reconstruct", _, (_, shape, dtype, fortran, data)):
            pass
        case Instance("numpy.core.numeric._frombuffer", (data, dtype, shape, "C" | "F" as order)):
            fortran = order == "F"
        case Instance("numpy.core.numeric._frombuffer"):
            raise FormatError("its pickle has a NumPy array with permuted axes, in protocol 5")
        case _:
            return None
    match dtype:
        case Instance("numpy.dtype", (str(code), *_), (_, byte_order, *_)):
            element = type_of(np.dtype(code)) if _NUMERIC_CODE.fullmatch(code) else None
        case Instance("numpy.dtype", (Global(scalar_type), *_), (_, byte_order, *_)):
            element = type_named(scalar_type.removeprefix("ml_dtypes."))
        case _:
            raise FormatError("its pickle has a NumPy array with a bad dtype")
    return None if element is None else (element, byte_order == ">", shape, bool(fortran), data)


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


def _text_to_bytes(text: Bytes) -> Iterator[bytes]:
    chunks = (chunk.tobytes() for chunk in regroup([text], CHUNK_BYTES))
    try:
        for characters in codecs.iterdecode(chunks, "utf-8"):
            yield characters.encode("latin1")
    except UnicodeError:
        raise FormatError("a NumPy array in its pickle is damaged") from None
