"""The zip archives that hold .npz and .pt files, with uncompressed members mapped in place."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tenfold.checkpoint.errors import FormatError, blame, first_line, quote
from tenfold.checkpoint.limits import MAX_TENSORS, check_limit

from .bytes_file import open_bytes
from .stores import CHUNK_BYTES, Bytes, Store, Stream

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # the magic, and the lengths of two fields that follow
_ZIP64_END = struct.Struct("<4s28xQ58x")  # the magic and the number of members, if no comment
_ENCRYPTED = 1
_MISPLACED = "does not have the size and place that the zip directory declares"


class Archive:
    def __init__(self, path: Path, file: Bytes) -> None:
        self.path = path
        self.members: dict[str, Store] = {}
        self._checksums: dict[str, int] = {}
        directory = _read_directory(file)
        for info in directory:
            if info.filename in self.members:
                raise FormatError(f"duplicate name {quote(info.filename)}")
            # Finder adds a shadow of each file to the archives that it makes.
            if not info.filename.startswith("__MACOSX/"):
                self.members[info.filename] = _open_member(path, file, info)
                self._checksums[info.filename] = info.CRC
        if sum(info.compress_size for info in directory) > file.size:
            raise FormatError("damaged: the members of the zip archive overlap")

    def test_checksum(self, name: str) -> None:
        """A mapped member's is tested only here, so that `verify` can say what changed."""
        store = self.members[name]
        if not isinstance(store, Stream):
            with blame(self.path):
                _compare_checksums(name, zlib.crc32(store.data), self._checksums[name])
        elif not store.has_been_read:
            for _ in store.chunks():
                pass


def _read_directory(file: Bytes) -> list[zipfile.ZipInfo]:
    _check_member_count(file)
    try:
        directory = zipfile.ZipFile(open_bytes(file)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError):
        raise FormatError("truncated or damaged: the zip archive has no valid directory") from None
    # zipfile would read only the last of them.
    if min((info.header_offset for info in directory), default=0) > 0:
        raise FormatError("several zip archives joined end to end, not one checkpoint")
    return directory


def _check_member_count(file: Bytes) -> None:
    """Before zipfile spends seconds on the directory. Only zip64 can count so many."""
    if file.size >= _ZIP64_END.size:
        magic, count = _ZIP64_END.unpack_from(file.data, file.size - _ZIP64_END.size)
        if magic == b"PK\x06\x06":
            check_limit(count, MAX_TENSORS, "members in the zip archive")


def _open_member(path: Path, file: Bytes, info: zipfile.ZipInfo) -> Store:
    if info.flag_bits & _ENCRYPTED:
        raise _about(info.filename, "is encrypted")
    data = _locate(file, info)
    if info.compress_type == zipfile.ZIP_DEFLATED:
        inflate = partial(_inflate, info.filename, data, info.CRC)
        return Stream(path, info.file_size, inflate, is_inflated=True)
    if info.compress_type != zipfile.ZIP_STORED:
        raise _about(info.filename, "is compressed by a method other than deflate")
    if data.size != info.file_size:
        raise _about(info.filename, _MISPLACED)
    return data


def _locate(file: Bytes, info: zipfile.ZipInfo) -> Bytes:
    start = info.header_offset + _LOCAL_HEADER.size
    if _LOCAL_HEADER.size <= start <= file.size:
        magic, *lengths = _LOCAL_HEADER.unpack_from(file.data, info.header_offset)
        start += sum(lengths)
        if magic == b"PK\x03\x04" and start + info.compress_size <= file.size:
            return file[start : start + info.compress_size]
    raise _about(info.filename, _MISPLACED)


def _inflate(name: str, data: Bytes, checksum: int) -> Iterator[bytes]:
    """Not through zipfile, whose time and memory for each member show in a file of many."""
    inflater, seen = zlib.decompressobj(-zlib.MAX_WBITS), 0
    try:
        for start in range(0, data.size, CHUNK_BYTES):
            chunk = inflater.decompress(data.data[start : start + CHUNK_BYTES], CHUNK_BYTES)
            while chunk:
                seen = zlib.crc32(chunk, seen)
                yield chunk
                chunk = inflater.decompress(inflater.unconsumed_tail, CHUNK_BYTES)
    except zlib.error as error:
        raise _about(name, f"is damaged: {first_line(error)}") from None
    _compare_checksums(name, seen, checksum)


def _compare_checksums(name: str, seen: int, declared: int) -> None:
    if seen != declared:
        raise _about(name, "is damaged: its checksum is wrong")


def _about(name: str, fault: str) -> FormatError:
    return FormatError(f"member {quote(name)} {fault}")
