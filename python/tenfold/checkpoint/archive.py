"""The zip archives that hold .npz and .pt files, with uncompressed members mapped in place."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .errors import FormatError, first_line, quote
from .stores import CHUNK_BYTES, Bytes, Store, Stream, open_bytes

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the magic, and the lengths of two fields that follow
_ENCRYPTED = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError)


def read_archive(path: Path, file: Bytes) -> dict[str, Store]:
    """Each member's bytes. The checksum of a mapped member is not tested: that is `verify`'s job,
    which can go on to name every tensor that changed."""
    try:
        archive = zipfile.ZipFile(open_bytes(file))
    except _DAMAGE:
        raise FormatError("truncated or damaged: the zip archive has no valid directory") from None
    members: dict[str, Store] = {}
    for info in archive.infolist():
        if info.filename in members:
            raise FormatError(f"duplicate name {quote(info.filename)}")
        if info.flag_bits & _ENCRYPTED:
            raise _about(info, "is encrypted")
        if info.compress_type == zipfile.ZIP_STORED:
            members[info.filename] = _locate(file, info)
        elif info.compress_type == zipfile.ZIP_DEFLATED:
            members[info.filename] = Stream(path, info.file_size, partial(_inflate, archive, info))
        else:  # zipfile would unpack these with no bound on memory
            raise _about(info, "is compressed by a method other than deflate")
    # Finder adds a shadow of each file to the archives that it makes.
    return {name: store for name, store in members.items() if not name.startswith("__MACOSX/")}


def _locate(file: Bytes, info: zipfile.ZipInfo) -> Bytes:
    start = info.header_offset + _LOCAL_HEADER.size
    if _LOCAL_HEADER.size <= start <= file.size:
        magic, *lengths = _LOCAL_HEADER.unpack_from(file.data, info.header_offset)
        start += sum(lengths)
        if magic == b"PK\x03\x04" and info.compress_size == info.file_size <= file.size - start:
            return file[start : start + info.file_size]
    raise _about(info, "does not have the size and place that the zip directory declares")


def _inflate(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    try:
        with archive.open(info) as member:
            while chunk := member.read(CHUNK_BYTES):
                yield chunk
    except (*_DAMAGE, OverflowError) as error:
        raise _about(info, f"is damaged: {first_line(error)}") from None


def _about(info: zipfile.ZipInfo, fault: str) -> FormatError:
    return FormatError(f"member {quote(info.filename)} {fault}")
