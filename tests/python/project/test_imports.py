"""The package's modules form layers: none imports, at any depth, one that imports it."""

import ast
import graphlib
import re
from importlib.util import resolve_name

import pytest

from manual import ROOT

PYTHON = ROOT / "python"


def imported_by(path, package, modules):
    """Imports inside functions count too, since they only postpone a cycle."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in modules else source


def find_cycle(root):
    paths = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for path in [*root.rglob("*.pyi"), *root.rglob("*.py")]
    }
    graph = {
        name: set(imported_by(path, ".".join(path.parent.relative_to(root).parts), paths))
        for name, path in paths.items()
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return set(error.args[1])
    return None


def test_the_package_has_no_cycle():
    assert (PYTHON / "tenfold" / "__init__.py").exists()
    assert find_cycle(PYTHON) is None


def test_the_extension_imports_none_of_the_package():
    sources = "".join(path.read_text("utf-8") for path in (PYTHON / "src").glob("*.*"))
    imported = re.findall(r'import_\(\s*"(\w+)', sources)
    assert "numpy" in imported
    assert "tenfold" not in imported


@pytest.mark.parametrize(
    "statement",
    ["import p.high", "from p import high", "from . import high", "from .high import f"],
)
def test_a_cycle_inside_a_function_is_found(tmp_path, statement):
    (tmp_path / "p").mkdir()
    (tmp_path / "p" / "high.py").write_text("from p.low import g")
    (tmp_path / "p" / "low.py").write_text(f"def g():\n    {statement}")
    assert find_cycle(tmp_path) == {"p.high", "p.low"}
