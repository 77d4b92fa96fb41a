"""Where a tensor's bytes are: mapped from the file, or behind a decoder such as inflation."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .errors import FormatError, blame

Bytes = NDArray[np.uint8]

CHUNK_BYTES = 2**18
"""How much a decoder should yield at a time."""
_MAX_DECODED_IN_MEMORY = 2**24


@dataclass(frozen=True, slots=True, eq=False)
class Stream:
    """Bytes that can only be decoded from their start."""

    file: Path
    size: int
    decode: Callable[[], Iterator[bytes]]

    def chunks(self) -> Iterator[Bytes]:
        with blame(self.file):
            seen = 0
            for chunk in self.decode():
                seen += len(chunk)
                if seen > self.size:
                    break
                yield np.frombuffer(chunk, np.uint8)
            if seen != self.size:
                raise FormatError(f"an entry does not have the {self.size} bytes declared for it")


Store = Bytes | Stream


def read_range(store: Store, start: int, stop: int) -> Iterator[Bytes]:
    """The bytes from `start` to `stop`, in parts of any size."""
    if not isinstance(store, Stream):
        yield store[start:stop]
        return
    for chunk in store.chunks():  # to the very end, where the checksum is
        yield chunk[max(start, 0) : max(stop, 0)]
        start, stop = start - chunk.size, stop - chunk.size


def regroup(parts: Iterable[Bytes], size: int) -> Iterator[Bytes]:
    """The same bytes in runs of `size`, the last one shorter. Copies only to join parts."""
    held: list[Bytes] = []
    room = size
    for part in parts:
        while part.size:
            held.append(part[:room])
            part, room = part[room:], room - held[-1].size
            if room == 0:
                yield _join(held)
                held, room = [], size
    if held:
        yield _join(held)


def random_access(store: Store) -> Bytes:
    """All the bytes at once. A long stream is decoded into a temporary file, which is mapped."""
    if not isinstance(store, Stream):
        return store
    if store.size <= _MAX_DECODED_IN_MEMORY:
        return _join([np.empty(0, np.uint8), *store.chunks()])

    import tempfile

    with blame(store.file):
        try:
            with tempfile.TemporaryFile() as file:
                file.writelines(chunk.data for chunk in store.chunks())
                file.flush()
                return map_descriptor(file.fileno())
        except OSError as error:
            raise FormatError(f"cannot unpack a tensor into TMPDIR: {error.strerror}") from None


def map_descriptor(descriptor: int) -> Bytes:
    return np.frombuffer(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ), np.uint8)


def _join(parts: list[Bytes]) -> Bytes:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
