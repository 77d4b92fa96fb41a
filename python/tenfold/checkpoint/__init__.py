"""Read the tensors of a checkpoint, memory-mapped."""

from tenfold.checkpoint.tensors.tensor import Tensor

from .errors import CheckpointError
from .sources import load

__all__ = ["CheckpointError", "Tensor", "load"]
