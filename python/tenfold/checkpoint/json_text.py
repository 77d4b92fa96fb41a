"""Decode JSON, refusing whatever would hang or crash the reader."""

import json
from collections import Counter
from typing import Any

from .errors import FormatError, quote
from .limits import MAX_HEADER_BYTES, check_limit
from .stores import Bytes


def parse_json_object(data: Bytes, what: str) -> dict[str, Any]:
    """Decode a JSON object in UTF-8, -16 or -32, which messages call `what`."""
    check_limit(data.size, MAX_HEADER_BYTES, f"bytes in the {what}")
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
