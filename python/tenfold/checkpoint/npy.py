"""NumPy's formats: .npy is a header and then the data, and .npz a zip archive of those."""

import io
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from .corrections import to_little_endian
from .element_types import type_of
from .errors import FormatError, about_tensor, first_line
from .geometry import byte_count, check_byte_count, checked_shape, fortran_strides
from .limits import check_tensor_count
from .stores import CHUNK_BYTES, Bytes, Store, read_range
from .tensor import Entry, Shape, Tensor, Unreadable

_MAGIC = np.lib.format.MAGIC_PREFIX
_LENGTH_START = len(_MAGIC) + 2  # after the version
_PICKLED = "it holds pickled Python objects, and loading those could run code"


def read_npy(file: Bytes) -> list[Entry]:
    """The array or, if `numpy.save` wrote to one open file several times, the arrays."""
    entries: list[Entry] = []
    while file.size:
        entries.append(entry := _read_array(f"arr_{len(entries)}", file, may_continue=True))
        check_tensor_count(len(entries))
        if isinstance(entry, Unreadable):
            break
        file = file[entry.offset + entry.nbytes :]
    return entries


def read_npz(members: Mapping[str, Store]) -> list[Entry]:
    entries = []
    for member, store in members.items():
        name = member.removesuffix(".npy")
        if name != member or _starts_array(store):
            try:
                entries.append(_read_array(name, store, may_continue=False))
            except FormatError as error:
                raise about_tensor(name, error) from None
    if members and not entries:
        raise FormatError("a zip archive, but neither an .npz file nor one from torch.save")
    return entries


def _read_array(name: str, store: Store, *, may_continue: bool) -> Entry:
    header = _cut_header(_start_of(store))
    shape, is_fortran, dtype = _parse_header(header)
    if dtype.hasobject:
        return Unreadable(name, _PICKLED)
    element = type_of(dtype)
    nbytes = byte_count(shape, element)
    if not (may_continue and _starts_array(store, len(header) + nbytes)):
        check_byte_count(shape, element, store.size - len(header))
    strides = fortran_strides(shape, element) if is_fortran else None
    corrections = to_little_endian(dtype)
    return Tensor(name, element, shape, nbytes, store, len(header), strides, corrections)


def _start_of(store: Store, offset: int = 0) -> memoryview:
    return next(read_range(store, offset, offset + CHUNK_BYTES), np.empty(0, np.uint8)).data


def _starts_array(store: Store, offset: int = 0) -> bool:
    return _start_of(store, offset)[: len(_MAGIC)] == _MAGIC


def _cut_header(start: memoryview) -> bytes:
    if len(start) > _LENGTH_START:
        text_start = _LENGTH_START + (2 if start[len(_MAGIC)] == 1 else 4)
        end = text_start + int.from_bytes(start[_LENGTH_START:text_start], "little")
        if end <= len(start):
            return bytes(start[:end])
    raise FormatError("truncated, or a bad .npy header length")


@lru_cache(maxsize=256)  # NumPy parses slowly, and many tensors have the same header
def _parse_header(header: bytes) -> tuple[Shape, bool, np.dtype[Any]]:
    file, npy = io.BytesIO(header), np.lib.format
    try:
        major, minor = npy.read_magic(file)
        if major not in (1, 2, 3):
            raise ValueError(f"unknown version {major}.{minor}")
        # Version 3 differs from 2 only in the encoding of field names, which are not used.
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):  # about files from Python 2
            shape, is_fortran, dtype = read(file, max_header_size=CHUNK_BYTES)
        if dtype.subdtype:  # NumPy moves such sizes into the shape before it writes
            raise ValueError("its type is itself an array")
    except Exception as error:  # NumPy lets through whatever Python's parser raises
        raise FormatError(f"bad .npy header: {first_line(error)}") from None
    return checked_shape(shape), is_fortran, dtype
