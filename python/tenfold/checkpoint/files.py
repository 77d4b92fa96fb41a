"""See a file as bytes, or bytes as a file, without a copy."""

import io
import os
import stat
from pathlib import Path
from typing import Any

from .errors import FormatError
from .stores import Bytes, map_descriptor


def map_file(path: Path) -> Bytes:
    """The bytes of a regular file, mapped read-only."""
    status = os.stat(path)  # before opening, which would block on a FIFO
    if stat.S_ISDIR(status.st_mode):
        raise FormatError("is a directory, expected a file")
    if not stat.S_ISREG(status.st_mode):
        raise FormatError("not a regular file (a pipe or device cannot be memory-mapped)")
    if status.st_size == 0:
        raise FormatError("the file is empty")
    with open(path, "rb") as file:
        return map_descriptor(file.fileno())


def open_bytes(data: Bytes) -> "io.BufferedReader[Any]":
    """`data` as a file, without the copy that BytesIO makes."""
    return io.BufferedReader(_BytesFile(data))


class _BytesFile(io.RawIOBase):
    def __init__(self, data: Bytes) -> None:
        self._data = data.data
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, len(self._data))[whence]
        if position < 0:
            raise OSError("an offset is before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        part = self._data[self._position : self._position + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        return len(part)
