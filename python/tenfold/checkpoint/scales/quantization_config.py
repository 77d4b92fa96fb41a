"""What a model's config.json says about its scales."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tenfold.checkpoint.errors import CheckpointError, blame, quote
from tenfold.checkpoint.storage.files import Files
from tenfold.checkpoint.storage.json_text import parse_json_object

_NAME = "config.json"
_KEYS = ("quantization_config", "compression_config")  # the second is compressed-tensors' older one


class QuantizationConfig(NamedTuple):
    method: object = None
    blocks: frozenset[tuple[int, int]] = frozenset()
    """Rows and columns. Each group of layers may have its own."""


def read_config(folder: Path, files: Files) -> QuantizationConfig:
    if not files.has(folder / _NAME):
        return QuantizationConfig()
    with blame(folder / _NAME):
        top = parse_json_object(files.open(folder / _NAME).data, "configuration")
    holders = (top, _as_dict(top.get("text_config")))
    found = (_as_dict(holder.get(key)) for holder in holders for key in _KEYS)
    settings = next(filter(None, found), {})
    blocks = set()
    for block in filter(None, _declared_blocks(settings)):
        match block:
            case [int(rows), int(columns)] if rows > 0 and columns > 0:
                blocks.add((rows, columns))
            case _:
                raise CheckpointError(folder / _NAME, f"bad block size {quote(block)}")
    return QuantizationConfig(settings.get("quant_method"), frozenset(blocks))


def _declared_blocks(settings: dict[str, Any]) -> Iterator[object]:
    yield settings.get("weight_block_size")
    for group in _as_dict(settings.get("config_groups")).values():
        weights = _as_dict(_as_dict(group).get("weights"))
        block = weights.get("block_structure")
        as_text = isinstance(block, str) and re.fullmatch(r"([0-9]{1,18})x([0-9]{1,18})", block)
        yield list(map(int, as_text.groups())) if as_text else block
        if (size := weights.get("group_size")) not in (None, -1):  # -1 stands for a whole row
            yield [1, size]


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
