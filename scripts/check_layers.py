"""Check that the includes between the folders of src/ go one way."""

import re
import sys
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path, PurePath

SOURCE = Path(__file__).resolve().parent.parent / "src"
INCLUDE = re.compile(r'^\s*#\s*include\s+"(?!tenfold/)([^"]+)"', re.MULTILINE)

# What each layer stands on. It may include those, whatever they may include, and the public
# headers. A folder that is not listed belongs to the layer around it.
BELOW: dict[str, tuple[str, ...]] = {
    "os": (),
    "core": ("os",),
    "reducers": ("core",),
    "sparse": ("reducers",),
    "mlir": ("core",),
    "cpu": ("reducers",),
    "cpu/compare": ("cpu",),
    "cpu/histogram": ("cpu",),
    "cpu/model": ("cpu",),
    "cpu/select": ("cpu",),
    "cpu/sort": ("cpu",),
    "cpu/unique": ("cpu/sort",),
    "cpu/sparse": ("cpu/sort", "sparse"),
    "gpu": ("sparse",),
    "ops": (
        *("cpu/compare", "cpu/histogram", "cpu/model", "cpu/select", "cpu/unique", "cpu/sparse"),
        *("gpu", "mlir"),
    ),
    "c": (),
}


def layer_of(file: PurePath) -> str | None:
    return next((str(folder) for folder in file.parents if str(folder) in BELOW), None)


def allowed_layers() -> dict[str, set[str]]:
    """Raises CycleError if the table itself has a cycle."""
    allowed: dict[str, set[str]] = {}
    for layer in TopologicalSorter(BELOW).static_order():
        allowed[layer] = {layer}.union(*(allowed[lower] for lower in BELOW[layer]))
    return allowed


def faults() -> Iterator[str]:
    allowed = allowed_layers()
    for path in sorted(SOURCE.rglob("*")):
        if path.suffix not in (".h", ".cc", ".cu"):
            continue
        file = path.relative_to(SOURCE)
        layer = layer_of(file)
        if layer is None:
            yield f"src/{file}: its folder is missing from the table in {Path(__file__).name}"
            continue
        for header in INCLUDE.findall(path.read_text()):
            if ".." in header or layer_of(PurePath(header)) not in allowed[layer]:
                yield f"src/{file}: {layer}/ may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
