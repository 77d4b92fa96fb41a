"""Find every tensor in an unpickled tree, and name it by the keys that lead to it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..errors import FormatError
from ..tensor import SOLE_NAME
from .structure import Keys, is_tensor, parts_of

_Found = list[tuple[Keys, Any]]

_SCALARS = (str, int, float, bool, bytes, type(None))
# Containers that hold one another many times over could give more names than memory holds.
_MAX_REPEATS = 500_000


def find_tensors(root: Any) -> Iterator[tuple[str, Any]]:
    """Each tensor's name and record. One that is reached in two ways has two names."""
    try:
        found = _Search().visit(root)
    except RecursionError:
        raise FormatError("its pickle is nested too deeply") from None
    uses = Counter(_dotted(keys) for keys, _ in found)
    for keys, record in found:
        # {"a.b": x, "a": {"b": y}} would give one name twice.
        name = _dotted(keys)
        yield name if uses[name] == 1 else "".join(f"[{key!r}]" for key in keys), record


def _dotted(keys: Keys) -> str:
    if len(keys) == 1:
        return str(keys[0])  # the key itself, which saves a copy
    return ".".join(map(str, keys)) if keys else SOLE_NAME


class _Search:
    def __init__(self) -> None:
        # Holding a node keeps its id from being reused.
        self._seen: dict[int, tuple[Any, _Found]] = {}
        self._budget = _MAX_REPEATS

    def visit(self, node: Any) -> _Found:
        if is_tensor(node):
            return [((), node)]
        if id(node) in self._seen:
            found = self._seen[id(node)][1]
            self._budget -= len(found)
            if self._budget < 0:
                raise FormatError("its pickle refers to the same tensors too many times")
            return found
        self._seen[id(node)] = node, []  # what a cycle back to this node finds
        found = []
        for keys, part in parts_of(node):
            if type(part) not in _SCALARS:
                found += [(keys + inner, record) for inner, record in self.visit(part)]
        self._seen[id(node)] = node, found
        return found
