"""The types of stored elements, under names that do not depend on the file's format."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tenfold._adapters.numpy import RawBits
from tenfold._dtypes import numpy_dtype
from tenfold.checkpoint.storage.stores import Bytes

Values = NDArray[Any]
Numbers = Values | RawBits
Kind = Literal["integer", "float", "complex", "other"]


@dataclass(frozen=True, slots=True)
class ElementType:
    name: str
    """Part of every fingerprint, so it never changes."""
    size: int
    """The bytes in an element or, if the type is packed, in a block of elements."""
    kind: Kind = "other"
    decode: Callable[[Bytes], Values] | None = None
    """From little-endian bytes to a flat array of numbers, if the file says what they are."""
    packed: bool = False
    block_length: int = 1
    """The elements in a block, where that is known."""
    numbers: int = 1
    """In an element: two in a pair of FP4, and any count in a record."""
    bound: float = math.inf
    """On the magnitudes, for a type that cannot be decoded. Infinite if one could be NaN or Inf."""
    fields: str | None = None
    """A record's names, types and offsets, which the type's name leaves out."""
    padding: int = 0
    """Of each 16 bytes, how many at the end are no part of the number."""

    def is_like(self, other: "ElementType") -> bool:
        return (self.name, self.fields) == (other.name, other.fields)


def _reinterpret(name: str, data: Bytes) -> Values:
    return data.view(numpy_dtype(name))


@cache
def _values_of_codes(name: str) -> Values:
    import ml_dtypes  # it can take a second, so only when values are needed

    codes: Values = np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, name))
    with np.errstate(invalid="ignore"):
        return codes.astype(np.float32)


def _look_up(name: str, data: Bytes) -> Values:
    return _values_of_codes(name).take(data)


def _look_up_pairs(name: str, data: Bytes) -> Values:
    """The first of a pair is in the low half of the byte."""
    values, codes = _values_of_codes(name), np.arange(256)
    return np.stack([values[codes % 16], values[codes // 16]], 1).take(data, 0).reshape(-1)


def _join_parts(part: str, data: Bytes) -> Values:
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return _reinterpret(part, data).astype(np.float32).view(np.complex64)


def _computable(kind: Kind, size: int, *names: str) -> list[ElementType]:
    return [ElementType(name, size, kind, partial(_reinterpret, name)) for name in names]


def _coded(kind: Kind, *names: str) -> list[ElementType]:
    """One byte each, with ml_dtypes' meaning."""
    return [ElementType(name, 1, kind, partial(_look_up, name)) for name in names]


def _unsigned_e5m3(data: Bytes) -> Values:
    """float16 without its sign and its last seven bits, but with no infinity."""
    # ml_dtypes has this type only from version 0.7.
    exponents, fractions = np.divmod(np.arange(256), 8)
    values: Values = np.ldexp(fractions + 8.0 * (exponents > 0), np.maximum(exponents, 1) - 18)
    values[-1] = np.nan
    return values.astype(np.float32).take(data)


COMPUTABLE_TYPES = {
    element.name: element
    for element in (
        *_computable("integer", 1, "bool", "int8", "uint8"),
        *_computable("integer", 2, "int16", "uint16"),
        *_computable("integer", 4, "int32", "uint32"),
        *_computable("integer", 8, "int64", "uint64"),
        *_computable("float", 1, "float8_e4m3fn", "float8_e5m2"),
        *_computable("float", 2, "float16", "bfloat16"),
        *_computable("float", 4, "float32"),
        *_computable("float", 8, "float64"),
        *_computable("complex", 8, "complex64"),
        *_computable("complex", 16, "complex128"),
    )
}
"""tenfold's own, which it reads where they lie."""

FP4_PAIR = ElementType(
    "float4_e2m1fn_x2", 1, "float", partial(_look_up_pairs, "float4_e2m1fn"), numbers=2
)
[E8M0] = _coded("float", "float8_e8m0fnu")
_NAMED_TYPES = COMPUTABLE_TYPES | {
    element.name: element
    for element in (
        *_coded("float", "float8_e3m4", "float8_e4m3"),
        E8M0,
        *_coded("float", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2fnuz"),
        *_coded("float", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"),
        *_coded("integer", "int2", "uint2", "int4", "uint4"),
        ElementType("float8_e5m3fnu", 1, "float", _unsigned_e5m3),
        FP4_PAIR,
        ElementType("complex32", 4, "complex", partial(_join_parts, "float16")),
        ElementType("bcomplex32", 4, "complex", partial(_join_parts, "bfloat16")),
        # torch gives these no arithmetic, and so does not say which bits of the byte they take.
        *(
            ElementType(f"{sign}int{bits}", 1, "integer", bound=255)
            for sign in ("", "u")
            for bits in (1, 3, 5, 6, 7)
        ),
        # These have values only with a scale.
        ElementType("qint8", 1, "integer"),
        ElementType("quint8", 1, "integer"),
        ElementType("qint32", 4, "integer"),
        ElementType("quint4x2", 1, packed=True),
        ElementType("quint2x4", 1, packed=True),
        *(ElementType(name, 1) for name in ("bits1x8", "bits2x4", "bits4x2", "bits8")),
        ElementType("bits16", 2),
    )
}
_NEW_ONE_BYTE_TYPES = ("float4_", "float6_", "float8_")


def type_named(name: str) -> ElementType | None:
    """The type that NumPy, ml_dtypes or torch calls `name`, if its size is known."""
    if name in _NAMED_TYPES:
        return _NAMED_TYPES[name]
    is_one_byte = name.startswith(_NEW_ONE_BYTE_TYPES) and name.isidentifier()
    return ElementType(name, 1, "float") if is_one_byte else None
