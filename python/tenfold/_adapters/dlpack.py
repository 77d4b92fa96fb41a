"""Arrays of any other library that speaks DLPack."""

from typing import Any

from tenfold._adapters.adapted import Adapted, Use
from tenfold._adapters.numpy import refuse_other_masks


def recognises(x: object) -> bool:
    return hasattr(x, "__dlpack__")


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    refuse_other_masks(x, getattr(x, "shape", None), name)
    has_namespace = hasattr(x, "__array_namespace__")
    return Adapted(x, x.__array_namespace__().from_dlpack if has_namespace else None)


def capsule_of(x: Any) -> Any:
    try:
        return x.__dlpack__(max_version=(1, 1))
    except TypeError:  # the protocol's way to tell a library that is older than its version 1
        return x.__dlpack__()
