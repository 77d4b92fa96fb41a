"""The types of stored elements, under names that do not depend on the file's format."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._dtypes import numpy_dtype
from .stores import Bytes

Values = NDArray[Any]

# Sizes are listed because ml_dtypes, which knows some of them, can take a second to import.
_COMPUTABLE = {
    1: ("bool", "int8", "uint8", "float8_e4m3fn", "float8_e5m2"),
    2: ("int16", "uint16", "float16", "bfloat16"),
    4: ("int32", "uint32", "float32"),
    8: ("int64", "uint64", "float64", "complex64"),
    16: ("complex128",),
}
_WIDE_AND_OPAQUE = {"bits16": 2, "qint32": 4, "complex32": 4, "bcomplex32": 4}
_ONE_BYTE_PREFIXES = ("float4_", "float6_", "float8_", "bits", "int", "uint", "qint8", "quint8")


@dataclass(frozen=True, slots=True)
class ElementType:
    name: str
    """Part of every fingerprint, so it never changes."""
    size: int
    """The bytes in an element or, if the type is packed, in a block of elements."""
    decode: Callable[[Bytes], Values] | None = None
    """From little-endian bytes to values that tenfold computes on, if there is a way."""
    packed: bool = False
    block_length: int = 1
    """The elements in a block, where that is known."""


def _reinterpret(name: str, data: Bytes) -> Values:
    return data.view(numpy_dtype(name))


COMPUTABLE_TYPES = {
    name: ElementType(name, size, partial(_reinterpret, name))
    for size, names in _COMPUTABLE.items()
    for name in names
}


@cache
def type_named(name: str) -> ElementType | None:
    """The type that NumPy, ml_dtypes or torch calls `name`, if its size is known."""
    if name in COMPUTABLE_TYPES:
        return COMPUTABLE_TYPES[name]
    if name in _WIDE_AND_OPAQUE:
        return ElementType(name, _WIDE_AND_OPAQUE[name])
    is_one_byte = name.startswith(_ONE_BYTE_PREFIXES) and name.isidentifier()
    return ElementType(name, 1) if is_one_byte else None


@cache
def type_of(dtype: np.dtype[Any]) -> ElementType:
    return COMPUTABLE_TYPES.get(dtype.name) or ElementType(dtype.name, dtype.itemsize)


def widen(values: Values) -> Values:
    """The same numbers, exactly, in a floating-point type that NumPy computes on."""
    is_long = values.dtype.kind in "iu" and values.itemsize == 8
    wide = np.complex128 if values.dtype.kind == "c" else np.longdouble if is_long else np.float64
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return values.astype(wide, copy=False)
