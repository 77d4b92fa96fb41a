"""What can be learnt of a folder without reading its weights."""

import os
from collections import deque
from collections.abc import Set
from functools import cached_property
from pathlib import Path

from tenfold.checkpoint.errors import CheckpointError, blame
from tenfold.checkpoint.formats.table import Format, certain_format, split_suffix
from tenfold.checkpoint.limits import MAX_HEADER_BYTES
from tenfold.checkpoint.storage.files import Files
from tenfold.checkpoint.storage.json_text import parse_json

_NEVER_WEIGHTS = ("__MACOSX", "lost+found", "node_modules", "site-packages")


def list_folder(root: Path) -> set[str]:
    """A path from `root` for each file in or below it, but for hidden folders."""
    listing: set[str] = set()
    # Links wait until the end, so that a folder that has two names gets its own.
    folders, links = deque([""]), deque[str]()
    seen = set(root.resolve().parents)
    while folders or links:
        folder = (folders or links).popleft()
        if (real := (root / folder).resolve()) in seen:
            continue
        seen.add(real)
        with blame(root / folder), os.scandir(root / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if not os.path.isdir(entry):
                    listing.add(folder + entry.name)
                elif not entry.name.startswith(".") and entry.name not in _NEVER_WEIGHTS:
                    (links if entry.is_symlink() else folders).append(f"{folder}{entry.name}/")
    return listing


def is_in(path: str, name: str) -> bool:
    return path == name or path.startswith(f"{name.removesuffix('/')}/")


class Contents:
    """`listing` has the path of each file in or below `root`."""

    def __init__(self, root: Path, listing: Set[str], files: Files) -> None:
        self.root, self.listing, self._files = root, listing, files

    def read_json(self, path: str, mark: str) -> object:
        """A damaged file is an error only if it contains `mark`, and so is meant for us."""
        file = self._files.open(self.root / path)
        try:
            with blame(file.path):
                return parse_json(file.data, "configuration")
        except CheckpointError:
            if mark.encode() in file.data[:MAX_HEADER_BYTES].tobytes():
                raise
            return None

    def setting(self, path: str, key: str) -> object:
        settings = self.read_json(path, key)
        return settings.get(key) if isinstance(settings, dict) else None

    def format_of(self, path: str) -> Format | None:
        """If the file's first bytes are at hand, and show that it holds tensors."""
        file = self.root / path
        if self._files.fetch is not None or not file.is_file():
            return None
        with blame(file), open(file, "rb") as opened:
            form = certain_format(opened.read(512))
        # In the Hugging Face cache, files without names are reached through links that have them.
        return None if form is None or file.resolve() in self._linked else form

    @cached_property
    def _linked(self) -> set[Path]:
        paths = (self.root / path for path in self.listing if split_suffix(path))
        return {path.resolve() for path in paths if path.is_symlink()}
