"""The `tenfold` command."""

from collections.abc import Sequence

from .interrupt import INTERRUPTED, enforce_ctrl_c

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Without `argv`, it owns the process."""
    try:
        if argv is None:
            enforce_ctrl_c()
        from .dispatch import exit_status  # here, so that Ctrl-C during the import is quiet

        return exit_status(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
