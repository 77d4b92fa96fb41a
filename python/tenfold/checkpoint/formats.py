"""Tell a file's format from its first bytes."""

import json
from enum import Enum, auto

from .errors import FormatError
from .stores import Bytes


class Format(Enum):
    SAFETENSORS = auto()
    SHARD_INDEX = auto()
    NPY = auto()
    ZIP = auto()  # .npz or torch
    PICKLE = auto()  # torch before 1.6
    GGUF = auto()


_MAGIC = {
    b"\x93NUMPY": Format.NPY,
    b"PK\x03\x04": Format.ZIP,
    b"PK\x05\x06": Format.ZIP,  # with no members
    b"GGUF": Format.GGUF,
}
_PICKLE_PROTOCOLS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
# Files that are often mistaken for a checkpoint, and what to say about each.
_REFUSED = {
    "version https://git-lfs": "a Git LFS pointer, not the weights (run `git lfs pull`)",
    "<!doctype html": "a web page, not the weights (the download went wrong)",
    "<html": "a web page, not the weights (the download went wrong)",
}


def identify(data: Bytes) -> Format:
    start = data[:256].tobytes()
    # Safetensors starts with a 64-bit length, whose low bytes can spell any magic number, or "{".
    # Its high bytes are zero, which those of text never are.
    if start[4:9] == b"\0\0\0\0{":
        return Format.SAFETENSORS
    for magic, found in _MAGIC.items():
        if start.startswith(magic):
            return found
    text = start.decode(json.detect_encoding(start), "replace").lstrip().lower()
    for opening, cause in _REFUSED.items():
        if text.startswith(opening):
            raise FormatError(cause)
    if "\0" not in text and text.startswith("{"):
        return Format.SHARD_INDEX
    if start.startswith(_PICKLE_PROTOCOLS):
        return Format.PICKLE
    is_text = "\0" not in text and "\N{REPLACEMENT CHARACTER}" not in text
    if (not is_text and start[8:].lstrip().startswith(b"{")) or not any(start[4:8]):
        return Format.SAFETENSORS  # probably damaged: its reader can say how
    raise FormatError("not a safetensors file, a shard index, or a NumPy, torch or GGUF file")
