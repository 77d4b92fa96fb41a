"""Turn what the user named (a file, an index, a folder or a model) into tensors."""

import os
from collections.abc import Iterator
from pathlib import Path

from . import hub
from .errors import CheckpointError, FormatError, blame, quote
from .files import map_file
from .formats import Format, identify
from .safetensors import read_safetensors
from .shards import choose_files, missing_shard, read_index
from .tensor import Tensor

_Part = tuple[Path, list[Tensor]]  # one file of a checkpoint, and the tensors in it


def load(source: str | os.PathLike[str]) -> list[Tensor]:
    """The tensors of a checkpoint, sorted by name. Only headers are read; the data is mapped.

    `source` is a safetensors file, a shard index, a folder, or (as a string) the owner/name of a
    Hugging Face model. Raises `CheckpointError` if it cannot be read.
    """
    tensors: list[Tensor] = []
    homes: dict[str, Path] = {}
    for entry in _locate(source):
        for path, found in _read(entry):
            for tensor in found:
                if tensor.name in homes:
                    other = quote(homes[tensor.name].name)
                    raise CheckpointError(path, f"tensor {quote(tensor.name)} is also in {other}")
                homes[tensor.name] = path
            tensors += found
    return sorted(tensors, key=lambda tensor: tensor.name)


def _locate(source: str | os.PathLike[str]) -> list[Path]:
    if isinstance(source, str) and hub.is_model_name(source):
        return hub.download(source)
    with blame(source):
        if os.path.isdir(source):
            return [Path(source, name) for name in choose_files(os.listdir(source))]
        os.stat(source)  # now, so that an error has the name as it was typed
    return [Path(source)]


def _read(path: Path) -> list[_Part]:
    with blame(path):
        file = map_file(path)
        match identify(file):
            case Format.SAFETENSORS:
                return [(path, read_safetensors(file))]
            case Format.SHARD_INDEX:
                return list(_read_shards(path, read_index(file)))


def _read_shards(index: Path, shards: dict[str, list[str]]) -> Iterator[_Part]:
    for shard, names in shards.items():
        path = _find_shard(index, shard)
        with blame(path):
            file = map_file(path)
            if identify(file) is not Format.SAFETENSORS:
                raise FormatError("JSON, but a shard must be a safetensors file")
            tensors = read_safetensors(file)
            if absent := set(names).difference(tensor.name for tensor in tensors):
                raise FormatError(f"lacks tensor {quote(min(absent))}, which the index puts there")
        yield path, tensors


def _find_shard(index: Path, shard: str) -> Path:
    # Follow links one at a time: in the Hugging Face cache, the shards are beside the link and
    # not beside its target, while for a user's shortcut to an index it is the other way round.
    while not (path := index.parent / shard).exists():
        if not index.is_symlink():
            raise missing_shard(shard)
        index = index.parent / index.readlink()
    return path
