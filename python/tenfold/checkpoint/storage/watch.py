"""Notice a file that changes while it is read, which would give the results of neither version."""

import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import tenfold
from tenfold import _core
from tenfold.checkpoint.errors import CheckpointError

from .stores import Bytes

_SECOND = 10**9
_CLOCK_TICK = _SECOND // 90  # a file's times move in steps of up to 10 ms
_COARSE_TICK = 2 * _SECOND  # or in whole seconds, on some file systems
_WRITE_BACK = 60 * _SECOND  # after this long, Linux stamps the file again at the next write
_CHANGED = "it changed while it was being read"


class Watch:
    def __init__(self) -> None:
        self._stamps: list[tuple[Path, tuple[int, ...]]] = []
        self._contents: list[tuple[Path, Bytes, str]] = []

    def add(self, path: Path, descriptor: int, status: os.stat_result, data: Bytes) -> None:
        """Call this before any of `data` is read."""
        self._stamps.append((path, _stamp(status)))
        age = time.time_ns() - status.st_ctime_ns
        # A write in the same tick as the last one would leave the times as they are.
        tick = _CLOCK_TICK if status.st_ctime_ns % _SECOND else _COARSE_TICK
        if 0 <= age < tick:
            time.sleep((tick - age) / _SECOND)
        # So would a long write that has already begun, or one through a mapping.
        if age < _WRITE_BACK and _may_have_a_writer(descriptor):
            self._contents.append((path, data, tenfold.fingerprint(data)))

    def changed_file(self) -> Path | None:
        for path, stamp in self._stamps:
            try:
                if _stamp(os.stat(path)) != stamp:
                    return path
            except OSError:
                return path
        for path, data, fingerprint in self._contents:
            if tenfold.fingerprint(data) != fingerprint:
                return path
        return None


@contextlib.contextmanager
def watching(source: str) -> Iterator[Watch]:
    """If a file changed, raises `CheckpointError` at the end, in place of any other error."""
    watch, failure = Watch(), None
    faults = _core.begin_guard()
    try:
        try:
            yield watch
        except Exception as error:
            failure = error
        changed = watch.changed_file()
    finally:
        has_faulted = _core.end_guard() != faults
    if changed is not None:
        raise CheckpointError(changed, _CHANGED)
    if has_faulted:
        raise CheckpointError(source, f"{_CHANGED}, or the disk failed")
    if failure is not None:
        raise failure


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _may_have_a_writer(descriptor: int) -> bool:
    """Linux grants a file's owner a read lease only if no process has it open for writing."""
    if not hasattr(fcntl, "F_SETLEASE"):
        return True
    try:
        # A writer that arrives during the lease sends a signal. This one does nothing by default.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError:
        return True
    return False
