"""Find every tensor in an unpickled tree, and name it by the keys that lead to it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..errors import FormatError
from ..limits import check_tensor_count
from ..tensor import SOLE_NAME
from .structure import Keys, is_tensor, parts_of

_Found = list[tuple[Keys, Any]]

_SCALARS = (str, int, float, bool, bytes, type(None))
# Deep containers could give longer names than memory holds. A name counts at each of its levels.
_MAX_KEYS = 2**25
_TOO_DEEP = "its pickle is nested too deeply"


def find_tensors(root: Any) -> Iterator[tuple[str, Any]]:
    """Each tensor's name and record. One that is reached in two ways has two names."""
    try:
        found = _Search().visit(root)
    except RecursionError:
        raise FormatError(_TOO_DEEP) from None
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
        self._keys_left = _MAX_KEYS

    def visit(self, node: Any) -> _Found:
        if is_tensor(node):
            return [((), node)]
        if id(node) in self._seen:
            return self._seen[id(node)][1]
        self._seen[id(node)] = node, []  # what a cycle back to this node finds
        found: _Found = []
        for keys, part in parts_of(node):
            if type(part) in _SCALARS or not (within := self.visit(part)):
                continue
            check_tensor_count(len(found) + len(within))
            self._keys_left -= sum(len(inner) + 1 for inner, _ in within)
            if self._keys_left < 0:
                raise FormatError(_TOO_DEEP)
            found += [(keys + inner, record) for inner, record in within]
        self._seen[id(node)] = node, found
        return found
