"""NumPy's formats: .npy is a header and then the data, and .npz a zip archive of those."""

import io
import warnings
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tenfold.checkpoint.errors import FormatError, about_tensor, first_line
from tenfold.checkpoint.limits import MAX_HEADER_BYTES, check_limit, check_tensor_count
from tenfold.checkpoint.storage.archive import Archive
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.storage.stores import CHUNK_BYTES, Store, read_range
from tenfold.checkpoint.tensors.corrections import to_little_endian
from tenfold.checkpoint.tensors.geometry import (
    byte_count,
    check_byte_count,
    checked_shape,
    fortran_strides,
)
from tenfold.checkpoint.tensors.numpy_types import type_of
from tenfold.checkpoint.tensors.tensor import Entry, Shape, Tensor, Unreadable

_MAGIC = np.lib.format.MAGIC_PREFIX
_LENGTH_START = len(_MAGIC) + 2  # after the version
_PICKLED = "it holds pickled Python objects, and loading those could run code"
# Of the arrays that SciPy and pydata/sparse save for one matrix, the others place these.
_SPARSE_VALUES = ("data", "fill_value")


def read(file: File) -> list[Entry]:
    """The array or, if `numpy.save` wrote to one open file several times, the arrays."""
    entries: list[Entry] = []
    data, arrays = file.data, _Arrays()
    while data.size:
        entries.append(entry := arrays.read(f"arr_{len(entries)}", data, may_continue=True))
        check_tensor_count(len(entries))
        if isinstance(entry, Unreadable):
            break
        data = data[entry.offset + entry.nbytes :]
    return entries


def read_npz(archive: Archive) -> list[Entry]:
    members, entries, arrays = archive.members, [], _Arrays()
    is_sparse = {"data.npy", "shape.npy"} <= members.keys() and (
        "format.npy" in members or "fill_value.npy" in members
    )
    for member, store in members.items():
        name = member.removesuffix(".npy")
        if name == member and not _starts_array(store):
            continue
        try:
            entry = arrays.read(name, store, may_continue=False)
        except FormatError as error:
            raise about_tensor(name, error) from None
        if isinstance(entry, Tensor):
            entry = replace(
                entry,
                is_structure=is_sparse and name not in _SPARSE_VALUES,
                test_checksum=partial(archive.test_checksum, member),
            )
        entries.append(entry)
    if members and not entries:
        raise FormatError("a zip archive, but neither an .npz file nor one from torch.save")
    return entries


class _Arrays:
    """Those of one file."""

    def __init__(self) -> None:
        self._header_bytes = 0

    def read(self, name: str, store: Store, *, may_continue: bool) -> Entry:
        header = _cut_header(_start_of(store), store.size)
        self._header_bytes += len(header)
        check_limit(self._header_bytes, MAX_HEADER_BYTES, "or more bytes of .npy headers")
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


def _cut_header(start: memoryview, size: int) -> bytes:
    if len(start) > _LENGTH_START:
        text_start = _LENGTH_START + (2 if start[len(_MAGIC)] == 1 else 4)
        end = text_start + int.from_bytes(start[_LENGTH_START:text_start], "little")
        if end <= size:
            check_limit(end, CHUNK_BYTES, "bytes in its .npy header")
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
        # Version 3 differs from 2 only in the encoding of field names. Read as 2, they are still
        # told apart.
        read = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):  # about files from Python 2
            shape, is_fortran, dtype = read(file, max_header_size=CHUNK_BYTES)
        if dtype.subdtype:  # NumPy moves such sizes into the shape before it writes
            raise ValueError("its type is itself an array")
    except Exception as error:  # NumPy lets through whatever Python's parser raises
        raise FormatError(f"bad .npy header: {first_line(error)}") from None
    return checked_shape(shape), is_fortran, dtype
