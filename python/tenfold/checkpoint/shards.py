"""Which files make up a checkpoint: the contents of an index, and the choice in a folder."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from .errors import FormatError, quote
from .json_text import parse_json_object
from .limits import check_tensor_count
from .stores import Bytes

INDEX_SUFFIX = ".index.json"
FILE_SUFFIXES = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".npy", ".npz", ".gguf")
# In order of preference. Files of the last kind are seldom parts of one model.
_KINDS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r".*\.safetensors\.index\.json",
        r".*\.safetensors",
        r".*\.bin\.index\.json",
        r".*_model(-\d{5}-of-\d{5})?\.bin",  # not the training_args.bin or optimizer.pt beside it
        f".*({'|'.join(map(re.escape, FILE_SUFFIXES))})",
    )
]
_NUMBERED_SHARD = re.compile(r"(.*-)\d{5}(-of-(\d{5})\.\w+)")
_VARIANT = re.compile(r"(.*)\.[^.]*(\.safetensors(\.index\.json)?)")


def read_index(file: Bytes) -> dict[str, list[str]]:
    """Each shard's path, relative to the index, and the tensors that it should hold."""
    weight_map = parse_json_object(file, "index").get("weight_map")
    if not isinstance(weight_map, dict):
        raise FormatError('JSON, but not a shard index: it has no "weight_map" object')
    check_tensor_count(len(weight_map))
    shards: dict[str, list[str]] = {}
    for name, shard in weight_map.items():
        if not isinstance(shard, str) or (shard not in shards and not _stays_inside(shard)):
            raise FormatError(
                f"tensor {quote(name)}: shard {quote(shard)} is not a file in the index's folder"
            )
        shards.setdefault(shard, []).append(name)
    return shards


def choose_files(listing: Iterable[str]) -> list[str]:
    """The files to read from a folder or model: those of the first kind that it has."""
    names = {name for name in listing if "/" not in name and not name.startswith(".")}
    for kind in _KINDS:
        found = {name for name in names if kind.fullmatch(name)}
        if not found:
            continue
        # Without an index, only names like model-00001-of-00003 show that a shard is absent.
        models = {_check_series(name, found) for name in sorted(found)}
        chosen = sorted(name for name in found if _variant_of(name) not in found)
        if kind is _KINDS[-1] and len(models.intersection(chosen)) > 1:
            raise FormatError(f"has several checkpoints, so name one of them: {quote(chosen)}")
        return chosen
    raise FormatError("has no file of tensors or shard index at its top level")


def series_of(name: str, first: int = 1) -> list[str]:
    """The names of all the shards, if `name` is like model-00002-of-00003.gguf."""
    match = _NUMBERED_SHARD.fullmatch(name)
    if not match:
        return []
    prefix, suffix, count = match.groups()
    return [f"{prefix}{number:05}{suffix}" for number in range(first, first + int(count))]


def missing_shard(shard: str) -> FormatError:
    return FormatError(f"missing shard {quote(shard)}")


def _stays_inside(shard: str) -> bool:
    path = PurePosixPath(shard)
    return shard.isprintable() and not path.is_absolute() and ".." not in path.parts


def _variant_of(name: str) -> str | None:
    """model.fp16.safetensors is a second copy of model.safetensors, in another precision."""
    match = _VARIANT.fullmatch(name)
    return match and match[1] + match[2]


def _check_series(name: str, names: set[str]) -> str:
    """The first of the shards that `name` is among, having checked that none is missing."""
    series = series_of(name, first=0)
    if series and series[0] not in names:
        series = series_of(name)
    for shard in series:
        if shard not in names:
            raise missing_shard(shard)
    return series[0] if series else name
