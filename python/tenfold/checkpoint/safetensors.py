"""The safetensors format: a 64-bit length, a JSON header of that length, then the data.

The safetensors library is not used because its NumPy reader copies, and lacks float8.
"""

from typing import Any

from .element_types import ElementType, type_named
from .errors import FormatError, about_tensor, quote
from .geometry import are_sizes, check_byte_count, check_coverage, checked_shape
from .json_text import parse_json_object
from .limits import check_tensor_count
from .stores import Bytes
from .tensor import Tensor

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
# The bytes and the elements in a block.
_BLOCKS = {"F4": (1, 2), "F6_E2M3": (3, 4), "F6_E3M2": (3, 4)}


def read_safetensors(file: Bytes) -> list[Tensor]:
    header, body = _split(file)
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

    common_name = _NAMES.get(code, "")
    if code == "F4" and shape and shape[-1] % 2 == 0:  # as torch has it: an element is a pair
        common_name, shape = "float4_e2m1fn_x2", (*shape[:-1], shape[-1] // 2)
    element = type_named(common_name) or _own_type(code)
    if common_name or code in _BLOCKS:
        check_byte_count(shape, element, end - begin)
    return Tensor(name, element, shape, end - begin, body, begin)


def _own_type(code: str) -> ElementType:
    size, length = _BLOCKS.get(code, (1, 1))
    return ElementType(f"safetensors_{code.lower()}", size, packed=True, block_length=length)
