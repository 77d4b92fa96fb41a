"""Decode JSON, refusing whatever would hang or crash the reader."""

import codecs
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from tenfold.checkpoint.errors import FormatError, quote
from tenfold.checkpoint.limits import MAX_HEADER_BYTES, MAX_JSON_VALUES, MAX_TENSORS, check_limit

from .stores import CHUNK_BYTES, Bytes, regroup

_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'"{}[],'))


def parse_json(data: Bytes, what: str, tensor_depth: int = 1) -> object:
    """Decode JSON in UTF-8, -16 or -32, which messages call `what`.

    Each tensor has an item that is inside `tensor_depth` brackets.
    """
    check_limit(data.size, MAX_HEADER_BYTES, f"bytes in the {what}")
    try:
        if data.size > 2 * MAX_JSON_VALUES:  # a value and its comma take two bytes
            _count_items(data, what, tensor_depth)
        return json.loads(data.tobytes(), object_pairs_hook=_unique_keys)
    except RecursionError:
        raise FormatError(f"the {what}'s JSON is nested too deeply for Python's limit") from None
    except ValueError as error:
        raise FormatError(f"the {what} is not valid JSON: {error}") from None


def parse_json_object(data: Bytes, what: str, tensor_depth: int = 1) -> dict[str, Any]:
    if not isinstance(value := parse_json(data, what, tensor_depth), dict):
        raise FormatError(f"the {what} is not a JSON object")
    return value


def _count_items(data: Bytes, what: str, tensor_depth: int) -> None:
    """Decoding millions of them, only to refuse them, would take minutes and gigabytes."""
    depth = items = values = 0
    for marks in _punctuation(data):
        opens, commas = (marks == ord("{")) | (marks == ord("[")), marks == ord(",")
        depths = depth + np.cumsum(np.where(opens, 1, commas - 1))
        depth = depths[-1] if marks.size else depth
        items += int(np.count_nonzero(commas & (depths == tensor_depth)))
        values += int(np.count_nonzero(opens | commas))
        # The exact count comes later. This one allows for a few items that are not tensors.
        if items > MAX_TENSORS + 1000:
            check_limit(items, MAX_TENSORS, f"or more tensors in the {what}")
        check_limit(values, MAX_JSON_VALUES, f"or more values in the {what}")


def _punctuation(data: Bytes) -> Iterator[Bytes]:
    """The brackets and commas that are outside strings."""
    chunks = (chunk.tobytes() for chunk in regroup([data], CHUNK_BYTES))
    encoding = json.detect_encoding(data[:4].tobytes())
    escape, quotes = b"", 0
    for text in codecs.iterdecode(chunks, encoding, "replace"):
        plain = (escape + text.encode()).replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if plain.endswith(b"\\") else b""
        marks = np.frombuffer(plain.translate(None, _NOT_PUNCTUATION), np.uint8)
        is_quote = marks == ord('"')
        yield marks[((quotes + np.cumsum(is_quote)) % 2 == 0) & ~is_quote]
        quotes += int(np.count_nonzero(is_quote))


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # json keeps the last of two equal keys, which would hide a tensor.
    result = dict(pairs)
    if len(result) < len(pairs):
        [(name, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FormatError(f"duplicate name {quote(name)}")
    return result
