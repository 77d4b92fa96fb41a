"""`--strip-prefix` and `--rename`: give a tensor the same name on both sides of a comparison."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tenfold.checkpoint import Tensor
from tenfold.checkpoint.errors import FormatError, quote


class Renaming(NamedTuple):
    prefixes: Sequence[str]
    replacements: Sequence[tuple[str, str]]

    def of(self, name: str) -> str:
        for prefix in self.prefixes:
            name = name.removeprefix(prefix)
        for old, new in self.replacements:
            # Given layer=layers, the side that already has "layers" must keep it.
            parts = name.split(new) if old in new else [name]
            name = new.join(part.replace(old, new) for part in parts)
        return name

    def apply(self, tensors: list[Tensor]) -> list[Tensor]:
        if not self.prefixes and not self.replacements:
            return tensors
        holders: dict[str, Tensor] = {}
        for tensor in tensors:
            if (rival := holders.setdefault(name := self.of(tensor.name), tensor)) is not tensor:
                both = f"{quote(rival.name)} and {quote(tensor.name)}"
                raise FormatError(f"{both} would both be called {quote(name)}")
        return [replace(tensor, name=name) for name, tensor in holders.items()]
