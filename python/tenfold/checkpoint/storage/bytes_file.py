"""See bytes as a file, without a copy."""

import io
from typing import Any

from .stores import Bytes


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
