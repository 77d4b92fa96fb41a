"""Files that start with a pickle. Before 1.6, `torch.save` wrote five, and then the storages."""

from typing import Any

from tenfold.checkpoint.errors import FormatError, NoTensorsError, quote
from tenfold.checkpoint.formats.names import UniqueNames
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.storage.stores import Bytes, Store
from tenfold.checkpoint.tensors.tensor import Entry

from .distributed import is_metadata, read_distributed
from .naming import find_tensors
from .rebuild import Rebuilder
from .storages import Storage, resolve
from .unpickler import unpickle

_MAGIC = 0x1950A86A20F9469CFC6C
_COUNT_BYTES = 8


def read(file: File) -> list[Entry]:
    root, loose, rest = unpickle(file.data, resolve)
    if type(root) is int and root == _MAGIC:
        return _read_after_magic(file, rest)
    if is_metadata(root):
        return read_distributed(file, root)
    may_hold_tensors = rest.size or any(find_tensors(root, loose, UniqueNames()))
    error = FormatError if may_hold_tensors else NoTensorsError
    raise error("a plain pickle, not a file from torch.save")


def _read_after_magic(file: File, rest: Bytes) -> list[Entry]:
    storages: dict[str, Storage] = {}

    def note_storage(pid: Any) -> object:
        if isinstance(found := resolve(pid), Storage):
            storages.setdefault(found.key, found)
        return found

    rest = unpickle(rest, resolve).rest  # the version
    rest = unpickle(rest, resolve).rest  # the machine; the storages are little-endian anyway
    root, loose, rest = unpickle(rest, note_storage)
    keys, _, rest = unpickle(rest, resolve)
    if not isinstance(keys, list) or not all(type(k) is str and k in storages for k in keys):
        raise FormatError("its list of storages does not match its pickle")
    stores = _cut_storages([storages[key] for key in keys], rest)
    return Rebuilder(file.path, stores).rebuild(find_tensors(root, loose, UniqueNames()))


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
