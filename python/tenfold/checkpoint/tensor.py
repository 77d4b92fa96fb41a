"""A stored tensor, whatever the format of its file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """A named tensor. Its arrays are read-only views that keep the file mapped."""

    name: str
    dtype: str
    """tenfold's name for the type, or the file's name for one that tenfold lacks."""
    shape: tuple[int, ...]
    data: NDArray[np.uint8]
    """The stored bytes."""
    array: NDArray[Any] | None
    """The values, or None if tenfold cannot compute on their type."""
