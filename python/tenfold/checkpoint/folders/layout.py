"""Choose the files to read in a folder, and say why the others are passed over.

The choice goes by names where it can, so that a model on a hub needs no download for it.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tenfold.checkpoint.errors import FormatError, quote_all
from tenfold.checkpoint.formats.series import split_number
from tenfold.checkpoint.formats.table import NPY, NPZ, SAFETENSORS, split_suffix

from . import file_names
from .contents import Contents
from .file_names import BACKUP, COPY_FOLDER, NOT_WEIGHTS, SNAPSHOT, TRAINING_STATE, FileName

COPY, _EXPORT = "another copy", "an export"
_TRAINING, _SNAPSHOT = "training state", "a save from training"


class WeightSet(NamedTuple):
    """One file, an index, or a series of shards."""

    paths: list[str]
    name: FileName

    @property
    def folder(self) -> str:
        """With its slash, or empty for the top."""
        return self.paths[0][: self.paths[0].rfind("/") + 1]


@dataclass
class Layout:
    sets: list[WeightSet] = field(default_factory=list)
    spare_sets: list[WeightSet] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    """The reason for each of their files, and for each folder that was not entered."""


def choose(contents: Contents) -> Layout:
    chooser = _Chooser(contents)
    chooser.visit("", is_below_model=False)
    return chooser.layout


def several(paths: Iterable[str]) -> FormatError:
    return FormatError(f"has several checkpoints, so name one of them: {quote_all(paths)}")


class _Chooser:
    def __init__(self, contents: Contents) -> None:
        self.layout = Layout()
        self._listing, self._contents = contents.listing, contents
        self._sets: dict[str, dict[Hashable, WeightSet]] = defaultdict(dict)
        self._subfolders: dict[str, set[str]] = defaultdict(set)
        for path in sorted(set(map(self._leader, self._listing))):
            self._add(path)

    def visit(self, folder: str, *, is_below_model: bool) -> bool:
        """Returns whether a model was found in or below `folder`."""
        sets = self._choose_sets(folder, is_below_model)
        self.layout.sets += sets
        has_model = any(map(_is_model, sets))
        is_below_model |= has_model
        copies, snapshots = [], []
        for name in sorted(self._subfolders[folder]):
            inner = f"{folder}{name}/"
            # A component of the model may have a name that training state has, such as sampler.
            if TRAINING_STATE.fullmatch(name) and not self._is_component(inner):
                self.layout.passed_over[inner] = _TRAINING
            elif SNAPSHOT.fullmatch(name):
                snapshots.append(inner)
            elif COPY_FOLDER.fullmatch(name):
                copies.append(inner)
            else:
                has_model |= self.visit(inner, is_below_model=is_below_model)
        # An export is not a copy of an adapter or a head, nor of a module below its model.
        has_original = has_model
        if sets or self._is_component(folder):
            has_original = any(each.name.is_whole_model for each in sets)
        has_model |= self._visit_one(copies, COPY, is_spare=has_original)
        has_model |= self._visit_one(snapshots, _SNAPSHOT, is_spare=has_model or is_below_model)
        return has_model

    def _is_component(self, folder: str) -> bool:
        configs = (f"{folder}config.json", f"{folder}adapter_config.json")
        return any(config in self._listing for config in configs)

    def _visit_one(self, folders: list[str], reason: str, *, is_spare: bool) -> bool:
        if is_spare:
            self.layout.passed_over |= dict.fromkeys(folders, reason)
        elif len(folders) > 1:
            raise several(folders)
        elif folders:
            return self.visit(folders[0], is_below_model=False)
        return False

    def _leader(self, path: str) -> str:
        """A distributed checkpoint is read through its metadata, so that must be there."""
        if not path.endswith(".distcp"):
            return path
        of_one_rank = f"{path.rpartition('_')[0]}.metadata"
        shared = posixpath.join(posixpath.dirname(path), ".metadata")
        return of_one_rank if of_one_rank in self._listing else shared

    def _add(self, path: str) -> None:
        *folders, base = path.split("/")
        name = file_names.parse(base, has_xml=f"{path.removesuffix('.bin')}.xml" in self._listing)
        if (name := name or self._by_content(path, base)) is None:
            return
        folder = ""
        for each in folders:
            self._subfolders[folder].add(each)
            folder += f"{each}/"
        numbered = split_number(base) if name.is_shard else None
        key = numbered[0] if numbered else base
        self._sets[folder].setdefault(key, WeightSet([], name)).paths.append(path)

    def _by_content(self, path: str, base: str) -> FileName | None:
        if NOT_WEIGHTS.fullmatch(base) or not (form := self._contents.format_of(path)):
            return None
        backup = BACKUP.fullmatch(path)
        if backup and backup[1] in self._listing and split_suffix(backup[1]):
            self.layout.passed_over[path] = COPY
            return None
        return FileName(base, form)

    def _choose_sets(self, folder: str, is_below_model: bool) -> list[WeightSet]:
        sets = self._with_configured(folder, list(self._sets[folder].values()))
        sets = self._drop(sets, _TRAINING, lambda name: TRAINING_STATE.fullmatch(name.stem))
        if has_whole := any(each.name.is_whole_model for each in sets):
            sets = self._drop(sets, COPY, lambda name: name.is_copy_of_model)
        if has_whole or is_below_model:
            sets = self._drop(sets, _EXPORT, lambda n: n.format.is_export and not n.format.reader)
        if is_below_model or any(_is_model(s) and not _is_snapshot(s.name) for s in sets):
            sets = self._drop(sets, _SNAPSHOT, _is_snapshot)
        families = defaultdict(list)
        for each in sets:
            # One array is seldom a copy of a model, whatever it is called.
            families[each.paths[0] if each.name.format is NPY else each.name.family].append(each)
        return [self._best_of(family) for family in families.values()]

    def _with_configured(self, folder: str, sets: list[WeightSet]) -> list[WeightSet]:
        """transformers lets config.json name the file to load."""
        config = f"{folder}config.json"
        if config not in self._listing or sum(s.name.format is SAFETENSORS for s in sets) < 2:
            return sets
        path = f"{folder}{self._contents.setting(config, 'transformers_weights')}"
        return [
            WeightSet(each.paths, file_names.CONFIGURED) if each.paths == [path] else each
            for each in sets
        ]

    def _best_of(self, family: list[WeightSet]) -> WeightSet:
        best, *others = sorted(family, key=lambda each: each.name.rank)
        if rivals := [each for each in others if best.name.ties_with(each.name)]:
            raise several(each.paths[0] for each in (best, *rivals))
        self._drop(others, COPY, lambda name: True)
        return best

    def _drop(
        self, sets: list[WeightSet], reason: str, is_spare: Callable[[FileName], object]
    ) -> list[WeightSet]:
        kept = []
        for each in sets:
            if is_spare(each.name):
                self.layout.spare_sets.append(each)
                self.layout.passed_over |= dict.fromkeys(each.paths, reason)
            else:
                kept.append(each)
        return kept


def _is_model(weights: WeightSet) -> bool:
    """NumPy's files are as often data or statistics."""
    return weights.name.format not in (NPY, NPZ)


def _is_snapshot(name: FileName) -> bool:
    return SNAPSHOT.fullmatch(name.stem) is not None
