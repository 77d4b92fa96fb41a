"""Turn what the user named (a file, an index, a folder or a model) into tensors."""

import os
import stat
import warnings
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from tenfold.checkpoint.folders.shards import Part, read_parts
from tenfold.checkpoint.storage.files import Files
from tenfold.checkpoint.storage.stores import Stream
from tenfold.checkpoint.storage.watch import Watch
from tenfold.checkpoint.tensors.tensor import Tensor

from .errors import FormatError, about_tensor, blame, quote
from .limits import check_tensor_count, max_tensor_bytes

_HOW_TO_SKIP = "(--exclude leaves it out)"


class Checkpoint(NamedTuple):
    tensors: list[Tensor]
    passed_over: dict[str, str]
    """Why each of these files and folders was not read."""
    notice: str | None
    """If the tensors may not be those that the user expects."""


def load(
    source: str | os.PathLike[str], wanted: Callable[[str], bool] = lambda name: True
) -> list[Tensor]:
    """The `wanted` tensors of a checkpoint, sorted by name. Only headers are read.

    `source` is a file, a shard index, a folder, or (as a string) the name of a Hugging Face model.
    Raises `CheckpointError` if it cannot be read.

    >>> np.savez("model.npz", weight=np.ones((2, 3), np.float32), bias=np.zeros(2))
    >>> [(each.name, each.dtype, each.shape) for each in tenfold.checkpoint.load("model.npz")]
    [('bias', 'float64', (2,)), ('weight', 'float32', (2, 3))]
    """
    checkpoint = open_checkpoint(source, wanted)
    if checkpoint.notice is not None:
        warnings.warn(checkpoint.notice, stacklevel=2)
    return checkpoint.tensors


def open_checkpoint(
    source: str | os.PathLike[str],
    wanted: Callable[[str], bool],
    *,
    watch: Watch | None = None,
    excluded: Collection[str] = (),
    listed: Collection[str] = (),
    is_compared: bool = False,
    dequantize: bool = False,
) -> Checkpoint:
    """In a folder, `excluded` paths are not opened. `listed` are the names in a manifest.

    If it `is_compared` with a manifest or another checkpoint, that one says what it must hold.
    """
    with blame(source):
        path, listing, notice, fetch = _locate(source)
        files = Files(watch, fetch)
        if listing is not None:
            from tenfold.checkpoint.folders.read import FolderReader

            folder = FolderReader(path, listing, files, excluded)
            top, parts, passed_over = path, folder.read(listed), folder.passed_over
            if not is_compared:
                folder.require_components()
        else:
            top, parts, passed_over = path.parent, list(read_parts([path], files)), {}
        for part in parts:
            for name in part.stale:
                passed_over[f"{os.path.relpath(part.path, top)}/{name}"] = "not the index's copy"
        if dequantize:
            from tenfold.checkpoint.scales.dequantize import dequantized

            parts = dequantized(parts, files)
        tensors = _select(parts, wanted)
        _check_total_size(tensors, files)
    return Checkpoint(tensors, passed_over, notice)


class _Location(NamedTuple):
    path: Path
    listing: set[str] | None = None
    """The files below it, if it is a folder."""
    notice: str | None = None
    fetch: Callable[[Path], None] | None = None


def _locate(source: str | os.PathLike[str]) -> _Location:
    """The code for folders and the hub is imported only when it is needed, to start sooner."""
    if isinstance(source, str) and not os.path.lexists(source):
        from .folders import hub

        if hub.is_model_name(source):
            model = hub.Model(source)
            return _Location(model.path, model.listing, model.notice, model.fetch)
    # Not through Path, so that an error has the name as it was typed.
    if not stat.S_ISDIR(os.stat(source).st_mode):
        return _Location(Path(source))
    from tenfold.checkpoint.folders.contents import list_folder

    return _Location(Path(source), list_folder(Path(source)))


def _select(parts: Iterable[Part], wanted: Callable[[str], bool]) -> list[Tensor]:
    tensors: list[Tensor] = []
    homes: dict[str, Path] = {}
    for path, entries, _ in parts:
        with blame(path):
            check_tensor_count(len(homes) + len(entries))
            for entry in entries:
                if entry.name in homes:
                    other = quote(homes[entry.name].name)
                    raise FormatError(f"tensor {quote(entry.name)} is also in {other}")
                homes[entry.name] = path
                if not wanted(entry.name):
                    continue
                if not isinstance(entry, Tensor):
                    raise about_tensor(entry.name, f"{entry.cause} {_HOW_TO_SKIP}")
                tensors.append(entry)
    return sorted(tensors, key=lambda tensor: tensor.name)


def _check_total_size(tensors: list[Tensor], files: Files) -> None:
    inflated = {t.store for t in tensors if isinstance(t.store, Stream) and t.store.is_inflated}
    limit = max_tensor_bytes(files.size + sum(stream.size for stream in inflated))
    if (total := sum(tensor.nbytes for tensor in tensors)) > limit:
        raise about_tensor(
            max(tensors, key=lambda tensor: tensor.nbytes).name,
            f"it expands its storage or repeats it, and the tensors come to {total} bytes, "
            f"over the limit of {limit} {_HOW_TO_SKIP}",
        )
