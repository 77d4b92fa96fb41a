"""Protocol Buffers' wire format, read in place.

The protobuf library copies a whole message into memory, and an ONNX model is one message.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cache

import numpy as np

from tenfold.checkpoint.errors import FormatError
from tenfold.checkpoint.limits import MAX_NAME_BYTES, check_limit
from tenfold.checkpoint.storage.stores import CHUNK_BYTES, Bytes, regroup
from tenfold.checkpoint.tensors.element_types import Values

Field = int | slice | bytearray
"""A varint's value, where a string or message is, or a run of numbers of fixed size."""
Fields = dict[int, list[Field]]

_VARINT, _LENGTH = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_MAX_VARINT_BYTES = 10
_MAX_FIELDS = 2**25
_MAX_KEPT_FIELDS = 2**22
_DAMAGED = "truncated or damaged: a field of its protobuf is cut short or malformed"


@cache
def _numbers_of(fields: type[IntEnum]) -> frozenset[int]:
    return frozenset(map(int, fields))


class Reader:
    def __init__(self, data: Bytes) -> None:
        self.data = data
        self._bytes = data.data
        self._count = self._kept = 0

    def message(self, field: Field, kind: type[IntEnum]) -> Fields:
        """The values of each field that `kind` lists, by its number."""
        span, wanted = self.span(field), _numbers_of(kind)
        fields: Fields = {}
        position = span.start
        while position < span.stop:
            key, position = self._varint(position)
            value: Field
            if (wire_type := key & 7) == _VARINT:
                value, position = self._varint(position)
            else:
                if wire_type == _LENGTH:
                    size, position = self._varint(position)
                elif not (size := _FIXED_SIZES.get(wire_type, 0)):
                    raise FormatError(_DAMAGED)
                value = slice(position, position := position + size)
            if key >> 3 in wanted:
                self._keep(fields.setdefault(key >> 3, []), value, wire_type)
            self._count += 1
            if self._count > _MAX_FIELDS:
                check_limit(self._count, _MAX_FIELDS, "or more fields in its protobuf")
        if position > span.stop:
            raise FormatError(_DAMAGED)
        return fields

    def span(self, field: Field) -> slice:
        if not isinstance(field, slice):
            raise FormatError(_DAMAGED)
        return field

    def bytes_of(self, field: Field) -> Bytes:
        if isinstance(field, bytearray):
            return np.frombuffer(field, np.uint8)
        return self.data[self.span(field)]

    def text(self, fields: Fields, number: int, index: int = -1) -> str:
        data = self._bytes[self.span(fields[number][index])] if number in fields else b""
        check_limit(len(data), MAX_NAME_BYTES, "bytes in a name")
        return str(data, "utf-8", "surrogateescape")

    def integer(self, fields: Fields, number: int) -> int:
        if not isinstance(value := fields.get(number, [0])[-1], int):
            raise FormatError(_DAMAGED)
        return value

    def count_varints(self, fields: list[Field]) -> int:
        packed = [self.data[self.span(field)] for field in fields if not isinstance(field, int)]
        ends = (np.count_nonzero(chunk < 0x80) for chunk in regroup(packed, CHUNK_BYTES))
        return len(fields) - len(packed) + int(sum(ends))

    def varints(self, fields: list[Field]) -> Iterator[Values]:
        """The numbers of a repeated field, packed or not, as runs of uint64."""
        if all(isinstance(field, int) for field in fields):
            yield np.array(fields, np.uint64)
            return
        for field in fields:
            data = self.data[self.span(field)]
            while data.size:
                numbers, size = _unpack_varints(data[:CHUNK_BYTES])
                data = data[size:]
                yield numbers

    def _keep(self, values: list[Field], value: Field, wire_type: int) -> None:
        if wire_type not in _FIXED_SIZES:
            values.append(value)
        elif values and isinstance(values[-1], bytearray):
            values[-1] += self._bytes[self.span(value)]
            return
        else:
            values.append(bytearray(self._bytes[self.span(value)]))
        self._kept += 1
        check_limit(self._kept, _MAX_KEPT_FIELDS, "or more nodes and parts of tensors")

    def _varint(self, position: int) -> tuple[int, int]:
        try:
            value = shift = 0
            while (byte := self._bytes[position]) >= 0x80 and shift < 7 * _MAX_VARINT_BYTES:
                value |= (byte & 0x7F) << shift
                position, shift = position + 1, shift + 7
        except IndexError:
            raise FormatError(_DAMAGED) from None
        if shift >= 7 * _MAX_VARINT_BYTES:
            raise FormatError(_DAMAGED)
        return (value | byte << shift) % 2**64, position + 1


def _unpack_varints(data: Bytes) -> tuple[Values, int]:
    """Those that end in `data`, and the bytes that they take."""
    ends = np.flatnonzero(data < 0x80) + 1
    lengths = np.diff(ends, prepend=0)
    if not ends.size or lengths.max() > _MAX_VARINT_BYTES:
        raise FormatError(_DAMAGED)
    starts, size = ends - lengths, int(ends[-1])
    shifts = 7 * (np.arange(size) - np.repeat(starts, lengths))
    digits = (data[:size] & 0x7F).astype(np.uint64) << shifts.astype(np.uint64)
    return np.bitwise_or.reduceat(digits, starts), size
