"""End the process on Ctrl-C, even in the middle of one long call on a huge tensor."""

import contextlib
import os
import signal
import threading
import time

INTERRUPTED = 128 + signal.SIGINT  # as a shell reports a program that the signal ends

_GRACE_SECONDS = 0.25  # for KeyboardInterrupt to unwind, which also tidies a download
_STDERR = 2
_REMOVE_PROGRESS_BAR = b"\r\x1b[2K\x1b[?25h"  # clears the line, and shows the cursor again


def enforce_ctrl_c() -> None:
    """Python runs a handler only between bytecodes, but writes to the wake-up pipe at once."""
    # With no thread or descriptor to spare, Ctrl-C still works once the call returns.
    with contextlib.suppress(OSError, RuntimeError, ValueError):
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        threading.Thread(target=_watch, args=(reader,), daemon=True).start()


def _watch(reader: int) -> None:
    while os.read(reader, 1)[0] != signal.SIGINT:
        pass
    time.sleep(_GRACE_SECONDS)
    if os.isatty(_STDERR):
        os.write(_STDERR, _REMOVE_PROGRESS_BAR)
    os._exit(INTERRUPTED)
