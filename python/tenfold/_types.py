"""The types in the signatures of the public functions."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias


class SupportsArray(Protocol):
    def __array__(self, *args: Any, **kwargs: Any) -> Any: ...


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


class SupportsBuffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


ArrayLike: TypeAlias = SupportsArray | SupportsDLPack | SupportsBuffer | Sequence[Any] | complex
"""An array of any library, a buffer, a number, or nested lists of numbers."""

Arrays: TypeAlias = Sequence[ArrayLike] | Mapping[Any, ArrayLike]
"""A collection of arrays, of any shapes and dtypes."""

Array: TypeAlias = Any
"""An array of the input's own library, or a NumPy scalar. A type checker cannot tell which."""

DTypeLike: TypeAlias = object
"""A dtype's name, or the dtype or scalar type of any library."""

Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Shape: TypeAlias = Sequence[SupportsIndex]
NanPolicy: TypeAlias = Literal["propagate", "omit", "raise"]
