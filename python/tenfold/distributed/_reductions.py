"""The functions of `tenfold`, with their own signatures, for DTensors."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from tenfold import _core, _hashes, _stats
from tenfold.distributed import _mesh

Function = TypeVar("Function", bound=Callable[..., Any])


def _for_dtensors(function: Function) -> Function:
    name, signature = function.__name__, inspect.signature(function)

    def collective(*positional: Any, **named: Any) -> Any:
        arguments = signature.bind(*positional, **named).arguments
        op = _core.name_of_mode(arguments.pop("mode")) if name == "reduce" else name
        return _mesh.reduce(op, **arguments)

    collective.__name__ = collective.__qualname__ = name
    collective.__doc__ = f"`tenfold.{name}` of a DTensor, as a DTensor. It takes no `out`."
    collective.__signature__ = signature  # type: ignore[attr-defined]
    return cast(Function, collective)


sum = _for_dtensors(_core.sum)
prod = _for_dtensors(_core.prod)
min = _for_dtensors(_core.min)
max = _for_dtensors(_core.max)
absmax = _for_dtensors(_core.absmax)
mean = _for_dtensors(_core.mean)
norm1 = _for_dtensors(_core.norm1)
norm2 = _for_dtensors(_core.norm2)
prod_nonzero = _for_dtensors(_core.prod_nonzero)
any = _for_dtensors(_core.any)
all = _for_dtensors(_core.all)
count_nonzero = _for_dtensors(_core.count_nonzero)
argmin = _for_dtensors(_core.argmin)
argmax = _for_dtensors(_core.argmax)
minmax = _for_dtensors(_core.minmax)
min_with_index = _for_dtensors(_core.min_with_index)
max_with_index = _for_dtensors(_core.max_with_index)
var = _for_dtensors(_core.var)
std = _for_dtensors(_core.std)
logsumexp = _for_dtensors(_core.logsumexp)
reduce = _for_dtensors(_core.reduce)


def stats(x: Any, axis: "_core.Axis" = None, *, keepdims: bool = False) -> _stats.Stats:
    """`tenfold.stats` of a DTensor. Each field is a DTensor."""
    return _stats.Stats(*_mesh.reduce("stats", x, axis=axis, keepdims=keepdims))


def hash_tensor(
    x: Any, axis: "_core.Axis" = None, *, keepdims: bool = False, mode: _hashes.HashMode = "xor"
) -> Any:
    """`tenfold.hash_tensor` of a DTensor, as a DTensor."""
    return _mesh.reduce(_hashes.hash_function(mode).__name__, x, axis=axis, keepdims=keepdims)


def fingerprint(x: Any, *, seed: int = 0) -> str:
    """`tenfold.fingerprint` of the whole of a DTensor, on every rank."""
    return _mesh.fingerprint(x, seed)
