"""The components that a model says it has. A copy that was cut short lacks the weights of some."""

import re
from collections.abc import Callable, Collection, Iterator
from posixpath import dirname, join, normpath, split
from typing import NamedTuple

from tenfold.checkpoint.errors import CheckpointError, quote

from .contents import Contents, is_in
from .layout import Layout

_WEIGHTLESS = re.compile("Scheduler|Tokenizer|Processor|Extractor|Guid")
_MODULE_WITH_WEIGHTS = re.compile(
    r"sentence_transformers\..*"
    r"(Transformer|CLIPModel|Dense|LayerNorm|CNN|LSTM|Embeddings?|AutoEncoder|LayerPooling)"
)


def _of_pipeline(index: object) -> Iterator[str]:
    for folder, entry in index.items() if isinstance(index, dict) else ():
        match entry:
            case [str(), str(kind)] if folder != "_class_name" and not _WEIGHTLESS.search(kind):
                yield folder


def _of_modules(modules: object) -> Iterator[str]:
    for entry in modules if isinstance(modules, list) else ():
        match entry:
            case {"path": str(folder), "type": str(kind)} if _MODULE_WITH_WEIGHTS.fullmatch(kind):
                yield folder


class _Declaration(NamedTuple):
    mark: str
    """Text that shows a file of this name to be the library's, even if it is damaged."""
    folders: Callable[[object], Iterator[str]]


_DECLARATIONS = {
    "model_index.json": _Declaration("_class_name", _of_pipeline),
    "modules.json": _Declaration("sentence_transformers.", _of_modules),
}


def require_components(contents: Contents, layout: Layout, excluded: Collection[str]) -> None:
    """Raises if a component has no weights, as after a download that was cut short."""
    exports = [each.folder[:-1] for each in layout.sets if each.name.format.is_export]
    settled = {
        *(each.folder[:-1] for each in layout.sets if "model" in each.name.stem),
        *exports,
        *map(dirname, exports),  # the libraries look in onnx/, too
        *(dirname(path) for path in excluded if path in layout.passed_over and path[-1] != "/"),
    }
    for folder, declaration in _components(contents, layout):
        if folder not in settled and not any(is_in(f"{folder}/", path) for path in excluded):
            what = quote(f"{folder}/") if folder else "the main model"
            advice = f"--exclude {what if folder else quote(declaration)} goes on without them"
            cause = f"the weights of {what} are missing ({advice})"
            raise CheckpointError(contents.root / declaration, cause)


def _components(contents: Contents, layout: Layout) -> Iterator[tuple[str, str]]:
    """Each folder that must have weights, without its slash, and the file that says so."""
    spare = tuple(path for path in layout.passed_over if path.endswith("/"))
    occupied = set(map(dirname, contents.listing))
    for path in sorted(contents.listing):
        home, name = split(path)
        if not (declaration := _DECLARATIONS.get(name)) or path.startswith(spare):
            continue
        for inner in declaration.folders(contents.read_json(path, declaration.mark)):
            folder = normpath(join("/", home, inner)).lstrip("/")
            # A class of the user's own may keep its settings, and nothing else, under any name.
            if folder not in occupied or join(folder, "config.json") in contents.listing:
                yield folder, path
