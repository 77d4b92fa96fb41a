"""The element type of any NumPy dtype, records and long doubles too."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tenfold.checkpoint.storage.stores import Bytes

from .conversions import is_long_double, wide_type
from .element_types import COMPUTABLE_TYPES, ElementType, Kind, Values

_DType = np.dtype[Any]
_NOT_NUMBERS = "SUMm"  # text, dates and durations
_PADDING = 6 if np.finfo(np.longdouble).nmant == 63 else 0  # x86's long double has 80 bits


@lru_cache(maxsize=256)
def type_of(dtype: _DType) -> ElementType:
    name, size, little = dtype.name, dtype.itemsize, dtype.newbyteorder("<")
    if name in COMPUTABLE_TYPES:
        return COMPUTABLE_TYPES[name]
    if dtype.kind in "fc":
        kind: Kind = "float" if dtype.kind == "f" else "complex"
        return ElementType(name, size, kind, lambda data: data.view(little), padding=_PADDING)
    if dtype.kind in _NOT_NUMBERS:
        return ElementType(name, size, bound=0)
    return _record_type(little)


def _record_type(dtype: _DType) -> ElementType:
    # NumPy calls the same records "record" or "void", by the class of their array.
    name, size = np.dtype(f"V{dtype.itemsize}").name, dtype.itemsize
    leaves = list(_leaves(dtype, ()))
    fields = _describe(dtype)
    if any(leaf.kind == "V" and leaf.itemsize for _, leaf, _ in leaves):  # bytes of unknown meaning
        return ElementType(name, size, fields=fields)
    numeric = [leaf for leaf in leaves if leaf[1].kind in "biufc" and leaf[2]]
    if not numeric:
        return ElementType(name, size, bound=0, fields=fields)
    common = np.result_type(*{wide_type(leaf) for _, leaf, _ in numeric})
    decode = partial(_numbers_of, dtype, [path for path, _, _ in numeric], common)
    numbers = sum(count for _, _, count in numeric)
    return ElementType(name, size, "other", decode, numbers=numbers, fields=fields)


def _leaves(
    dtype: _DType, path: tuple[str, ...], count: int = 1
) -> Iterator[tuple[tuple[str, ...], _DType, int]]:
    """Each innermost field: the names that lead to it, its type, and its count in a record."""
    count *= math.prod(dtype.shape)
    if dtype.base.names is None:
        yield path, dtype.base, count
    for name in dtype.base.names or ():
        yield from _leaves(dtype.base[name], (*path, name), count)


def _describe(dtype: _DType) -> str:
    """Manifests store this, so it does not rest on how a version of NumPy prints a dtype."""
    shape = f"[{','.join(map(str, dtype.shape))}]" if dtype.shape else ""
    if (fields := dtype.base.fields) is None:
        return dtype.base.str[1:] + shape
    names = dtype.base.names or ()
    inner = (f"{name!a}@{fields[name][1]}:{_describe(fields[name][0])}" for name in names)
    return f"({','.join(inner)}){shape}"


def _numbers_of(dtype: _DType, paths: list[tuple[str, ...]], common: _DType, data: Bytes) -> Values:
    records, columns = data.view(dtype), []
    for path in paths:
        column = records
        for name in path:
            column = column[name]
        if column.dtype.kind in "iu" and column.itemsize == 8 and not is_long_double(common):
            column = _rounded_inwards(column)
        columns.append(column.reshape(len(records), math.prod(column.shape[1:])))
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return np.concatenate(columns, axis=1, dtype=common).reshape(-1)


def _rounded_inwards(integers: Values) -> Values:
    """To float64, towards 0. Rounding outwards could take one past the end of a type it fits."""
    high, low = (integers >> 32 << 32).astype(float), (integers & 0xFFFFFFFF).astype(float)
    nearest = high + low
    is_outside = (low - (nearest - high)) * nearest < 0
    rounded: Values = np.where(is_outside, np.nextafter(nearest, 0), nearest)
    return rounded
