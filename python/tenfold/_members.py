"""The arrays of a collection, and the names by which an error blames them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tenfold import _adapters, _dtypes
from tenfold._adapters.numpy import RawBits, is_array_type


class Members(NamedTuple):
    argument: str
    keys: Sequence[Any]
    values: Sequence[Any]

    def name(self, member: int) -> str:
        return f"{self.argument}[{self.keys[member]!r}]"

    def array(self, member: int) -> Any:
        value = self.values[member]
        if not is_array_type(type(value)) and not isinstance(value, np.generic):
            raise TypeError(f"{self.name(member)}: expected an array, got {type(value).__name__}")
        return value

    def adapt(self, member: int, use: int) -> _adapters.Adapted:
        return _adapters.adapt(self.array(member), self.name(member), use)

    def items(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.keys, self.values, strict=True)

    def map(
        self,
        together: Callable[["Members"], list[Any]],
        alone: Callable[[Any], Any],
    ) -> list[Any]:
        """A result for each. An array that the extension may not read as it is goes alone."""
        kinds = [(type(x), getattr(x, "dtype", None)) for x in self.values]
        plain = {kind for kind in set(kinds) if _is_plain(*kind)}
        chosen = [i for i, kind in enumerate(kinds) if kind in plain]
        if len(chosen) == len(self.values):
            return together(self)
        keys, values = ([each[i] for i in chosen] for each in (self.keys, self.values))
        found = dict(zip(chosen, together(Members(self.argument, keys, values)), strict=True))
        return [found[i] if i in found else self._call(alone, i) for i in range(len(self.values))]

    def _call(self, function: Callable[[Any], Any], member: int) -> Any:
        x = self.array(member)
        try:
            return function(x)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{self.name(member)}: {str(error).removeprefix('x: ')}") from None


def _is_plain(kind: type, dtype: Any) -> bool:
    """Others may be lazy, have a mask, or be of a dtype that only a fingerprint takes."""
    library = kind.__module__.partition(".")[0]
    is_complete = kind in (np.ndarray, np.memmap) or library in ("torch", "cupy")
    return is_complete and _dtypes.foreign_width(dtype) is None


def is_mapping(x: object) -> bool:
    """A labelled array can be a `Mapping` too."""
    return isinstance(x, Mapping) and not is_array_type(type(x))


def members_of(tensors: Any, argument: str) -> Members:
    if is_mapping(tensors):
        return Members(argument, list(tensors.keys()), list(tensors.values()))
    if isinstance(tensors, list | tuple):
        return Members(argument, range(len(tensors)), tensors)
    raise TypeError(
        f"{argument}: expected a list, tuple or mapping of arrays, got {type(tensors).__name__}"
    )


def members_if_collection(x: Any) -> Members | None:
    """A list that holds no array is one array of scalars."""
    is_listed = isinstance(x, list | tuple) and not isinstance(x, RawBits)
    has_arrays = is_listed and any(map(is_array_type, set(map(type, x))))
    return members_of(x, "x") if has_arrays or is_mapping(x) else None
