"""Which files make up a checkpoint: the contents of an index, and the choice in a folder."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from .errors import FormatError, quote
from .files import parse_json_object

WEIGHTS_SUFFIX = ".safetensors"
INDEX_SUFFIX = ".safetensors.index.json"
_NUMBERED_SHARD = re.compile(r"(.*-)\d{5}(-of-(\d{5})\.safetensors)")


def read_index(file: NDArray[np.uint8]) -> dict[str, list[str]]:
    """Each shard's path, relative to the index, and the tensors that it should hold."""
    weight_map = parse_json_object(file, "index").get("weight_map")
    if not isinstance(weight_map, dict):
        raise FormatError('JSON, but not a shard index: it has no "weight_map" object')
    shards: dict[str, list[str]] = {}
    for name, shard in weight_map.items():
        if not isinstance(shard, str) or (shard not in shards and not _stays_inside(shard)):
            raise FormatError(
                f"tensor {quote(name)}: shard {quote(shard)} is not a file in the index's folder"
            )
        shards.setdefault(shard, []).append(name)
    return shards


def choose_files(listing: Iterable[str]) -> list[str]:
    """The files to read from a folder or model: its indexes, else its safetensors files."""
    names = {name for name in listing if "/" not in name and not name.startswith(".")}
    for suffix in (INDEX_SUFFIX, WEIGHTS_SUFFIX):
        found = {name for name in names if name.endswith(suffix)}
        if found:
            _check_none_missing(found)
            return sorted(name for name in found if _variant_of(name, suffix) not in found)
    raise FormatError(f"has no {WEIGHTS_SUFFIX} file or shard index at its top level")


def missing_shard(shard: str) -> FormatError:
    return FormatError(f"missing shard {quote(shard)}")


def _stays_inside(shard: str) -> bool:
    path = PurePosixPath(shard)
    return shard.isprintable() and not path.is_absolute() and ".." not in path.parts


def _variant_of(name: str, suffix: str) -> str | None:
    """model.fp16.safetensors is a second copy of model.safetensors, in another precision."""
    stem, dot, _ = name.removesuffix(suffix).rpartition(".")
    return stem + suffix if dot else None


def _check_none_missing(names: set[str]) -> None:
    """Without an index, only names like model-00001-of-00003 show that a shard is absent."""
    series = {match.groups() for name in names if (match := _NUMBERED_SHARD.fullmatch(name))}
    for prefix, suffix, count in sorted(series):
        first = 0 if f"{prefix}00000{suffix}" in names else 1
        for number in range(first, first + int(count)):
            if (shard := f"{prefix}{number:05}{suffix}") not in names:
                raise missing_shard(shard)
