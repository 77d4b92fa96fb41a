"""The functions of `tenfold`, with their own signatures, for DTensors."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from torch.distributed.tensor import DTensor

from tenfold import _core, _hashes, _stats
from tenfold.distributed import _mesh

Function = TypeVar("Function", bound=Callable[..., Any])


def for_dtensors(function: Function, docstring: str) -> Function:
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
    collective.__doc__ = inspect.cleandoc(docstring)
    collective.__module__ = __package__
    collective.__signature__ = signature  # type: ignore[attr-defined]
    return cast(Function, collective)


stats = for_dtensors(
    _stats.stats,
    """`tenfold.stats` of a DTensor. The fields are DTensors.

    >>> x = distribute_tensor(torch.tensor([3.0, torch.nan]), mesh, [Shard(0)])
    >>> tenfold.distributed.stats(x).nan_count.item()
    1
    """,
)
hash_tensor = for_dtensors(
    _hashes.hash_tensor,
    """`tenfold.hash_tensor` of a DTensor, as a DTensor.

    >>> x = distribute_tensor(torch.tensor([1, 2, 4]), mesh, [Shard(0)])
    >>> tenfold.distributed.hash_tensor(x).item()
    7
    """,
)


def fingerprint(x: DTensor, *, seed: int = 0) -> str:
    """`tenfold.fingerprint` of the whole of a DTensor, on every rank.

    >>> x = distribute_tensor(torch.tensor([1.0, 2.0]), mesh, [Shard(0)])
    >>> tenfold.distributed.fingerprint(x)
    'tf1:88ee1bf66fd2334b'
    """
    return _mesh.fingerprint(x, seed)
