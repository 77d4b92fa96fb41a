"""Which tensors a command takes: `--filter` and `--exclude`."""

from argparse import Namespace
from collections.abc import Sized
from fnmatch import fnmatchcase

from ..checkpoint import CheckpointError, Tensor, load


class Selection:
    def __init__(self, arguments: Namespace) -> None:
        self._source: str = arguments.path
        self._filters: list[str] = arguments.filter
        self._exclusions: list[str] = arguments.exclude
        self.is_partial = bool(self._filters or self._exclusions)

    def wants(self, name: str) -> bool:
        if self._filters and not _matches(name, self._filters):
            return False
        return not self._exclusions or not _matches(name, self._exclusions)

    def require_some(self, selected: Sized) -> None:
        """A mistyped pattern must not let a check pass."""
        if self.is_partial and not selected:
            raise CheckpointError(self._source, "no tensor is left by --filter and --exclude")


def load_selected(arguments: Namespace) -> list[Tensor]:
    selection = Selection(arguments)
    tensors = load(arguments.path, selection.wants)
    selection.require_some(tensors)
    return tensors


def _matches(name: str, patterns: list[str]) -> bool:
    return any(pattern in name or fnmatchcase(name, pattern) for pattern in patterns)
