"""Tell which library wrote a zip archive, and hand it to that one's reader."""

from .archive import Archive
from .errors import FormatError, quote
from .files import File
from .formats import NPY, split_suffix
from .npy import read_npz
from .pytorch.zipped import has_pickle, read_zipped
from .tensor import Entry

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
