"""Read the saved output of `tenfold hash --json`."""

import re
from typing import NamedTuple

import numpy as np

from tenfold.checkpoint.storage.json_text import parse_json_object
from tenfold.checkpoint.tensors.geometry import checked_shape
from tenfold.checkpoint.tensors.tensor import Shape

from .errors import FormatError, blame, quote
from .limits import MAX_HEADER_BYTES, check_tensor_count

VERSION = 1
_FINGERPRINT = re.compile("tf1:[0-9a-f]{16}")
_NOT_A_MANIFEST = "not a manifest from `tenfold hash --json`"


class Listed(NamedTuple):
    dtype: str
    shape: Shape
    fingerprint: str


class Manifest(NamedTuple):
    tensors: dict[str, Listed]
    fingerprint: str
    fields: dict[str, object]
    """Of each array of records, since a fingerprint covers only their bytes. It may be absent."""


def read_manifest(path: str) -> Manifest:
    with blame(path), open(path, "rb") as file:  # not mapped, so that it may be a pipe
        data = file.read(MAX_HEADER_BYTES + 1)
        if len(data) > MAX_HEADER_BYTES:
            raise FormatError(f"{_NOT_A_MANIFEST}: over the limit of {MAX_HEADER_BYTES} bytes")
        match parse_json_object(np.frombuffer(data, np.uint8), "manifest", tensor_depth=2):
            case {"version": int(version)} if version != VERSION:
                raise FormatError(f"manifest version {version}, but this tenfold reads {VERSION}")
            case {"version": int(), "fingerprint": whole, "tensors": list(entries), **rest}:
                if not isinstance(fields := rest.get("fields", {}), dict):
                    raise FormatError(f'bad "fields": {quote(fields)}')
                return Manifest(_read_entries(entries), _checked(whole), fields)
        raise FormatError(f'{_NOT_A_MANIFEST}: expected "version", "fingerprint" and "tensors"')


def _read_entries(entries: list[object]) -> dict[str, Listed]:
    check_tensor_count(len(entries))
    tensors: dict[str, Listed] = {}
    for entry in entries:
        match entry:
            case {"name": str(name)} if name in tensors:
                raise FormatError(f"duplicate name {quote(name)}")
            case {"name": str(name), "dtype": str(dtype), "shape": shape, "fingerprint": text}:
                tensors[name] = Listed(dtype, checked_shape(shape), _checked(text))
            case _:
                raise FormatError(f"expected name, dtype, shape and fingerprint in {quote(entry)}")
    return tensors


def _checked(text: object) -> str:
    if not isinstance(text, str) or not _FINGERPRINT.fullmatch(text):
        raise FormatError(f"bad fingerprint {quote(text)}")
    return text
