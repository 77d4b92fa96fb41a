"""Which keys of an unpickled dict or set are safe to hash and to print."""

from typing import Any

_MAX_DEPTH = 8
_MAX_PARTS = 1024


def is_modest(key: Any) -> bool:
    """Python hashes a tuple by unchecked recursion, visiting a shared part once for each use."""
    level, parts = [key], 0
    for _ in range(_MAX_DEPTH + 1):
        tuples = [part for part in level if type(part) is tuple]
        parts += sum(map(len, tuples))
        if not tuples or parts > _MAX_PARTS:
            return not tuples
        level = [part for outer in tuples for part in outer]
    return False
