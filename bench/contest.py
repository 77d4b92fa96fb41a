"""What a benchmark case provides. Timing and reporting know nothing else about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Call = Callable[[], Any]


@dataclass(frozen=True)
class Contest:
    """Several ways to compute one result from one input in memory."""

    tenfold: Call
    peers: Mapping[str, Call]
    is_right: Callable[[Any], bool]
    """Judges what `tenfold` returned."""
    traffic: NDArray[np.uint8] | None
    """As many bytes as must come from memory, or None if memory is not the limit."""
    baseline: Call | None = None
    """tenfold's plain form of the call, where the cost of an option is of interest."""
    close: bool = False
    """Whether a few percent matter, so that every contender gets many more rounds."""


class Case(Protocol):
    """A description that holds no data until `prepare`, so one input exists at a time."""

    @property
    def kind(self) -> str:
        """The kind of shape, in words."""

    @property
    def call(self) -> str:
        """The operation and its input."""

    def prepare(self) -> Contest: ...


class WrongResultError(Exception):
    """tenfold's result failed its check, so its time would mean nothing."""
