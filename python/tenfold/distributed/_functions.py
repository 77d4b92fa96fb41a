"""The functions of `tenfold`, with their own signatures, for DTensors."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tenfold import _core, _hashes, _stats
from tenfold.distributed import _mesh

Function = TypeVar("Function", bound=Callable[..., Any])


def for_dtensors(function: Function) -> Function:
    name, signature = function.__name__, inspect.signature(function)

    def collective(*positional: Any, **named: Any) -> Any:
        arguments = signature.bind(*positional, **named).arguments
        op = name
        if name == "reduce":
            op = _core.name_of_mode(arguments.pop("mode"))
        elif name == "hash_tensor":
            op = _hashes.hash_name(arguments.pop("mode", "xor"))
        results = _mesh.reduce(op, **arguments)
        return _stats.Stats(*results) if name == "stats" else results

    collective.__name__ = collective.__qualname__ = name
    collective.__doc__ = f"`tenfold.{name}` of a DTensor, as a DTensor. It takes no `out`."
    collective.__signature__ = signature  # type: ignore[attr-defined]
    return cast(Function, collective)


stats = for_dtensors(_stats.stats)
hash_tensor = for_dtensors(_hashes.hash_tensor)


def fingerprint(x: Any, *, seed: int = 0) -> str:
    """`tenfold.fingerprint` of the whole of a DTensor, on every rank."""
    return _mesh.fingerprint(x, seed)
