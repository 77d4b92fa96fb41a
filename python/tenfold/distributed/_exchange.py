"""Collectives in which a failure travels in place of a value, so that no rank is left waiting."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch.distributed as dist
from numpy.exceptions import AxisError

# An exception of another type may not survive pickling.
_KINDS = (AxisError, ValueError, TypeError, MemoryError)


class Failure(NamedTuple):
    rank: int
    kind: type[Exception]
    message: str


class Exchange:
    """One rank's part in a call. After a failure it does no work, but still joins collectives."""

    def __init__(self) -> None:
        self._failure: Failure | None = None
        self._cause: Exception | None = None

    def attempt(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """The work's result, or None if it or anything before it has failed."""
        if self._failure is None:
            try:
                return work(*arguments)
            except Exception as error:
                kind = next((kind for kind in _KINDS if isinstance(error, kind)), RuntimeError)
                self._failure, self._cause = Failure(dist.get_rank(), kind, str(error)), error
        return None

    def gather(self, value: Any, group: Any) -> list[Any]:
        """Each rank's value, in the group's order. They are of no use if any has failed."""
        values: list[Any] = [None] * dist.get_world_size(group)
        dist.all_gather_object(values, self._failure or value, group)
        failures = (value for value in values if isinstance(value, Failure))
        self._failure = self._failure or next(failures, None)
        return values

    def check(self) -> None:
        """Raise if anything has failed. It belongs after a collective that all have joined."""
        if (failure := self._failure) is not None:
            raise failure.kind(f"{failure.message} (on rank {failure.rank})") from self._cause
