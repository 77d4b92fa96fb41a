"""The public signatures of the ops."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeVar

import torch
from torch import Tensor

from tenfold._hashes import hash_function
from tenfold._stats import Stats
from tenfold.torch._library import call
from tenfold.torch._operations import OPERATIONS, Dim, Function

Result = TypeVar("Result", covariant=True)


class Reduction(Protocol[Result]):
    def __call__(
        self, x: Tensor, dim: Dim = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
    ) -> Result: ...


class Spread(Protocol):
    def __call__(
        self,
        x: Tensor,
        dim: Dim = None,
        keepdim: bool = False,
        *,
        dtype: torch.dtype | None = None,
        correction: float = 1,
    ) -> Tensor: ...


def single(name: str) -> Reduction[Tensor]:
    def function(
        x: Tensor, dim: Dim = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
    ) -> Any:
        return call(name, x, dim, keepdim, dtype=dtype)

    return _named(name, function)


def pair(name: str, named_tuple: Callable[[Any], Result]) -> Reduction[Result]:
    def function(
        x: Tensor, dim: Dim = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
    ) -> Result:
        return named_tuple(call(name, x, dim, keepdim, dtype=dtype))

    return _named(name, function)


def spread(name: str) -> Spread:
    def function(
        x: Tensor,
        dim: Dim = None,
        keepdim: bool = False,
        *,
        dtype: torch.dtype | None = None,
        correction: float = 1,
    ) -> Any:
        return call(name, x, dim, keepdim, dtype=dtype, correction=correction)

    return _named(name, function)


def stats(x: Tensor, dim: Dim = None, keepdim: bool = False) -> Stats:
    """Counts, extremes and moments, in one pass. They carry no gradient."""
    return Stats(*call("stats", x, dim, keepdim))


def hash_tensor(
    x: Tensor, dim: Dim = None, keepdim: bool = False, *, mode: Literal["xor", "ordered", 0] = "xor"
) -> Tensor:
    """A uint64 hash, as `tenfold.hash_tensor` defines it."""
    hashed: Tensor = call(hash_function(mode).__name__, x, dim, keepdim)
    return hashed


def _named(name: str, function: Function) -> Function:
    # torch.compile keeps its graphs, and counts them against a limit, by code object.
    function.__code__ = function.__code__.replace(co_name=name, co_qualname=name)
    function.__name__ = function.__qualname__ = name
    function.__module__ = "tenfold.torch"
    function.__doc__ = OPERATIONS[name].summary
    return function
