"""One tensor of an ONNX model, whose values may be raw bytes, numbers, or in another file."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tenfold.checkpoint.errors import FormatError, about_tensor, quote
from tenfold.checkpoint.limits import MAX_RANK, check_limit
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.storage.stores import CHUNK_BYTES, Bytes, Store, Stream, read_range, regroup
from tenfold.checkpoint.tensors.element_types import (
    COMPUTABLE_TYPES,
    ElementType,
    Values,
    type_named,
)
from tenfold.checkpoint.tensors.geometry import byte_count, check_byte_count, checked_shape
from tenfold.checkpoint.tensors.tensor import Entry, Shape, Tensor, Unreadable

from .fields import Dense, Pair, Sparse
from .protobuf import Field, Fields, Reader

_STRING = ElementType("onnx_string", 1, packed=True, bound=0)
# In the order of their numbers, from 1.
_TYPE_NAMES = (
    *("float32", "uint8", "int8", "uint16", "int16", "int32", "int64", _STRING.name, "bool"),
    *("float16", "float64", "uint32", "uint64", "complex64", "complex128", "bfloat16"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "uint4", "int4"),
    *("float4_e2m1fn", "float8_e8m0fnu", "uint2", "int2", "float6_e2m3fn", "float6_e3m2fn"),
)
_TYPES = {number: type_named(name) or _STRING for number, name in enumerate(_TYPE_NAMES, 1)}
# These are packed in the file, and get a byte each here, as they have in NumPy.
_BITS = {
    **dict.fromkeys(("int2", "uint2"), 2),
    **dict.fromkeys(("int4", "uint4", "float4_e2m1fn"), 4),
    **dict.fromkeys(("float6_e2m3fn", "float6_e3m2fn"), 6),
}
_FIXED_FIELDS = {
    **dict.fromkeys(("float32", "complex64"), Dense.FLOATS),
    **dict.fromkeys(("float64", "complex128"), Dense.DOUBLES),
}
_VARINT_FIELDS = {"int64": Dense.INT64S, "uint32": Dense.UINT64S, "uint64": Dense.UINT64S}


class TensorReader:
    def __init__(self, file: File, reader: Reader) -> None:
        self._file, self._reader = file, reader
        self._external: dict[str, Bytes] = {}

    def dense(self, field: Field, name: str | None = None) -> Entry:
        fields = self._reader.message(field, Dense)
        name = self._reader.text(fields, Dense.NAME) if name is None else name
        try:
            return self._dense(name, fields)
        except FormatError as error:
            raise about_tensor(name, error) from None

    def sparse(self, field: Field, name: str | None = None) -> list[Entry]:
        """Its parts, under the names that those of a sparse torch tensor get."""
        fields = self._reader.message(field, Sparse)
        if Sparse.VALUES not in fields or Sparse.INDICES not in fields:
            raise FormatError("a sparse tensor lacks its values or its indices")
        values = self.dense(fields[Sparse.VALUES][-1], name)
        indices = self.dense(fields[Sparse.INDICES][-1], f"{values.name}.indices")
        sizes = np.array(self._shape(fields.get(Sparse.SIZES, [])), np.int64)
        int64, data = COMPUTABLE_TYPES["int64"], sizes.view(np.uint8)
        return [
            replace(values, name=f"{values.name}.values"),
            replace(indices, is_structure=True) if isinstance(indices, Tensor) else indices,
            Tensor(f"{values.name}.size", int64, sizes.shape, data.size, data, is_structure=True),
        ]

    def floats(self, name: str, fields: list[Field], shape: Shape | None = None) -> Tensor:
        store, element = self._joined(fields), COMPUTABLE_TYPES["float32"]
        shape = (store.size // element.size,) if shape is None else shape
        check_byte_count(shape, element, store.size)
        return Tensor(name, element, shape, store.size, store)

    def _dense(self, name: str, fields: Fields) -> Entry:
        shape = self._shape(fields.get(Dense.SIZES, []))
        number = self._reader.integer(fields, Dense.TYPE)
        if (element := _TYPES.get(number)) is None:
            return Unreadable(name, f"ONNX type {number} is unknown")
        if element is _STRING:
            store = self._strings(fields.get(Dense.STRINGS, []))
            return Tensor(name, element, shape, store.size, store)

        nbytes, bits = byte_count(shape, element), _BITS.get(element.name, 8)
        stored_size = -(-nbytes * bits // 8)
        if self._reader.integer(fields, Dense.IS_EXTERNAL):
            store = self._external_data(fields.get(Dense.EXTERNAL, []), stored_size)
        elif Dense.RAW in fields:
            store = self._reader.bytes_of(fields[Dense.RAW][-1])
        elif element.name in _FIXED_FIELDS:
            store = self._joined(fields.get(_FIXED_FIELDS[element.name], []))
        else:
            if 8 % bits:  # each number is then one element, and not one byte of several
                stored_size, bits = nbytes, 8
            numbers = fields.get(_VARINT_FIELDS.get(element.name, Dense.INT32S), [])
            size = self._reader.count_varints(numbers) * element.size
            store = Stream(self._file.path, size, partial(self._narrowed, numbers, element.size))
        if store.size != stored_size:
            cause = f"shape {quote(shape)} of {element.name} does not match its {store.size} bytes"
            raise FormatError(cause)
        if bits < 8:
            store = Stream(self._file.path, nbytes, partial(_unpack, store, bits, nbytes))
        return Tensor(name, element, shape, nbytes, store)

    def _shape(self, fields: list[Field]) -> Shape:
        check_limit(self._reader.count_varints(fields), MAX_RANK, "axes")
        runs = self._reader.varints(fields)
        return checked_shape([size for run in runs for size in run.view(np.int64).tolist()])

    def _external_data(self, pairs: list[Field], size: int) -> Bytes:
        text = self._reader.text
        messages = (self._reader.message(pair, Pair) for pair in pairs)
        place = {text(each, Pair.KEY): text(each, Pair.VALUE) for each in messages}
        if not (location := place.get("location")):
            raise FormatError("its data is external, but it names no file")
        if location not in self._external:
            self._external[location] = self._file.beside(location, "file of external data").data
        try:
            start, length = int(place.get("offset") or 0), int(place.get("length") or size)
        except ValueError:
            raise FormatError(f"bad place of its external data: {quote(place)}") from None
        data = self._external[location]
        if not 0 <= start <= start + length <= data.size:
            cause = f"it ends at byte {quote(start + length)}, but {quote(location)} has"
            raise FormatError(f"truncated: {cause} {data.size} bytes")
        return data[start : start + length]

    def _joined(self, fields: list[Field]) -> Store:
        if len(fields) == 1:
            return self._reader.bytes_of(fields[0])
        return self._stream([self._reader.bytes_of(field) for field in fields])

    def _strings(self, fields: list[Field]) -> Store:
        """Their lengths and then their bytes, so that ["ab"] differs from ["a", "b"]."""
        spans = [self._reader.span(field) for field in fields]
        lengths = np.array([span.stop - span.start for span in spans], np.int64)

        def decode() -> Iterator[bytes]:
            yield lengths.tobytes()
            yield from _copies(self._reader.data[span] for span in spans)

        return Stream(self._file.path, lengths.nbytes + int(lengths.sum()), decode)

    def _stream(self, parts: list[Bytes]) -> Stream:
        return Stream(self._file.path, sum(part.size for part in parts), partial(_copies, parts))

    def _narrowed(self, fields: list[Field], size: int) -> Iterator[bytes]:
        return (run.astype(f"<u{size}").tobytes() for run in self._reader.varints(fields))


def _copies(parts: Iterable[Bytes]) -> Iterator[bytes]:
    return (chunk.tobytes() for chunk in regroup(parts, CHUNK_BYTES))


def _unpack(store: Store, bits: int, count: int) -> Iterator[bytes]:
    """A byte for each element. The first is in the lowest bits of the first byte."""
    group = bits // math.gcd(bits, 8)  # the fewest bytes that hold whole elements
    word = np.dtype(np.uint8 if group == 1 else np.uint32)
    for chunk in regroup(read_range(store, 0, store.size), group * CHUNK_BYTES):
        padded = np.pad(chunk, (0, -chunk.size % group)).astype(word, copy=False)
        words: Values = sum((padded[i::group] << 8 * i for i in range(1, group)), padded[::group])
        codes = np.empty((words.size, 8 * group // bits), np.uint8)
        for place in range(codes.shape[1]):
            codes[:, place] = words >> place * bits & 2**bits - 1
        yield codes.reshape(-1)[:count].tobytes()
        count -= codes.size
