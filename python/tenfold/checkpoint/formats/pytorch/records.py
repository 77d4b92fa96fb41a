"""The inert records that stand for what a pickle asks for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tenfold.checkpoint.storage.stores import Bytes


@dataclass(frozen=True, slots=True)
class Global:
    """A module, function, class or constant, by its dotted name."""

    name: str


@dataclass(slots=True, eq=False, repr=False)
class Instance:
    """What `maker(*args)` would return, and what the pickle then puts in it."""

    maker: str
    args: tuple[Any, ...]
    state: Any = None
    items: dict[Any, Any] | None = None

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.items is None:
            self.items = {}
        self.items[key] = value

    def append(self, value: Any) -> None:
        self[len(self.items or ())] = value

    def extend(self, values: Iterable[Any]) -> None:
        for value in values:
            self.append(value)


@dataclass(frozen=True, slots=True, eq=False)
class Blob:
    """A long string or run of bytes, left in the file: it may be a whole NumPy array."""

    data: Bytes
    is_text: bool
