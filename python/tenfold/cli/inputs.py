"""The tensors that a command takes, and an account of all that it left out."""

from argparse import Namespace
from collections.abc import Collection
from fnmatch import fnmatchcase

from tenfold.checkpoint import CheckpointError, Tensor
from tenfold.checkpoint.errors import blame, quote_all
from tenfold.checkpoint.sources import open_checkpoint
from tenfold.checkpoint.storage.watch import Watch

from .renaming import Renaming


class Inputs:
    def __init__(self, arguments: Namespace, watch: Watch, *, may_be_empty: bool) -> None:
        self._filters: list[str] = arguments.filter
        self._exclusions: list[str] = arguments.exclude
        self._renaming = Renaming(arguments.strip_prefix, arguments.rename)
        self._dequantize: bool = arguments.dequantize
        self._unmatched = list(self._filters)
        self._watch, self._may_be_empty = watch, may_be_empty
        self.is_partial = bool(self._filters or self._exclusions)
        self.tensors: list[Tensor] = []
        self.passed_over: dict[str, str] = {}
        """Why each of these files and folders was not read."""
        self.notices: list[str] = []

    def wants(self, stored_name: str) -> bool:
        name = self._renaming.of(stored_name)
        if self._unmatched:
            self._unmatched = [each for each in self._unmatched if not _matches(name, [each])]
        if self._filters and not _matches(name, self._filters):
            return False
        # A message that advises --exclude gives the stored name.
        return not self._exclusions or not any(
            _matches(each, self._exclusions) for each in {name, stored_name}
        )

    def load(self, *sources: str, listed: Collection[str] = ()) -> list[list[Tensor]]:
        """The tensors of each source. `listed` are the wanted names of a manifest."""
        loaded = []
        for source in sources:
            tensors, passed_over, notice = open_checkpoint(
                source,
                self.wants,
                watch=self._watch,
                excluded=self._exclusions,
                listed=listed,
                is_compared=bool(listed) or len(sources) > 1,
                dequantize=self._dequantize,
            )
            with blame(source):
                tensors = self._renaming.apply(tensors)
            loaded.append(tensors)
            self.tensors += tensors
            folder = f"{source.removesuffix('/')}/" if len(sources) > 1 else ""
            self.passed_over |= {folder + path: why for path, why in passed_over.items()}
            self.notices += [notice] if notice else []
        if cause := self._fault(is_empty=not self.tensors and not listed):
            raise CheckpointError(sources[0], cause)
        return loaded

    def _fault(self, *, is_empty: bool) -> str | None:
        """Neither a mistyped pattern nor the wrong file may let a gate pass."""
        if is_empty and self.is_partial:
            given = f" {quote_all(self._unmatched)}" if self._unmatched else ""
            return f"no tensor is left by --filter{given} and --exclude"
        if self._unmatched:
            return f"no tensor matches --filter {quote_all(self._unmatched)}"
        return "it holds no tensors" if is_empty and not self._may_be_empty else None


def _matches(name: str, patterns: list[str]) -> bool:
    return any(pattern in name or fnmatchcase(name, pattern) for pattern in patterns)
