"""A folder from `torch.distributed.checkpoint`.

Its metadata lists the chunks of each tensor. A chunk is a small file from `torch.save`, at an
offset in the file of the process that held it.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from tenfold.checkpoint.errors import FormatError, about_tensor, blame, quote
from tenfold.checkpoint.limits import MAX_TENSORS, check_limit, check_tensor_count
from tenfold.checkpoint.storage.archive import Archive
from tenfold.checkpoint.storage.files import File
from tenfold.checkpoint.tensors.chunks import Chunk, join_chunks
from tenfold.checkpoint.tensors.geometry import are_sizes, checked_shape
from tenfold.checkpoint.tensors.tensor import Entry, Shape, Tensor, Unreadable

from .records import Instance
from .zipped import has_pickle, read_zipped

_DAMAGED = "damaged: it is not the metadata of a distributed checkpoint"


class _Place(NamedTuple):
    file: str
    start: int
    length: int
    transforms: Any


def is_metadata(root: Any) -> bool:
    return isinstance(root, Instance) and bool(
        root.maker.startswith("torch.distributed.") and root.maker.endswith(".metadata.Metadata")
    )


def read_distributed(file: File, root: Instance) -> list[Entry]:
    match root.state:
        case {"state_dict_metadata": dict(declared), "storage_data": dict(stored)}:
            check_tensor_count(len(declared))
            check_limit(len(stored), MAX_TENSORS, "chunks of tensors")
        case _:
            raise FormatError(_DAMAGED)
    reader = _Reader(file, stored)
    entries: list[Entry] = []
    for name, record in declared.items():
        if not isinstance(name, str) or not isinstance(record, Instance):
            raise FormatError(_DAMAGED)
        try:
            entries += reader.read(name, record.state)
        except FormatError as error:
            raise about_tensor(name, error) from None
        check_tensor_count(len(entries))
    return entries


class _Reader:
    def __init__(self, metadata: File, stored: dict[Any, Any]) -> None:
        self._metadata = metadata
        self._files: dict[str, File] = {}
        self._bytes_read = Counter[str]()
        self._places = defaultdict[str, dict[Shape | None, _Place]](dict)
        for index, info in stored.items():
            match index, info:
                case Instance(_, _, {"fqn": str(name), **rest}), Instance(_, _, dict(place)):
                    corner = None if rest.get("offset") is None else _sizes(rest["offset"])
                    self._places[name][corner] = _place(place)
                case _:
                    raise FormatError(_DAMAGED)

    def read(self, name: str, state: Any) -> list[Entry]:
        match state:
            case {"size": size, "chunks": list(boxes)}:
                shape = _sizes(size)
            case _:  # any other object, which may hold tensors too
                return self._item(name, None)
        chunks: list[Chunk] = []
        for box in boxes:
            match box:
                case Instance(_, _, {"offsets": offsets, "sizes": sizes}):
                    corner, extent = _sizes(offsets), _sizes(sizes)
                case _:
                    raise FormatError(_DAMAGED)
            if 0 in extent and (chunks or 0 not in shape):  # a process may hold none of it
                continue
            match items := self._item(name, corner):
                case [Tensor() as tensor] if tensor.shape == extent:
                    chunks.append(Chunk(corner, tensor))
                case [Tensor()] | []:
                    raise FormatError(f"its chunk at {quote(corner)} is not as declared")
                case _ if len(boxes) == 1:  # such as the parts of a sparse tensor
                    return items
                case [Unreadable()]:
                    return items
                case _:
                    return [Unreadable(name, "its chunks are not plain tensors")]
        return [replace(join_chunks(self._metadata.path, shape, chunks), name=name)]

    def _item(self, name: str, corner: Shape | None) -> list[Entry]:
        if (place := self._places[name].get(corner)) is None:
            raise FormatError("the metadata does not say where its data is")
        if place.transforms:
            return [Unreadable(name, f"it was saved through {quote(place.transforms)}")]
        if place.file not in self._files:
            self._files[place.file] = self._metadata.beside(place.file, "shard")
        path, data, _ = self._files[place.file]
        self._bytes_read[place.file] += place.length
        with blame(path):
            if max(place.start + place.length, self._bytes_read[place.file]) > data.size:
                raise about_tensor(name, f"truncated: the file has only {data.size} bytes")
            archive = Archive(path, data[place.start : place.start + place.length])
            if not has_pickle(archive):
                raise about_tensor(name, "its data is not from torch.save")
            return read_zipped(archive, name)


def _place(state: dict[Any, Any]) -> _Place:
    match state:
        case {"relative_path": str(file), "offset": start, "length": length} if are_sizes(
            [start, length]
        ):
            return _Place(file, start, length, state.get("transform_descriptors"))
    raise FormatError(_DAMAGED)


def _sizes(record: Any) -> Shape:
    match record:
        case Instance("torch.Size", (sizes,)):
            return checked_shape(sizes)
    return checked_shape(record)
