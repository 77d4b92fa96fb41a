"""Where a tensor's bytes are: mapped from the file, or behind a decoder such as inflation."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tenfold import _core
from tenfold.checkpoint.errors import FormatError, blame

Bytes = NDArray[np.uint8]

CHUNK_BYTES = 2**18
"""How much a decoder should yield at a time."""
_MAX_DECODED_IN_MEMORY = 2**24
_MAX_DECODED_AGAIN = 2**24


@dataclass(slots=True, eq=False)
class Stream:
    """Bytes that can only be decoded from their start."""

    file: Path
    size: int
    decode: Callable[[], Iterator[bytes]]
    is_inflated: bool = False
    is_shared: bool = False
    """Whether so many tensors view it that it is decoded once, and kept."""
    has_been_read: bool = False
    _unpacked: Bytes | None = None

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
        self.has_been_read = True

    def unpack(self) -> Bytes:
        """Into a temporary file, which is mapped."""
        if self._unpacked is not None:
            return self._unpacked

        with blame(self.file):
            data = spool(self.chunks())
        if self.is_shared:
            self._unpacked = data
        return data


Store = Bytes | Stream


def note_sharing(stores: Iterable[Store]) -> None:
    """Given each tensor's store. Decoding one again for each of its views takes quadratic time."""
    for stream, views in Counter(store for store in stores if isinstance(store, Stream)).items():
        stream.is_shared = views > 2 and views * stream.size > _MAX_DECODED_AGAIN


def keep_decoded(store: Store) -> None:
    """For bytes that each piece of another tensor looks at."""
    if isinstance(store, Stream) and store.size > CHUNK_BYTES:
        store.is_shared = True


def read_range(store: Store, start: int, stop: int) -> Iterator[Bytes]:
    """The bytes from `start` to `stop`, in parts of any size."""
    if not isinstance(store, Stream) or store.is_shared:
        yield random_access(store)[start:stop]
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
    """All the bytes at once."""
    if not isinstance(store, Stream):
        return store
    if store.size <= _MAX_DECODED_IN_MEMORY and not store.is_shared:
        return _join([np.empty(0, np.uint8), *store.chunks()])
    return store.unpack()


def spool(chunks: Iterable[Bytes]) -> Bytes:
    """Writes them to a temporary file, which is mapped."""
    import tempfile

    try:
        with tempfile.TemporaryFile() as file:
            file.writelines(chunk.data for chunk in chunks)
            file.flush()
            return map_descriptor(file.fileno(), file.tell())
    except OSError as error:
        raise FormatError(f"cannot unpack a tensor into TMPDIR: {error.strerror}") from None


def map_descriptor(descriptor: int, size: int) -> Bytes:
    """Read-only. The descriptor may then be closed."""
    data: Bytes = _core.map_file(descriptor, size) if size else np.empty(0, np.uint8)
    return data


def _join(parts: list[Bytes]) -> Bytes:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
