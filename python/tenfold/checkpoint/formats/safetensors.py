"""The safetensors format: a 64-bit length, a JSON header of that length, then the data.

The safetensors library is not used because its NumPy reader copies, and lacks float8.
"""

from typing import Any

from tenfold.checkpoint.errors import FormatError, about_tensor, quote
from tenfold.checkpoint.limits import check_tensor_count
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.storage.json_text import parse_json_object
from tenfold.checkpoint.storage.stores import Bytes
from tenfold.checkpoint.tensors.element_types import FP4_PAIR, ElementType, type_named
from tenfold.checkpoint.tensors.geometry import (
    are_sizes,
    check_byte_count,
    check_coverage,
    checked_shape,
)
from tenfold.checkpoint.tensors.tensor import Tensor

_LENGTH_BYTES = 8
_NAMES = {
    "BOOL": "bool",
    "I8": "int8",
    "I16": "int16",
    "I32": "int32",
    "I64": "int64",
    "U8": "uint8",
    "U16": "uint16",
    "U32": "uint32",
    "U64": "uint64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    "F16": "float16",
    "BF16": "bfloat16",
    "F32": "float32",
    "F64": "float64",
    "C64": "complex64",
}
_PACKED = {
    "F4": ElementType("safetensors_f4", 1, "float", FP4_PAIR.decode, packed=True, block_length=2),
    # The format does not say in which order their bits are packed.
    "F6_E2M3": ElementType("safetensors_f6_e2m3", 3, packed=True, block_length=4, bound=7.5),
    "F6_E3M2": ElementType("safetensors_f6_e3m2", 3, packed=True, block_length=4, bound=28),
}


def read(file: File) -> list[Tensor]:
    header, body = _split(file.data)
    header.pop("__metadata__", None)
    check_tensor_count(len(header))
    tensors = []
    for name, entry in header.items():
        try:
            tensors.append(_read_tensor(name, entry, body))
        except FormatError as error:
            raise about_tensor(name, error) from None
    check_coverage(((t.offset, t.offset + t.nbytes, t.name) for t in tensors), body.size)
    return tensors


def _split(file: Bytes) -> tuple[dict[str, Any], Bytes]:
    if file.size < _LENGTH_BYTES:
        raise FormatError(f"truncated: {file.size} bytes cannot hold a safetensors header")
    length = int.from_bytes(file[:_LENGTH_BYTES].tobytes(), "little")
    rest = file[_LENGTH_BYTES:]
    if length > rest.size:
        raise FormatError(
            f"truncated, or a bad header length: it is {length}, but {rest.size} bytes follow"
        )
    return parse_json_object(rest[:length], "header"), rest[length:]


def _read_tensor(name: str, entry: object, body: Bytes) -> Tensor:
    if not isinstance(entry, dict):
        raise FormatError(f"expected dtype, shape and data_offsets, got {quote(entry)}")
    code, offsets = entry.get("dtype"), entry.get("data_offsets")
    if not isinstance(code, str) or not code or not code.isprintable():
        raise FormatError(f"bad dtype {quote(code)}")
    shape = checked_shape(entry.get("shape"))
    if not are_sizes(offsets) or len(offsets) != 2 or offsets[0] > offsets[1]:
        raise FormatError(f"bad data_offsets {quote(offsets)}")
    begin, end = offsets

    element = type_named(_NAMES.get(code, "")) or _PACKED.get(code)
    if code == "F4" and shape and shape[-1] % 2 == 0:  # as torch has it: an element is a pair
        element, shape = FP4_PAIR, (*shape[:-1], shape[-1] // 2)
    if element is None:
        element = ElementType(f"safetensors_{code.lower()}", 1, packed=True)
    else:
        check_byte_count(shape, element, end - begin)
    return Tensor(name, element, shape, end - begin, body, begin)
