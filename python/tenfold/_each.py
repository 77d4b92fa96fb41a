"""A result for each array of a collection."""

from collections.abc import Callable
from typing import Any

from tenfold import _core
from tenfold._explain import FUNCTIONS, name_of
from tenfold._fingerprint import fingerprint, fingerprints_of
from tenfold._hashes import hash_name
from tenfold._members import is_mapping, members_of
from tenfold._stats import Stats
from tenfold._types import Arrays


def each(op: Callable[..., Any] | str, tensors: Arrays, **options: Any) -> Any:
    """`op(tensor, **options)` of each, with the same bits, in one call that threads share.

    `op` is one of tenfold's reductions, `reduce`, `stats`, `hash_tensor` or `fingerprint`, or its
    name. `tensors` is a list, tuple or mapping of arrays. The result is a list, or a dict.

    >>> norms = tenfold.each("norm2", {"w": np.float32([3, 4]), "b": np.float16([2])})
    >>> print(norms["w"], norms["b"])
    5.0 2.0
    """
    name = name_of(op, FUNCTIONS | {"fingerprint": fingerprint})
    members = members_of(tensors, "tensors")
    if name == "fingerprint":
        results = fingerprints_of(members, **options)
    else:
        plain = dict(options)
        function = hash_name(plain.pop("mode", "xor")) if name == "hash_tensor" else name

        def together(some: Any) -> list[Any]:
            found = _core.each(function, {**plain, "x": some})
            return [Stats(*fields) for fields in found] if name == "stats" else found

        results = members.map(together, lambda x: FUNCTIONS[name](x, **options))
    return dict(zip(members.keys, results, strict=True)) if is_mapping(tensors) else results
