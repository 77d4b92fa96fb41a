"""The storages that a pickle refers to, whose bytes are elsewhere in the file."""

from dataclasses import dataclass
from typing import Any

from tenfold.checkpoint.errors import FormatError, quote
from tenfold.checkpoint.tensors.element_types import ElementType, type_named
from tenfold.checkpoint.tensors.geometry import are_sizes

from .records import Global

# Each other class has its type's name, with capitals: Float8_e4m3fnStorage.
_ELEMENT_NAMES = {
    "Untyped": "uint8",
    "Byte": "uint8",
    "Char": "int8",
    "Short": "int16",
    "Int": "int32",
    "Long": "int64",
    "Half": "float16",
    "Float": "float32",
    "Double": "float64",
    "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
    "ComplexHalf": "complex32",
}


@dataclass(frozen=True, slots=True, eq=False)
class Storage:
    key: str
    element: ElementType
    nbytes: int
    window: tuple[int, int] | None = None
    """The first element and the length, where an old file has a view of a storage."""


def resolve(pid: Any) -> Storage | Global:
    """What a persistent id stands for."""
    match pid:
        case ("storage", Global(kind), str(key), _, count, *rest) if are_sizes([count]):
            element = _element_type(kind)
            match rest:
                case [] | [None]:
                    return Storage(key, element, count * element.size)
                case [(_, start, length)] if are_sizes([start, length]):
                    return Storage(key, element, count * element.size, (start, length))
        case ("module", Global() as module_class, *_):  # the rest is its source code
            return module_class
    raise FormatError(f"its pickle has a bad reference to a storage: {quote(pid)}")


def _element_type(storage_class: str) -> ElementType:
    name = storage_class.rpartition(".")[2].removesuffix("Storage")
    if (element := type_named(_ELEMENT_NAMES.get(name, name.lower()))) is None:
        raise FormatError(f"unknown storage type {quote(storage_class)}")
    return element
