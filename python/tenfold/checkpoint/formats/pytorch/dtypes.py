"""A NumPy dtype, from its record in a pickle."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tenfold.checkpoint.errors import FormatError, first_line
from tenfold.checkpoint.limits import check_limit
from tenfold.checkpoint.tensors.corrections import Corrections, from_big_endian, to_little_endian
from tenfold.checkpoint.tensors.element_types import ElementType, type_named
from tenfold.checkpoint.tensors.numpy_types import type_of

from .records import Global, Instance

_CODE = re.compile("[biufcSUVMmO][0-9]{0,10}")
_STRING_DTYPE = "numpy._core._internal._convert_to_stringdtype_kwargs"
_MAX_FIELDS = 2**15
_MAX_DEPTH = 32
_BAD = "its pickle has a NumPy array with a bad dtype"


class StoredType(NamedTuple):
    element: ElementType
    corrections: Corrections


def stored_type(record: Any) -> StoredType | None:
    """None for arrays of text, dates or objects, which are not listed."""
    if not isinstance(record, Instance):
        raise FormatError(_BAD)
    return _stored_type(record)


@lru_cache(maxsize=256)
def _stored_type(record: Instance) -> StoredType | None:
    match record:
        case Instance("numpy.dtype", (Global(name), *_), (_, order, *_)) if element := type_named(
            name.removeprefix("ml_dtypes.")
        ):
            return StoredType(element, from_big_endian(element) if order == ">" else ())
        case Instance(maker) if maker == _STRING_DTYPE:
            return None
    try:
        dtype = _Builder().build(record, 0)
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise FormatError(f"{_BAD}: {first_line(error)}") from None
    if dtype.subdtype:
        raise FormatError(_BAD)
    if dtype.hasobject or dtype.kind in "SUMm":
        return None
    return StoredType(type_of(dtype), to_little_endian(dtype))


class _Builder:
    def __init__(self) -> None:
        self._fields = 0  # one record can be the type of many fields, at each level

    def build(self, record: Any, depth: int) -> np.dtype[Any]:
        self._fields += 1
        check_limit(self._fields, _MAX_FIELDS, "or more fields in a NumPy record")
        check_limit(depth, _MAX_DEPTH, "or more levels in a NumPy record")
        match record:
            case Instance("numpy.dtype", (code, *_), (_, order, array, names, fields, size, *rest)):
                pass
            case _:
                raise FormatError(_BAD)
        if array is not None:
            base, shape = array
            return np.dtype((self.build(base, depth + 1), shape))
        if names is not None:
            formats = [self.build(fields[name][0], depth + 1) for name in names]
            offsets = [fields[name][1] for name in names]
            layout = {"names": names, "formats": formats, "offsets": offsets, "itemsize": size}
            return np.dtype(layout)  # type: ignore[call-overload,no-any-return]
        if isinstance(code, Global):  # a type from another library, whose bytes say nothing
            return np.dtype(("V", size))
        if not _CODE.fullmatch(code) or order not in ("<", ">", "|", "="):
            raise FormatError(_BAD)
        return np.dtype("O" if code[0] == "O" else order + code + _time_unit(rest))


def _time_unit(state: list[Any]) -> str:
    match state:
        case [_, _, (_, (Instance(_, (str(unit), _)), int(count), *_))]:  # bytes, in protocol 2
            return f"[{count}{unit}]" if unit != "generic" else ""
        case [_, _, (_, (bytes(unit), int(count), *_))] if unit != b"generic":
            return f"[{count}{unit.decode()}]"
    return ""
