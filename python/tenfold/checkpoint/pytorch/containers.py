"""The two layouts of `torch.save`: a zip archive, and the older run of pickles and storages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import FormatError, quote
from ..stores import Bytes, Store, random_access
from ..tensor import Entry
from .naming import find_tensors
from .rebuild import Rebuilder
from .storages import Storage, resolve
from .unpickler import unpickle

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_COUNT_BYTES = 8


def find_pickle(members: Mapping[str, Store]) -> str | None:
    """The folder of the archive's one data.pkl, with its slash; None if torch did not write it."""
    found = [name for name in members if name.rpartition("/")[2] == "data.pkl"]
    if len(found) > 1:
        raise FormatError(f"a zip archive of several checkpoints: {quote(found)}")
    return found[0].removesuffix("data.pkl") if found else None


def read_zipped(path: Path, members: Mapping[str, Store], folder: str) -> list[Entry]:
    order = members.get(f"{folder}byteorder")
    byte_order = b"little" if order is None else random_access(order)[:16].tobytes()
    if byte_order not in (b"little", b"big"):
        raise FormatError(f"bad byte order {quote(byte_order)}")

    entries: list[Entry] = []
    for record in ("data", "constants"):  # TorchScript keeps some tensors in the second
        if (pickled := members.get(f"{folder}{record}.pkl")) is not None:
            root, _ = unpickle(random_access(pickled), resolve)
            rebuilder = Rebuilder(path, members, f"{folder}{record}/", byte_order == b"big")
            entries += rebuilder.rebuild(find_tensors(root if record == "data" else {record: root}))
    return entries


def read_legacy(path: Path, file: Bytes) -> list[Entry]:
    storages: dict[str, Storage] = {}

    def note_storage(pid: Any) -> object:
        if isinstance(found := resolve(pid), Storage):
            storages.setdefault(found.key, found)
        return found

    magic, rest = unpickle(file, resolve)
    if type(magic) is not int or magic != _LEGACY_MAGIC:
        raise FormatError("a plain pickle, not a file from torch.save")
    _version, rest = unpickle(rest, resolve)
    _machine, rest = unpickle(rest, resolve)  # the storages are little-endian whatever it was
    root, rest = unpickle(rest, note_storage)
    keys, rest = unpickle(rest, resolve)
    if not isinstance(keys, list) or not all(type(k) is str and k in storages for k in keys):
        raise FormatError("its list of storages does not match its pickle")
    stores = _cut_storages([storages[key] for key in keys], rest)
    return Rebuilder(path, stores).rebuild(find_tensors(root))


def _cut_storages(storages: list[Storage], data: Bytes) -> dict[str, Store]:
    """Each is a count of elements, and then those."""
    stores: dict[str, Store] = {}
    end = 0
    for storage in storages:
        start = end + _COUNT_BYTES
        count = int.from_bytes(data[end:start].tobytes(), "little")
        end = start + storage.nbytes
        if end > data.size:
            raise FormatError(f"truncated: storage {quote(storage.key)} runs past the end")
        if count * storage.element.size != storage.nbytes:
            raise FormatError(f"storage {quote(storage.key)} does not have its declared size")
        stores[storage.key] = data[start:end]
    if end < data.size:
        raise FormatError(f"the last {data.size - end} bytes belong to no storage")
    return stores
