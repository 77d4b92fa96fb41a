"""Tell which library wrote a zip archive, and hand it to that one's reader."""

from tenfold.checkpoint.errors import FormatError, quote
from tenfold.checkpoint.formats.pytorch.zipped import has_pickle, read_zipped
from tenfold.checkpoint.storage.archive import Archive
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.tensors.tensor import Entry

from .npy import read_npz
from .table import NPY, split_suffix

# A member that gives away each format that has no reader.
_OTHERS = {
    "model.weights.h5": "Keras",
    "archive_format": "torch.export",
    "extern_modules": "torch.package",
}


def read(file: File) -> list[Entry]:
    if file.path.suffix == ".distcp":
        raise FormatError("one file of a torch.distributed checkpoint: name its folder")
    archive = Archive(file.path, file.data)
    if has_pickle(archive):
        return read_zipped(archive)
    for member in archive.members:
        if form := _OTHERS.get(member.rpartition("/")[2]):
            raise FormatError(f"its format is {form}, which tenfold cannot read")
    for member in archive.members:
        if (named := split_suffix(member)) and named[1] is not NPY:
            raise FormatError(f"a zip archive that holds {quote(member)} (unpack it first)")
    return read_npz(archive)
