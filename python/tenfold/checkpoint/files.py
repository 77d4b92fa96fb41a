"""Map a file and decode JSON, refusing whatever would hang or crash the reader."""

import json
import os
import stat
from collections import Counter
from pathlib import Path
from typing import Any

from .errors import FormatError, quote
from .stores import Bytes, map_descriptor

# The safetensors library's own limit on a header. JSON is decoded in memory, so it needs one.
MAX_JSON_BYTES = 100_000_000


def map_file(path: Path) -> Bytes:
    """The bytes of a regular file, mapped read-only."""
    status = os.stat(path)  # before opening, which would block on a FIFO
    if stat.S_ISDIR(status.st_mode):
        raise FormatError("is a directory, expected a file")
    if not stat.S_ISREG(status.st_mode):
        raise FormatError("not a regular file (a pipe or device cannot be memory-mapped)")
    if status.st_size == 0:
        raise FormatError("the file is empty")
    with open(path, "rb") as file:
        return map_descriptor(file.fileno())


def parse_json_object(data: Bytes, what: str) -> dict[str, Any]:
    """Decode a JSON object in UTF-8, -16 or -32, which messages call `what`."""
    if data.size > MAX_JSON_BYTES:
        raise FormatError(f"the {what} has {data.size} bytes, over the limit of {MAX_JSON_BYTES}")
    try:
        value = json.loads(data.tobytes(), object_pairs_hook=_unique_keys)
    except RecursionError:
        raise FormatError(f"the {what}'s JSON is nested too deeply") from None
    except ValueError as error:
        raise FormatError(f"the {what} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise FormatError(f"the {what} is not a JSON object")
    return value


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # json keeps the last of two equal keys, which would hide a tensor.
    result = dict(pairs)
    if len(result) < len(pairs):
        [(name, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FormatError(f"duplicate name {quote(name)}")
    return result
