"""Tell a file's format from its first bytes."""

import codecs
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from .errors import FormatError


class Format(Enum):
    SAFETENSORS = auto()
    SHARD_INDEX = auto()


# Files that are often mistaken for a safetensors checkpoint, and what to say about each.
_REFUSED = {
    b"version https://git-lfs": "a Git LFS pointer, not the weights (run `git lfs pull`)",
    b"PK\x03\x04": "a zip archive (.pt, .bin or .npz), not a safetensors file",
    b"\x93NUMPY": "a NumPy .npy file, not a safetensors file",
    b"GGUF": "a GGUF file, not a safetensors file",
}


def identify(data: NDArray[np.uint8]) -> Format:
    start = data[:256].tobytes()
    # Safetensors starts with a 64-bit length, whose low bytes can spell any magic number, or "{".
    # Its high bytes are zero, which those of text never are.
    if start[4:9] == b"\0\0\0\0{":
        return Format.SAFETENSORS
    for magic, cause in _REFUSED.items():
        if start.startswith(magic):
            raise FormatError(cause)
    if b"\0" not in start and start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        return Format.SHARD_INDEX
    if start[8:].lstrip().startswith(b"{") or not any(start[4:8]):
        return Format.SAFETENSORS  # probably damaged: its reader can say how
    raise FormatError("not a safetensors file or a shard index")
