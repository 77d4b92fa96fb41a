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
        op = _core.name_of_mode(arguments.pop("mode")) if name == "reduce" else name
        return _mesh.reduce(op, **arguments)

    collective.__name__ = collective.__qualname__ = name
    collective.__doc__ = f"`tenfold.{name}` of a DTensor, as a DTensor. It takes no `out`."
    collective.__signature__ = signature  # type: ignore[attr-defined]
    return cast(Function, collective)


def stats(
    x: Any, axis: "_core.Axis" = None, *, keepdims: bool = False, where: Any = None
) -> _stats.Stats:
    """`tenfold.stats` of a DTensor. Each field is a DTensor."""
    return _stats.Stats(*_mesh.reduce("stats", x, where, axis=axis, keepdims=keepdims))


def hash_tensor(
    x: Any, axis: "_core.Axis" = None, *, keepdims: bool = False, mode: _hashes.HashMode = "xor"
) -> Any:
    """`tenfold.hash_tensor` of a DTensor, as a DTensor."""
    return _mesh.reduce(_hashes.hash_name(mode), x, axis=axis, keepdims=keepdims)


def fingerprint(x: Any, *, seed: int = 0) -> str:
    """`tenfold.fingerprint` of the whole of a DTensor, on every rank."""
    return _mesh.fingerprint(x, seed)
