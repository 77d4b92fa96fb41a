"""Fetch a model's weights from Hugging Face."""

import os
import re
from pathlib import Path

from .errors import CheckpointError, blame, first_line
from .files import map_file
from .shards import FILE_SUFFIXES, INDEX_SUFFIX, choose_files, read_index

_MODEL_NAME = re.compile(r"(\w[\w.-]*)/\w[\w.-]*", re.ASCII)
_PATH_SUFFIXES = (*FILE_SUFFIXES, ".json")
_USUAL_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


def is_model_name(source: str) -> bool:
    """Whether `source` is an owner/name that does not look like a path, even a mistyped one."""
    match = _MODEL_NAME.fullmatch(source)
    return bool(match and not os.path.lexists(match[1]) and not source.endswith(_PATH_SUFFIXES))


def download(model: str) -> list[Path]:
    """Bring the weights into the Hugging Face cache, and return the files to read."""
    try:
        return _download(model)
    except CheckpointError:
        raise
    except Exception as error:  # the client's HTTP library, and so its errors, vary by version
        if cached := _find_cached(model):
            return [cached]
        cause = f"no such file or directory, and {_explain(error)}"
        raise CheckpointError(model, cause) from error


def _download(model: str) -> list[Path]:
    import huggingface_hub  # slow to import, and local files do not need it

    listing = huggingface_hub.list_repo_files(model)
    with blame(model):
        names = choose_files(listing)
    paths = [Path(huggingface_hub.hf_hub_download(model, name)) for name in names]
    for path in paths:
        if path.name.endswith(INDEX_SUFFIX):
            with blame(path):
                shards = read_index(map_file(path))
            # Reading the index reports a shard that the model lacks.
            for shard in sorted(shards.keys() & listing):
                huggingface_hub.hf_hub_download(model, shard)
    return paths


def _find_cached(model: str) -> Path | None:
    """Weights from an earlier download, for when the hub is out of reach."""
    import huggingface_hub

    for name in (weights + suffix for weights in _USUAL_WEIGHTS for suffix in (INDEX_SUFFIX, "")):
        try:
            path = huggingface_hub.try_to_load_from_cache(model, name)
        except (OSError, ValueError):  # an unreadable cache, or a name that the hub forbids
            return None
        if isinstance(path, str):
            return Path(path)
    return None


def _explain(error: Exception) -> str:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    if isinstance(error, GatedRepoError):
        return "the Hugging Face model is gated (accept its terms, then set HF_TOKEN)"
    if isinstance(error, RepositoryNotFoundError):
        return "no such Hugging Face model (a private one needs HF_TOKEN)"
    return f"fetching it as a Hugging Face model failed: {first_line(error)}"
