"""Writes the Python files that name every operation. scripts/generate.py calls it.

Type checkers and editors cannot see names that are made at run time, so these are source files.
"""

import ast
import runpy
import textwrap
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1] / "python" / "tenfold"

Row = dict[str, Any]

_NOTICE = "# Written by `make generate` from src/core/operations.cc. Do not edit."

# Each front end gives these to its users through a function that is written by hand.
_WRAPPED = ("stats", "hash_xor", "hash_ordered")


def files(table: dict[str, list[Row]]) -> dict[Path, str]:
    operations = table["operations"]
    public = [op for op in operations if op["name"] not in _WRAPPED]
    names = sorted(["reduce", *(op["name"] for op in public)])
    return {
        PACKAGE / "_reductions.py": _plain(names),
        PACKAGE / "_reductions.pyi": _stub(names, operations, table["options"]),
        PACKAGE / "distributed" / "_reductions.py": _distributed(names),
        PACKAGE / "torch" / "_reductions.py": _torch(public),
    }


def _plain(names: list[str]) -> str:
    imported = "".join(f"    {name},\n" for name in sorted([*names, *_WRAPPED]))
    return _module(
        "The extension's reductions. _reductions.pyi has their types.",
        f"from tenfold._core import (  # noqa: F401\n{imported})",
        names,
    )


def _stub(names: list[str], operations: list[Row], options: list[Row]) -> str:
    def keywords(taken: list[str]) -> list[str]:
        spelled = ["keepdims: bool = False"]
        for option in options:
            if option["name"] in taken:
                spelled.append(_keyword(option))
                spelled += ["out: Any = None"] if option["name"] == "dtype" else []
        return spelled

    x, axis = "x: Any", "axis: _core.Axis = None"
    functions = [
        _function(op["name"], [x, axis, "*", *keywords(op["options"])], "Any", op["summary"])
        for op in operations
    ]
    of_modes = [name for op in operations if op["cudnn_mode"] for name in op["options"]]
    by_mode = [x, "mode: str | int", axis, "*", "out_shape: _core.Shape | None = None"]
    functions.append(
        _function("reduce", [*by_mode, *keywords(of_modes)], "Any", "Reduce by a cuDNN mode.")
    )
    imports = "from typing import Any\n\nfrom tenfold import _core"
    return _module("The types of the reductions.", imports, names) + "\n" + "\n".join(functions)


def _keyword(option: Row) -> str:
    """An option's type follows from its default. The words for a choice are listed in _core.pyi."""
    name, default = option["name"], ast.literal_eval(option["default"])
    if isinstance(default, str):
        return f'{name}: _core.{name.title().replace("_", "")} = "{default}"'
    annotation = "Any" if default is None else "bool" if isinstance(default, bool) else "float"
    return f"{name}: {annotation} = {default}"


def _distributed(names: list[str]) -> str:
    imports = "from tenfold import _reductions\n"
    imports += "from tenfold.distributed._functions import for_dtensors"
    lines = "".join(f"{name} = for_dtensors(_reductions.{name})\n" for name in names)
    return _module("The reductions of DTensors.", imports, names) + "\n" + lines


def _torch(operations: list[Row]) -> str:
    imports = textwrap.dedent("""\
        import torch
        from torch import Tensor

        from tenfold.torch._library import call
        from tenfold.torch._operations import Dim""")
    names = sorted(op["name"] for op in operations)
    keywords = runpy.run_path(str(PACKAGE / "torch" / "_keywords.py"))
    head = _module("The reductions with torch's arguments.", imports, names)
    return "\n\n".join([head, *(_torch_function(op, keywords) for op in operations)])


def _torch_function(op: Row, keywords: dict[str, Any]) -> str:
    name = op["name"]
    taken = {key: keyword for key, keyword in keywords["KEYWORDS"].items() if key in op["options"]}
    parameters = ["x: Tensor", "dim: Dim = None", "keepdim: bool = False", "*"]
    parameters += [f"{key}: {each.annotation} = {each.default}" for key, each in taken.items()]
    selecting = keywords["SELECTING"]
    parameters += [
        f"{key}: {each.annotation} = None"
        for key, each in selecting.items()
        if key in op["options"]
    ]
    selection = ", ".join(key if key in op["options"] else "None" for key in selecting)
    options = ", ".join(f'"{key}": {key}' for key in taken)
    prelude = f"    options = {{{options}}}\n    selection = ({selection})\n"
    called = f'call("{name}", x, dim, keepdim, options, *selection)'
    if len(op["results"]) == 1:
        returns, body = "Tensor", f"    result: Tensor = {called}\n    return result\n"
    else:
        returns = f"torch.return_types.{_torch_tuple(op)}"
        body = f"    results = {called}\n    return {returns}(results)\n"
    return _function(name, parameters, returns, op["summary"]) + prelude + body


def _torch_tuple(op: Row) -> str:
    """The one in `torch.return_types` that has the names of these results."""
    if op["results"] == ["min", "max"]:
        return "aminmax"
    return "min" if op["name"].startswith("min") else "max"


def _module(summary: str, imports: str, names: list[str]) -> str:
    listed = "".join(f'    "{name}",\n' for name in names)
    return f'{_NOTICE}\n"""{summary}"""\n\n{imports}\n\n__all__ = [\n{listed}]\n'


def _function(name: str, parameters: list[str], returns: str, summary: str) -> str:
    """A parameter a line, with a comma after the last, is a layout that the formatter keeps."""
    listed = "".join(f"    {parameter},\n" for parameter in parameters)
    text = textwrap.fill(f'"""{summary}"""', 100, initial_indent="    ", subsequent_indent="    ")
    return f"def {name}(\n{listed}) -> {returns}:\n{text}\n"
