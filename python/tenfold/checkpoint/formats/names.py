"""Names for the tensors that a file leaves unnamed, or names twice."""

from tenfold.checkpoint.limits import MAX_HEADER_BYTES, check_limit

SOLE_NAME = "arr_0"
"""For a tensor saved without a name. `numpy.savez` gives the same one."""


class UniqueNames:
    """For formats in which two tensors can have one name. The second becomes name#2."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}
        self._length = 0

    def claim(self, name: str) -> str:
        # Names are joined from parts, so a small file could repeat a long part many times.
        self._length += len(name)
        check_limit(self._length, MAX_HEADER_BYTES, "or more characters in its tensors' names")
        unique = name
        while unique in self._uses:
            self._uses[name] += 1
            unique = f"{name}#{self._uses[name]}"
        self._uses[unique] = 1
        return unique
