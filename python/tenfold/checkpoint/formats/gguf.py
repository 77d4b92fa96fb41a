"""The GGUF format: typed metadata, a table of tensors, then their aligned data.

The gguf library's reader is not used because it makes arrays for each token of a vocabulary,
which takes seconds and hundreds of MiB.
"""

import struct
from functools import cache, partial
from typing import NamedTuple

import gguf
import numpy as np
from gguf import GGMLQuantizationType, GGUFValueType, Keys

from tenfold.checkpoint.errors import FormatError, about_tensor, blame, quote
from tenfold.checkpoint.limits import (
    MAX_HEADER_BYTES,
    MAX_NAME_BYTES,
    MAX_RANK,
    MAX_TENSORS,
    check_limit,
    check_tensor_count,
)
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.storage.stores import Bytes
from tenfold.checkpoint.tensors.corrections import from_big_endian
from tenfold.checkpoint.tensors.element_types import COMPUTABLE_TYPES, ElementType, Values
from tenfold.checkpoint.tensors.geometry import byte_count, check_coverage, checked_shape
from tenfold.checkpoint.tensors.tensor import Entry, Shape, Tensor, Unreadable

from .series import split_number
from .table import GGUF, identify

_PLAIN_TYPES = {
    "F16": "float16",
    "BF16": "bfloat16",
    "F32": "float32",
    "F64": "float64",
    "I8": "int8",
    "I16": "int16",
    "I32": "int32",
    "I64": "int64",
}
_SCALARS = {int(kind): np.dtype(t) for kind, t in gguf.GGUFReader.gguf_scalar_to_np.items()}
_MAX_ARRAY_DEPTH = 64
_CUT_SHORT = "truncated, or a wrong size in the GGUF header: it runs past the end of the file"


class _Part(NamedTuple):
    entries: list[Entry]
    part_count: int
    """How many files the model was split into."""
    total_tensors: int | None
    """In all of those, if it says."""


class _Declared(NamedTuple):
    name: str
    shape: Shape
    type_number: int
    offset: int


def read(file: File) -> list[Entry]:
    """Any part of a split model brings in the others."""
    own, part_count, total = _read_part(file.data)
    if part_count == 1:
        return own
    numbered = split_number(file.path.name) or split_number(file.path.resolve().name)
    if not numbered or numbered[0].length != part_count:
        raise FormatError(f"one of {part_count} parts, but its name does not lead to the others")
    series, digits = numbered[0], len(numbered[1])
    entries: list[Entry] = []
    for number in range(1, part_count + 1):
        part = file.beside(series.name_of(number, digits), "shard")
        with blame(part.path):
            if identify(part) is not GGUF:
                raise FormatError("part of a split model, but not a GGUF file")
            entries += own if part.data is file.data else _read_part(part.data).entries
        check_tensor_count(len(entries))
    if total not in (None, len(entries)):
        raise FormatError(f"its parts hold {len(entries)} tensors, not {total} as declared")
    return entries


def _read_part(file: Bytes) -> _Part:
    header = _Header(file)
    tensor_count, field_count = header.integer(8), header.integer(8)
    check_limit(tensor_count, MAX_TENSORS, "tensors in the GGUF header")
    check_limit(field_count, MAX_TENSORS, "keys in the GGUF header")
    fields = dict(header.field() for _ in range(field_count))
    table = [header.tensor() for _ in range(tensor_count)]

    alignment = fields.get(Keys.General.ALIGNMENT, gguf.GGUF_DEFAULT_ALIGNMENT)
    if not alignment or alignment.bit_count() != 1:
        raise FormatError(f"bad alignment {alignment} in the GGUF header")
    body = file[header.position + -header.position % alignment :]
    entries = [_entry(declared, body, header.is_big_endian) for declared in table]
    tensors = [entry for entry in entries if isinstance(entry, Tensor)]
    spans = [(t.offset, t.offset + t.nbytes, t.name) for t in tensors]
    # A tensor of unknown size leaves a gap of any length.
    check_coverage(spans, body.size, alignment if len(tensors) == len(entries) else file.size)
    parts = fields.get(Keys.Split.LLM_KV_SPLIT_COUNT) or 1
    return _Part(entries, parts, fields.get(Keys.Split.LLM_KV_SPLIT_TENSORS_COUNT))


def _entry(declared: _Declared, body: Bytes, is_big_endian: bool) -> Entry:
    name, shape, number, offset = declared
    element = _element_type(number)
    if element is None:
        return Unreadable(name, f"GGUF type {number} is unknown to the installed gguf package")
    if is_big_endian and element.packed:  # writers disagree on which bytes of a block to swap
        return Unreadable(name, f"{element.name} cannot be read from a big-endian file")
    try:
        nbytes = byte_count(checked_shape(shape), element)
        byte_count(shape[-1:], element)  # no block may straddle two rows
    except FormatError as error:
        raise about_tensor(name, error) from None
    corrections = from_big_endian(element) if is_big_endian else ()
    return Tensor(name, element, shape, nbytes, body, offset, corrections=corrections)


@cache
def _element_type(number: int) -> ElementType | None:
    try:
        kind = GGMLQuantizationType(number)
    except ValueError:
        return None
    if kind.name in _PLAIN_TYPES:
        return COMPUTABLE_TYPES[_PLAIN_TYPES[kind.name]]
    length, size = gguf.GGML_QUANT_SIZES[kind]
    decode = partial(_dequantize, kind) if _can_dequantize(kind, size) else None
    name = f"gguf_{kind.name.lower()}"
    return ElementType(name, size, "float", decode, packed=True, block_length=length)


def _dequantize(kind: GGMLQuantizationType, data: Bytes) -> Values:
    with np.errstate(all="ignore"):  # a scale may be NaN or Inf, which is for the caller to report
        return gguf.dequantize(data, kind) if data.size else np.empty(0, np.float32)


def _can_dequantize(kind: GGMLQuantizationType, block_size: int) -> bool:
    try:
        _dequantize(kind, np.zeros(block_size, np.uint8))
    except NotImplementedError:
        return False
    return True


class _Header:
    """Reads the header's items in turn."""

    def __init__(self, file: Bytes) -> None:
        self._data = file.data
        self.position = len(b"GGUF")
        self.is_big_endian = not any(self._data[self.position : self.position + 2])  # the version
        if (version := self.integer(4)) not in gguf.READER_SUPPORTED_VERSIONS:
            raise FormatError(f"GGUF version {version} is not supported")

    def integer(self, size: int) -> int:
        return int.from_bytes(self._take(size), "big" if self.is_big_endian else "little")

    def field(self) -> tuple[str, int | None]:
        """A key, and its value if that is an integer: no others matter here."""
        key, kind = self._name(), self.integer(4)
        if kind in _SCALARS and _SCALARS[kind].kind in "iu":
            return key, self.integer(_SCALARS[kind].itemsize)
        self._skip_values(kind, 1, depth=0)
        return key, None

    def tensor(self) -> _Declared:
        name, rank = self._name(), self.integer(4)
        sizes = np.frombuffer(self._take(8 * rank), ">u8" if self.is_big_endian else "<u8")
        if rank > MAX_RANK:
            raise about_tensor(name, f"rank {rank} is over the limit of {MAX_RANK}")
        return _Declared(name, tuple(sizes[::-1].tolist()), self.integer(4), self.integer(8))

    def _take(self, size: int) -> memoryview:
        self._require(size)
        start, self.position = self.position, self.position + size
        return self._data[start : self.position]

    def _require(self, size: int) -> None:
        if self.position + size > len(self._data):
            raise FormatError(_CUT_SHORT)
        check_limit(self.position + size, MAX_HEADER_BYTES, "bytes or more in the GGUF header")

    def _name(self) -> str:
        name = self._take(self.integer(8))
        check_limit(len(name), MAX_NAME_BYTES, "bytes in a name in the GGUF header")
        try:
            return str(name, "utf-8")
        except UnicodeDecodeError:
            raise FormatError(f"name {quote(bytes(name))} is not valid UTF-8") from None

    def _skip_values(self, kind: int, count: int, depth: int) -> None:
        if kind in _SCALARS:
            self._take(count * _SCALARS[kind].itemsize)
        elif kind == GGUFValueType.STRING:
            self._require(8 * count)  # their lengths
            self._skip_strings(count)
        elif kind == GGUFValueType.ARRAY:
            check_limit(depth + 1, _MAX_ARRAY_DEPTH, "or more nested arrays in the GGUF header")
            self._require(12 * count)  # their types and lengths
            for _ in range(count):
                self._skip_values(self.integer(4), self.integer(8), depth + 1)
        else:
            raise FormatError(f"bad value type {kind} in the GGUF header")

    def _skip_strings(self, count: int) -> None:
        """A tight loop, since a tokenizer has half a million."""
        length_at = struct.Struct(">Q" if self.is_big_endian else "<Q").unpack_from
        data, end = self._data, self.position
        try:
            for _ in range(count):
                end += 8 + length_at(data, end)[0]
        except (struct.error, OverflowError):
            raise FormatError(_CUT_SHORT) from None
        self._take(end - self.position)
