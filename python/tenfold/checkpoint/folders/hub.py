"""Fetch a model's files from Hugging Face, all from one commit."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote as quote_for_url

from tenfold.checkpoint.errors import CheckpointError, FormatError, first_line, quote
from tenfold.checkpoint.formats.table import split_suffix

from .contents import list_folder

_SCHEME = "hf://"
_SHORT_NAME = re.compile(r"((\w[\w.-]*)/\w[\w.-]*)(?:@(\S+))?", re.ASCII)


def is_model_name(source: str) -> bool:
    """Whether `source` names a model, and does not look like a path, even a mistyped one."""
    if not (match := _SHORT_NAME.fullmatch(source)):
        return source.startswith(_SCHEME)
    is_file_name = split_suffix(source) is not None or source.endswith(".json")
    return not is_file_name and not os.path.lexists(match[2])


class Model:
    """A file or folder of a repository. Each file is downloaded when it is first needed."""

    def __init__(self, source: str) -> None:
        import huggingface_hub  # slow to import, and local files do not need it

        self._source = source
        self.notice: str | None = None
        self._has_access = False
        with self._explained():
            uri = huggingface_hub.parse_hf_uri(_as_uri(source))
            self._id, self._type = uri.id, uri.type
            self._revision = uri.revision or huggingface_hub.constants.DEFAULT_REVISION
            try:
                self._commit = self._ask_for_commit()
            except Exception as error:
                if not _is_unreachable(error):
                    raise
                self._root = self._cached_snapshot(error)
                self._commit = self._root.name
                cached = f"using the cached copy of commit {self._commit}"
                self.notice = f"{source}: the hub cannot be reached, so {cached}"
            else:
                self._root = self._snapshot(self._commit, local_files_only=False)
            self._names = self._list_files()

        inner = uri.path_in_repo.removesuffix("/")
        self.path = self._root / inner
        self.listing: set[str] | None = None
        """The files below `path`, unless it is a file."""
        if inner not in self._names:
            folder = f"{inner}/" if inner else ""
            self.listing = {n.removeprefix(folder) for n in self._names if n.startswith(folder)}
            if inner and not self.listing:
                raise FormatError(f"the Hugging Face model has no file or folder {quote(inner)}")

    def fetch(self, path: Path) -> None:
        """Does nothing for a file that the commit lacks."""
        import huggingface_hub

        if (name := os.path.relpath(path, self._root)) not in self._names:
            return
        if self.notice is not None:
            if not path.exists():
                cause = f"the hub cannot be reached, and the cache lacks {quote(name)}"
                raise CheckpointError(self._source, cause)
            return
        with self._explained():
            if not self._has_access:
                self._ask_for_access(name)
            huggingface_hub.hf_hub_download(
                self._id, name, repo_type=self._type, revision=self._commit
            )
            self._remember_commit()

    def _ask_for_commit(self) -> str:
        import huggingface_hub

        timeout = huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT
        info = huggingface_hub.repo_info(
            self._id, repo_type=self._type, revision=self._revision, timeout=timeout
        )
        if not re.fullmatch("[0-9a-f]{40}", commit := str(info.sha)):
            raise ValueError(f"the hub gave {quote(commit)} as its commit")
        return commit

    def _ask_for_access(self, name: str) -> None:
        """A gated model lists its files to anyone, and the client takes a cached one unasked."""
        import huggingface_hub

        url = huggingface_hub.hf_hub_url(
            self._id, name, repo_type=self._type, revision=self._commit
        )
        huggingface_hub.get_hf_file_metadata(url)
        self._has_access = True

    def _snapshot(self, revision: str, *, local_files_only: bool) -> Path:
        """The commit's folder in the cache. This saves the list of its files, and none of those."""
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        with disable_progress_bars():
            folder = snapshot_download(
                self._id,
                repo_type=self._type,
                revision=revision,
                allow_patterns=[],
                local_files_only=local_files_only,
            )
        return Path(folder)

    def _cached_snapshot(self, failure: Exception) -> Path:
        try:
            return self._snapshot(self._revision, local_files_only=True)
        except OSError:
            raise failure from None

    def _list_files(self) -> set[str]:
        from huggingface_hub import get_cached_repo_tree
        from huggingface_hub.errors import CachedRepoTreeNotFoundError

        try:
            tree = get_cached_repo_tree(self._id, repo_type=self._type, revision=self._commit)
        except CachedRepoTreeNotFoundError:
            if self.notice is None:
                raise
            # Libraries that fetch single files save no list of the rest.
            self.notice += ", which may lack some of its files"
            return list_folder(self._root)
        return {file.path for file in tree}

    def _remember_commit(self) -> None:
        """For when the hub is out of reach. The client does this only if it is given the branch."""
        ref = self._root.parents[1] / "refs" / self._revision
        with suppress(OSError):  # a cache may be read-only
            if self._revision != self._commit and not (
                ref.exists() and ref.read_text() == self._commit
            ):
                ref.parent.mkdir(parents=True, exist_ok=True)
                ref.write_text(self._commit)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the client's HTTP library, and so its errors, vary by version
            or_path = "" if self._source.startswith(_SCHEME) else "no such file or directory, and "
            raise CheckpointError(self._source, or_path + _explain(error)) from error


def _as_uri(source: str) -> str:
    if not (match := _SHORT_NAME.fullmatch(source)):
        return source
    revision = f"@{quote_for_url(match[3], safe='')}" if match[3] else ""
    return f"{_SCHEME}models/{match[1]}{revision}"


def _is_unreachable(error: Exception) -> bool:
    """As opposed to a refusal, after which an old copy must not stand in for the model."""
    if (response := getattr(error, "response", None)) is not None:
        return bool(response.status_code >= 500)
    # The client's HTTP library differs between its versions, but this class is in each.
    is_transport = any(kind.__name__ == "TransportError" for kind in type(error).__mro__)
    return is_transport or isinstance(error, ConnectionError)


def _explain(error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "the Hugging Face model is gated (accept its terms, then set HF_TOKEN)"
    if isinstance(error, errors.RepositoryNotFoundError):
        return "no such Hugging Face model (a private one needs HF_TOKEN)"
    if isinstance(error, errors.RevisionNotFoundError):
        return "the Hugging Face model has no such revision"
    return f"fetching it as a Hugging Face model failed: {first_line(error)}"
