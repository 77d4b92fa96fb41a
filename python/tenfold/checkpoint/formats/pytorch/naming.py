"""Find every tensor in an unpickled tree, and name it by the keys that lead to it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from tenfold.checkpoint.errors import FormatError
from tenfold.checkpoint.formats.names import SOLE_NAME, UniqueNames
from tenfold.checkpoint.limits import MAX_HEADER_BYTES, check_limit, check_tensor_count

from .structure import Keys, Structural, is_tensor, parts_of

_Found = list[tuple[Keys, Any]]

_SCALARS = (str, int, float, bool, bytes, type(None))
# Deep containers could give longer names than memory holds. A name counts at each of its levels.
_MAX_KEYS = 2**25
_TOO_DEEP = "its pickle is nested too deeply"


class Named(NamedTuple):
    name: str
    record: Any
    is_structure: bool


def find_tensors(root: Any, loose: list[Any], names: UniqueNames) -> Iterator[Named]:
    """One that is reached in two ways has two names. Those only in `loose` are numbered."""
    search = _Search()
    try:
        found = search.visit(root)
        unattached = search.visit_new(loose, {id(record) for _, record in found})
    except RecursionError:
        raise FormatError(f"{_TOO_DEEP} for Python's limit on recursion") from None
    found += [(("unattached", i, *keys), record) for i, (keys, record) in enumerate(unattached)]
    length = sum(len(key) for keys, _ in found for key in keys if isinstance(key, str))
    check_limit(length, MAX_HEADER_BYTES, "characters in its tensors' names")
    uses = Counter(_dotted(keys) for keys, _ in found)
    for keys, record in found:
        # {"a.b": x, "a": {"b": y}} would give one name twice.
        if uses[name := _dotted(keys)] > 1:
            name = "".join(f"[{key!r}]" for key in keys)
        yield Named(names.claim(name), record, Structural in map(type, keys))


def _dotted(keys: Keys) -> str:
    if len(keys) == 1:
        return str(keys[0])  # the key itself, which saves a copy
    return ".".join(map(str, keys)) if keys else SOLE_NAME


class _Search:
    def __init__(self) -> None:
        # Holding a node keeps its id from being reused.
        self._seen: dict[int, tuple[Any, _Found]] = {}
        self._keys_left = _MAX_KEYS

    def visit_new(self, nodes: list[Any], known: set[int]) -> _Found:
        """The tensors in `nodes` that are not `known` by id, each once, under their last key."""
        found: _Found = []
        waiting: _Found = [((), node) for node in reversed(nodes)]
        while waiting:
            keys, node = waiting.pop()
            if type(node) in _SCALARS or id(node) in known or id(node) in self._seen:
                continue
            self._seen[id(node)] = node, []
            if is_tensor(node):
                found.append((keys, node))
                check_tensor_count(len(found))
            else:
                waiting += reversed([(inner[-1:] or keys, part) for inner, part in parts_of(node)])
        return found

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
                raise FormatError(f"{_TOO_DEEP}: its names have over {_MAX_KEYS} keys, the limit")
            found += [(keys + inner, record) for inner, record in within]
        self._seen[id(node)] = node, found
        return found
