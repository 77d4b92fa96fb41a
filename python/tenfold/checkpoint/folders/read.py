"""Read each set of weights in a folder, and give the tensors names that tell the sets apart."""

from collections import Counter
from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tenfold.checkpoint.errors import CheckpointError, FormatError, NoTensorsError, quote, quote_all
from tenfold.checkpoint.formats.names import SOLE_NAME
from tenfold.checkpoint.formats.series import names_in_series
from tenfold.checkpoint.formats.table import FORMATS, ONNX, OPENVINO, SAFETENSORS, unreadable
from tenfold.checkpoint.limits import MAX_FILES, check_limit, check_tensor_count
from tenfold.checkpoint.storage.files import Files
from tenfold.checkpoint.tensors.tensor import Entry, Tensor

from .components import require_components
from .contents import Contents, is_in
from .file_names import ONE_RANK
from .layout import WeightSet, choose, several
from .shards import Part, read_parts


class _Read(NamedTuple):
    weights: WeightSet
    parts: list[Part]

    def entries(self) -> Iterator[Entry]:
        return (entry for part in self.parts for entry in part.entries)

    def names(self) -> set[str]:
        return {entry.name for entry in self.entries()}


class FolderReader:
    """`excluded` are paths not to open. `listed` are the names in a manifest, if there is one."""

    def __init__(
        self, root: Path, listing: Set[str], files: Files, excluded: Collection[str]
    ) -> None:
        self._root, self._files, self._excluded = root, files, excluded
        left_out = {name for name in excluded if any(is_in(path, name) for path in listing)}
        self._listing = {p for p in listing if not any(is_in(p, name) for name in left_out)}
        self._contents = Contents(root, self._listing, files)
        self._layout = choose(self._contents)
        self._layout.passed_over |= dict.fromkeys(left_out, "excluded")
        self._used: set[Path] = set()

    @property
    def passed_over(self) -> dict[str, str]:
        """After `read`, since an index or a model may turn out to need one of these files."""
        reasons = sorted(self._layout.passed_over.items())
        return {path: reason for path, reason in reasons if self._root / path not in self._used}

    def read(self, listed: Collection[str]) -> list[Part]:
        reads = self._read_chosen()
        prefixes = self._prefixes(reads)
        # If the model's file is empty, no other file may take over its names in the manifest.
        if listed and all(any(read.entries()) for read in reads):
            self._follow_manifest(reads, prefixes, listed)
        if not reads:
            others = f", only {quote_all(self.passed_over)}" if self.passed_over else ""
            raise FormatError(f"has no file of tensors that are a model's weights{others}")
        return [
            _prefixed(part, prefixes[read.weights.paths[0]])
            for read in reads
            for part in read.parts
        ]

    def require_components(self) -> None:
        if self._files.fetch is None:  # a commit on the hub arrives whole
            require_components(self._contents, self._layout, self._excluded)

    def _read_chosen(self) -> list[_Read]:
        sets, reads, count = self._layout.sets, [], 0
        check_limit(sum(len(each.paths) for each in sets), MAX_FILES, "files of weights")
        # These come first because they name other files, which are then not sets of their own.
        for weights in sorted(
            sets, key=lambda s: not s.name.is_index and s.name.format is not ONNX
        ):
            try:
                parts, used = self._read_set(weights)
            except CheckpointError as error:
                if len(sets) == 1 or weights.name.library_order is not None:
                    raise
                if isinstance(error.__cause__, NoTensorsError):
                    continue
                source, cause = error.args
                advice = f"--exclude {quote(weights.paths[0])} leaves it out"
                raise CheckpointError(source, f"{cause} ({advice})") from None
            self._used.update(used)
            check_tensor_count(count := count + sum(len(part.entries) for part in parts))
            if parts:
                reads.append(_Read(weights, parts))
        # A file of settings is not a set of weights, but an empty model is still the model.
        return [read for read in reads if any(read.entries())] or reads[:1]

    def _read_set(self, weights: WeightSet) -> tuple[list[Part], list[Path]]:
        """And the files that it took."""
        paths = [path for name in weights.paths if (path := self._root / name) not in self._used]
        if not paths:
            return [], []
        if weights.name.format is OPENVINO:  # its bytes have no header, and could pass for any
            raise CheckpointError(paths[0], str(unreadable(OPENVINO)))
        # Without an index, only the numbers in the names show that a shard is absent.
        if weights.name.is_shard and len(paths) == len(weights.paths):
            for shard in names_in_series(min(weights.paths)):
                if shard not in self._listing:
                    raise CheckpointError(self._root, f"missing shard {quote(shard)}")
        before = len(self._files.opened)
        return list(read_parts(paths, self._files)), self._files.opened[before:]

    def _prefixes(self, reads: list[_Read]) -> dict[str, str]:
        """What the names in each set start with, by the set's first file."""
        prefixes = {read.weights.paths[0]: f"{read.weights.paths[0]}/" for read in reads}
        by_folder: dict[str, list[_Read]] = {}
        for read in reads:
            by_folder.setdefault(read.weights.folder, []).append(read)
        for folder, siblings in by_folder.items():
            if known := [read for read in siblings if read.weights.name.library_order is not None]:
                main = [min(known, key=lambda read: read.weights.name.library_order or 0)]
            elif folder or "model_index.json" in self._listing:  # a pipeline's model is its folders
                main = [read for read in siblings if read.weights.name.family == "model"][:1]
            else:
                main = _unnamed_model(siblings)
            prefixes |= {read.weights.paths[0]: folder for read in main}
        return prefixes

    def _follow_manifest(
        self, reads: list[_Read], prefixes: dict[str, str], listed: Collection[str]
    ) -> None:
        """A stored manifest may list a file at the top under bare names, or one that is now spare.

        Such a file is read under those names. It cannot be a stale copy of the model, since then
        it would share names with it.
        """
        found = {prefixes[r.weights.paths[0]] + e.name for r in reads for e in r.entries()}
        missing = {name for name in listed if name not in found}

        def adopts(read: _Read) -> bool:
            names = read.names()
            if names.isdisjoint(missing) or not names.isdisjoint(found):
                return False
            prefixes[read.weights.paths[0]] = ""
            found.update(names)
            missing.difference_update(names)
            return True

        for read in reads:
            if missing and not read.weights.folder:
                adopts(read)
        for weights in sorted(self._layout.spare_sets, key=lambda each: not each.name.is_index):
            if missing and not weights.folder and weights.name.format.reader:
                with suppress(CheckpointError):  # the manifest's names then stay missing
                    parts, used = self._read_set(weights)
                    if adopts(read := _Read(weights, parts)):
                        reads.append(read)
                        self._used.update(used)


def _unnamed_model(reads: list[_Read]) -> list[_Read]:
    """The sets that make up the model, where no file has a library's name for it."""
    best = min((read.weights.name.format for read in reads), key=FORMATS.index)
    reads = [read for read in reads if read.weights.name.format is best]
    if len(reads) == 1:
        return reads
    uses = Counter(entry.name for read in reads for entry in read.entries())
    if best is SAFETENSORS and max(uses.values()) == 1:  # shards, as servers load such a folder
        return reads
    outlines = {r.weights.paths[0]: _outline(r) for r in reads if not _is_one_share(r)}
    seen = Counter(tensor for outline in outlines.values() for tensor in outline)
    copied = {
        t for outline in outlines.values() if all(seen[t] > 1 for t in outline) for t in outline
    }
    if copied:
        raise several(path for path, outline in outlines.items() if not copied.isdisjoint(outline))
    return []


def _outline(read: _Read) -> set[tuple[str, object]]:
    return {(e.name, e.shape if isinstance(e, Tensor) else None) for e in read.entries()}


def _is_one_share(read: _Read) -> bool:
    return bool(ONE_RANK.fullmatch(read.weights.name.stem)) or read.names() == {SOLE_NAME}


def _prefixed(part: Part, prefix: str) -> Part:
    if not prefix:
        return part
    return part._replace(entries=[replace(e, name=prefix + e.name) for e in part.entries])
