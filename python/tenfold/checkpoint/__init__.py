"""Read the tensors of a checkpoint, memory-mapped."""

from .errors import CheckpointError
from .sources import load
from .tensor import Tensor

__all__ = ["CheckpointError", "Tensor", "load"]
