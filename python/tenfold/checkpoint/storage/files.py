"""The files of one checkpoint, mapped into memory."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tenfold.checkpoint.errors import FormatError, blame, quote
from tenfold.checkpoint.limits import MAX_FILES, check_limit

from .stores import Bytes, map_descriptor
from .watch import Watch


class File(NamedTuple):
    path: Path
    data: Bytes
    files: "Files"

    def beside(self, name: str, what: str) -> "File":
        """Another file that this one names, such as a shard. Messages call it `what`."""
        if not stays_inside(name):
            raise FormatError(f"{what} {quote(name)} is not a file in its folder")
        # Follow links one at a time: in the Hugging Face cache, the shards are beside the link and
        # not beside its target, while for a user's shortcut to an index it is the other way round.
        link = self.path
        while not self.files.has(link.parent / name):
            if not link.is_symlink():
                raise FormatError(f"missing {what} {quote(name)}")
            link = link.parent / link.readlink()
        return self.files.open(link.parent / name)


@dataclass
class Files:
    watch: Watch | None = None
    fetch: Callable[[Path], None] | None = None
    """Brings a file, if they are not all on this machine."""
    opened: list[Path] = field(default_factory=list)
    """In order, once for each request."""
    _mapped: dict[Path, Bytes] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(data.size for data in self._mapped.values())

    def has(self, path: Path) -> bool:
        if path in self._mapped:
            return True
        if self.fetch is not None:
            self.fetch(path)
        return path.exists()

    def open(self, path: Path) -> File:
        if path not in self._mapped:
            with blame(path):
                check_limit(len(self._mapped) + 1, MAX_FILES, "or more files in one checkpoint")
                if self.fetch is not None:
                    self.fetch(path)
                self._mapped[path] = self._map(path)
        self.opened.append(path)
        return File(path, self._mapped[path], self)

    def _map(self, path: Path) -> Bytes:
        mode = os.stat(path).st_mode  # before opening, which would block on a FIFO
        if stat.S_ISDIR(mode):
            raise FormatError("is a directory, expected a file")
        if not stat.S_ISREG(mode):
            raise FormatError("not a regular file (a pipe or device cannot be memory-mapped)")
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            data = map_descriptor(file.fileno(), status.st_size)
            if self.watch is not None:
                self.watch.add(path, file.fileno(), status, data)
        return data


def stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return name.isprintable() and not path.is_absolute() and ".." not in path.parts
