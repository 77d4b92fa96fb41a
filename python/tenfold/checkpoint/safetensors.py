"""The safetensors format: a 64-bit length, a JSON header of that length, then the data.

The safetensors library is not used because its NumPy reader copies, and lacks float8.
"""

import math
import sys
from typing import Any, TypeGuard

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .errors import FormatError, quote
from .files import parse_json_object
from .tensor import Tensor

_LENGTH_BYTES = 8
_MAX_RANK = 64
_DTYPES: dict[str, np.dtype[Any]] = {
    "BOOL": np.dtype(np.bool_),
    "I8": np.dtype(np.int8),
    "I16": np.dtype(np.int16),
    "I32": np.dtype(np.int32),
    "I64": np.dtype(np.int64),
    "U8": np.dtype(np.uint8),
    "U16": np.dtype(np.uint16),
    "U32": np.dtype(np.uint32),
    "U64": np.dtype(np.uint64),
    "F8_E4M3": np.dtype(ml_dtypes.float8_e4m3fn),
    "F8_E5M2": np.dtype(ml_dtypes.float8_e5m2),
    "F16": np.dtype(np.float16),
    "BF16": np.dtype(ml_dtypes.bfloat16),
    "F32": np.dtype(np.float32),
    "F64": np.dtype(np.float64),
    "C64": np.dtype(np.complex64),
}
# NumPy works out `dtype.name` anew each time, which shows in a file of many tensors.
_NAMES = {code: dtype.name for code, dtype in _DTYPES.items()}


def read_safetensors(file: NDArray[np.uint8]) -> list[Tensor]:
    """The tensors in a file's bytes, as views of them."""
    header, body = _split(file)
    header.pop("__metadata__", None)
    tensors = []
    for name, entry in header.items():
        try:
            tensors.append(_read_tensor(name, entry, body))
        except FormatError as error:
            raise FormatError(f"tensor {quote(name)}: {error}") from None
    _check_coverage(header, body.size)
    return tensors


def _split(file: NDArray[np.uint8]) -> tuple[dict[str, Any], NDArray[np.uint8]]:
    if file.size < _LENGTH_BYTES:
        raise FormatError(f"truncated: {file.size} bytes cannot hold a safetensors header")
    length = int.from_bytes(file[:_LENGTH_BYTES].tobytes(), "little")
    rest = file[_LENGTH_BYTES:]
    if length > rest.size:
        raise FormatError(
            f"truncated, or a bad header length: it is {length}, but {rest.size} bytes follow"
        )
    return parse_json_object(rest[:length], "header"), rest[length:]


def _read_tensor(name: str, entry: object, body: NDArray[np.uint8]) -> Tensor:
    if not isinstance(entry, dict):
        raise FormatError(f"expected dtype, shape and data_offsets, got {quote(entry)}")
    code, shape, offsets = entry.get("dtype"), entry.get("shape"), entry.get("data_offsets")
    if not isinstance(code, str) or not code:
        raise FormatError(f"bad dtype {quote(code)}")
    if not _are_sizes(shape):
        raise FormatError(f"bad shape {quote(shape)}")
    if len(shape) > _MAX_RANK:
        raise FormatError(f"rank {len(shape)} is over the limit of {_MAX_RANK}")
    if not _are_sizes(offsets) or len(offsets) != 2 or offsets[0] > offsets[1]:
        raise FormatError(f"bad data_offsets {quote(offsets)}")
    begin, end = offsets
    if end > body.size:
        raise FormatError(f"truncated: it ends at byte {end}, but the data has {body.size} bytes")
    data = body[begin:end]
    array = _view(data, _DTYPES[code], shape) if code in _DTYPES else None
    return Tensor(name, _NAMES.get(code, code), tuple(shape), data, array)


def _are_sizes(value: object) -> TypeGuard[list[int]]:
    # `type`, because isinstance takes true and false for integers.
    return isinstance(value, list) and all(type(n) is int and 0 <= n <= sys.maxsize for n in value)


def _view(data: NDArray[np.uint8], dtype: np.dtype[Any], shape: list[int]) -> NDArray[Any]:
    if math.prod(shape) * dtype.itemsize != data.size:
        raise FormatError(
            f"shape {quote(shape)} of {dtype.name} does not match its {data.size} bytes"
        )
    try:
        return data.view(dtype).reshape(shape)
    except ValueError:  # an empty tensor whose other sizes overflow
        raise FormatError(f"shape {quote(shape)} is too large") from None


def _check_coverage(header: dict[str, Any], size: int) -> None:
    """The format requires that each byte of data belong to exactly one tensor."""
    covered = 0
    for (begin, end), name in sorted((e["data_offsets"], name) for name, e in header.items()):
        if begin != covered:
            fault = "overlap another tensor" if begin < covered else "leave a gap before it"
            raise FormatError(f"tensor {quote(name)}: its data_offsets {fault}")
        covered = end
    if covered != size:
        raise FormatError(f"the last {size - covered} bytes belong to no tensor")
