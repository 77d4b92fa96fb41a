"""Turn what the user named (a file, an index, a folder or a model) into tensors."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from . import hub
from .errors import CheckpointError, FormatError, about_tensor, blame, quote
from .files import map_file
from .formats import Format, identify
from .limits import check_tensor_count
from .shards import choose_files, missing_shard, read_index, series_of
from .stores import Bytes
from .tensor import Entry, Tensor

_Part = tuple[Path, Sequence[Entry]]  # one file of a checkpoint, and the tensors in it


def load(
    source: str | os.PathLike[str], wanted: Callable[[str], bool] = lambda name: True
) -> list[Tensor]:
    """The `wanted` tensors of a checkpoint, sorted by name. Only headers are read.

    `source` is a file, a shard index, a folder, or (as a string) the owner/name of a Hugging Face
    model. Raises `CheckpointError` if it cannot be read.
    """
    tensors: list[Tensor] = []
    homes: dict[str, Path] = {}
    for path, entries in _read_all(_locate(source)):
        with blame(path):
            check_tensor_count(len(homes) + len(entries))
            for entry in entries:
                if entry.name in homes:
                    other = quote(homes[entry.name].name)
                    raise FormatError(f"tensor {quote(entry.name)} is also in {other}")
                homes[entry.name] = path
                if not wanted(entry.name):
                    continue
                if not isinstance(entry, Tensor):
                    raise about_tensor(entry.name, f"{entry.cause} (--exclude leaves it out)")
                tensors.append(entry)
    return sorted(tensors, key=lambda tensor: tensor.name)


def _locate(source: str | os.PathLike[str]) -> list[Path]:
    if isinstance(source, str) and hub.is_model_name(source):
        return hub.download(source)
    with blame(source):
        if os.path.isdir(source):
            return [Path(source, name) for name in choose_files(os.listdir(source))]
        os.stat(source)  # now, so that an error has the name as it was typed
    return [Path(source)]


def _read_all(paths: list[Path]) -> Iterator[_Part]:
    done: set[Path] = set()  # any part of a split GGUF model brings in the others
    for path in paths:
        if path not in done:
            parts = _read(path)
            done.update(part for part, _ in parts)
            yield from parts


def _read(path: Path) -> list[_Part]:
    with blame(path):
        file = map_file(path)
        match identify(file):
            case Format.SHARD_INDEX:
                return list(_read_shards(path, read_index(file)))
            case Format.GGUF:
                return _read_split_gguf(path, file)
            case _:
                return [(path, _read_one(path, file))]


def _read_one(path: Path, file: Bytes) -> Sequence[Entry]:
    """Each reader is imported only for a file that needs it, to start sooner."""
    match identify(file):
        case Format.SAFETENSORS:
            from .safetensors import read_safetensors

            return read_safetensors(file)
        case Format.NPY:
            from .npy import read_npy

            return read_npy(file)
        case Format.ZIP:
            from .archive import read_archive
            from .npy import read_npz
            from .pytorch import find_pickle, read_zipped

            members = read_archive(path, file)
            folder = find_pickle(members)
            return read_npz(members) if folder is None else read_zipped(path, members, folder)
        case Format.PICKLE:
            from .pytorch import read_legacy

            return read_legacy(path, file)
        case Format.GGUF:
            from .gguf import read_gguf

            return read_gguf(file).entries
        case Format.SHARD_INDEX:
            raise FormatError("JSON, but a shard must be a file of tensors")


def _read_shards(index: Path, shards: dict[str, list[str]]) -> Iterator[_Part]:
    for shard, names in shards.items():
        path, entries = _read_shard(_find_shard(index, shard))
        if absent := set(names).difference(entry.name for entry in entries):
            cause = f"lacks tensor {quote(min(absent))}, which the index puts there"
            raise CheckpointError(path, cause)
        yield path, entries


def _read_shard(path: Path) -> _Part:
    with blame(path):
        return path, _read_one(path, map_file(path))


def _read_split_gguf(path: Path, file: Bytes) -> list[_Part]:
    from .gguf import read_gguf

    entries, part_count, total = read_gguf(file)
    if part_count == 1:
        return [(path, entries)]
    series = series_of(path.name) or series_of(path.resolve().name)
    if len(series) != part_count:
        raise FormatError(f"one of {part_count} parts, but its name does not lead to the others")
    parts = [_read_shard(_find_shard(path, name)) for name in series]
    if total not in (None, found := sum(len(entries) for _, entries in parts)):
        raise FormatError(f"its parts hold {found} tensors, not {total} as declared")
    return parts


def _find_shard(index: Path, shard: str) -> Path:
    # Follow links one at a time: in the Hugging Face cache, the shards are beside the link and
    # not beside its target, while for a user's shortcut to an index it is the other way round.
    while not (path := index.parent / shard).exists():
        if not index.is_symlink():
            raise missing_shard(shard)
        index = index.parent / index.readlink()
    return path
