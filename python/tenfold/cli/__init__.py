"""The `tenfold` command."""

import gc
from collections.abc import Sequence

from .interrupt import INTERRUPTED, enforce_ctrl_c

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Without `argv`, it owns the process."""
    try:
        if argv is None:
            enforce_ctrl_c()
            gc.set_threshold(100_000)  # nearly all that a command makes lives until it ends
        from .dispatch import exit_status  # here, so that Ctrl-C during the import is quiet

        return exit_status(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
