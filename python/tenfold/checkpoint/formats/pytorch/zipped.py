"""What `torch.save` and TorchScript write: a zip archive of a pickle and its storages."""

from tenfold.checkpoint.errors import FormatError, quote
from tenfold.checkpoint.formats.names import UniqueNames
from tenfold.checkpoint.storage.archive import Archive
from tenfold.checkpoint.storage.stores import random_access
from tenfold.checkpoint.tensors.tensor import Entry

from .naming import find_tensors
from .rebuild import Rebuilder
from .storages import resolve
from .unpickler import unpickle

_PICKLE = "data.pkl"


def has_pickle(archive: Archive) -> bool:
    return bool(_pickles(archive))


def read_zipped(archive: Archive, key: str | None = None) -> list[Entry]:
    """With a `key`, the names are as if the archive held a dict with its contents under that."""
    if len(pickles := _pickles(archive)) > 1:
        raise FormatError(f"a zip archive of several checkpoints: {quote(pickles)}")
    members, folder = archive.members, pickles[0].removesuffix(_PICKLE)
    order = members.get(f"{folder}byteorder")
    byte_order = b"little" if order is None else random_access(order)[:16].tobytes()
    if byte_order not in (b"little", b"big"):
        raise FormatError(f"bad byte order {quote(byte_order)}")

    entries: list[Entry] = []
    names = UniqueNames()
    # TorchScript keeps some tensors in the second.
    for record, top in (("data", key), ("constants", "constants")):
        if (pickled := members.get(f"{folder}{record}.pkl")) is not None:
            root, loose, _ = unpickle(random_access(pickled), resolve)
            rebuilder = Rebuilder(archive.path, members, f"{folder}{record}/", byte_order == b"big")
            tree = root if top is None else {top: root}
            entries += rebuilder.rebuild(find_tensors(tree, loose, names))
    return entries


def _pickles(archive: Archive) -> list[str]:
    return [name for name in archive.members if name.rpartition("/")[2] == _PICKLE]
