"""The fingerprint of a whole array, in memory or in Dask, and of a mapping of arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tenfold import _core, _dtypes
from tenfold._adapters import dask
from tenfold._hashes import Fingerprint, checked_seed
from tenfold._members import Members, is_mapping, members_of
from tenfold._types import ArrayLike


def fingerprint(x: ArrayLike | Mapping[str, ArrayLike], *, seed: int = 0) -> str:
    """A string that stands for the dtype, the shape and each element's bits, in any layout.

    It guards against accidents, not attackers. For a Dask array, it comes as a `Delayed`. For a
    mapping of names to arrays, it is what `tenfold hash` gives for a file of them.

    >>> tenfold.fingerprint(np.float32([1, 2]))
    'tf1:88ee1bf66fd2334b'
    """
    if dask.is_array(x):
        from tenfold import _dask

        return _dask.fingerprint(x, seed)  # type: ignore[no-any-return]
    if not hasattr(x, "dtype") and is_mapping(x):
        return _of_mapping(members_of(x, "x"), seed)
    if _dtypes.foreign_width(getattr(x, "dtype", None)) is None:
        return _core.fingerprint(x, checked_seed(seed))
    return _of_foreign_type(x, seed)


def _of_foreign_type(x: Any, seed: int) -> str:
    whole = Fingerprint(x.shape, x.dtype, seed=seed)
    whole.update(x, 0)
    return whole.hexdigest()


def fingerprints_of(members: Members, *, seed: int = 0) -> list[Any]:
    return members.map(
        lambda some: _core.each_fingerprint(some, checked_seed(seed)),
        lambda x: fingerprint(x, seed=seed),
    )


def whole_fingerprint(fingerprints: Mapping[str, str], seed: int = 0) -> str:
    """From each tensor's name and fingerprint. A stored format, defined in docs/formats.md."""
    joined = bytearray()
    for name in sorted(fingerprints):  # UTF-8 keeps the order of code points
        encoded = name.encode("utf-8", "surrogatepass")
        joined += len(encoded).to_bytes(8, "little") + encoded + fingerprints[name].encode("ascii")
    return fingerprint(np.frombuffer(joined, np.uint8), seed=seed)


def _of_mapping(members: Members, seed: int) -> str:
    for key in members.keys:
        if not isinstance(key, str):
            raise TypeError(f"x: expected names that are strings, got {key!r}")
    found = fingerprints_of(members, seed=seed)
    texts = (each if isinstance(each, str) else each.compute() for each in found)
    return whole_fingerprint(dict(zip(members.keys, texts, strict=True)), seed)
