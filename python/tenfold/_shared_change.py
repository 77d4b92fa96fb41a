"""A change to the whole process, which lasts while any thread has a block that needs it."""

import threading
from collections.abc import Callable
from contextlib import ExitStack


class SharedChange:
    """`make` makes the change, and puts what undoes it on the stack that it is given."""

    def __init__(self, make: Callable[[ExitStack], None]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._blocks = 0
        self._undo = ExitStack()

    def hold(self) -> None:
        with self._lock:
            if not self._blocks:
                self._make(self._undo)
            self._blocks += 1

    def release(self) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                self._undo.close()
