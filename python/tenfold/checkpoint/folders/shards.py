"""Read one checkpoint that may span files: through an index, or as a numbered series."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tenfold.checkpoint.errors import CheckpointError, FormatError, blame, quote
from tenfold.checkpoint.formats.table import INDEX, identify, read_tensors
from tenfold.checkpoint.limits import MAX_FILES, check_limit, check_tensor_count
from tenfold.checkpoint.storage.files import File, Files, stays_inside
from tenfold.checkpoint.storage.json_text import parse_json_object
from tenfold.checkpoint.tensors.tensor import Entry


class Part(NamedTuple):
    """One file of a checkpoint, and the tensors in it."""

    path: Path
    entries: Sequence[Entry]
    stale: Sequence[str] = ()
    """Tensors that linger here, though the index puts them in another shard."""


def read_parts(paths: Sequence[Path], files: Files) -> Iterator[Part]:
    done: set[Path] = set()  # any part of a split GGUF model brings in the others
    for path in paths:
        if path in done:
            continue
        before = len(files.opened)
        with blame(path):
            file = files.open(path)
            if (form := identify(file)) is INDEX:
                yield from _read_shards(file)
            else:
                yield Part(path, read_tensors(file, form))
        done.update(files.opened[before:])


def _read_index(index: File) -> dict[str, str]:
    """The shard that holds each tensor, as a path from the index's folder."""
    with blame(index.path):
        weight_map = parse_json_object(index.data, "index", tensor_depth=2).get("weight_map")
        if not isinstance(weight_map, dict):
            raise FormatError('JSON, but not a shard index: it has no "weight_map" object')
        check_tensor_count(len(weight_map))
        shards: set[str] = set()
        for name, shard in weight_map.items():
            if not isinstance(shard, str) or (shard not in shards and not stays_inside(shard)):
                cause = f"shard {quote(shard)} is not a file in the index's folder"
                raise FormatError(f"tensor {quote(name)}: {cause}")
            shards.add(shard)
        check_limit(len(shards), MAX_FILES, "shards")
    return weight_map


def _read_shards(index: File) -> Iterator[Part]:
    homes = _read_index(index)
    expected: dict[str, set[str]] = {}
    for name, shard in homes.items():
        expected.setdefault(shard, set()).add(name)
    for shard, names in expected.items():
        file = index.beside(shard, "shard")
        entries = read_tensors(file)
        if absent := names.difference(entry.name for entry in entries):
            cause = f"lacks tensor {quote(min(absent))}, which the index puts there"
            raise CheckpointError(file.path, cause)
        current = [entry for entry in entries if homes.get(entry.name, shard) == shard]
        stale = [entry.name for entry in entries if homes.get(entry.name, shard) != shard]
        yield Part(file.path, current, stale)
