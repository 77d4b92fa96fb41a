"""Writes the files of the Python package that name every operation. scripts/generate.py calls it.

Type checkers and editors cannot see names that are made at run time, so these are source files.
"""

import ast
import runpy
import textwrap
from pathlib import Path
from typing import Any

import docstrings

PACKAGE = Path(__file__).resolve().parents[1] / "python" / "tenfold"

Row = dict[str, Any]

_NOTICE = "# Written by `make generate` from src/core/operations.cc. Do not edit."

# Each front end gives these to its users through a function that is written by hand.
_WRAPPED = ("stats", "hash_xor", "hash_ordered")


_BY_MODE = "Reduce by a cuDNN mode, given by name (in any case) or number."
_ONLY_XARRAY = {
    "median": "The median.",
    "idxmin": "The label of the first least element.",
    "idxmax": "The label of the first greatest element.",
}
# An option that is not listed has the type of its default, or is an array.
_ANNOTATIONS = {
    "dtype": "DTypeLike | None",
    "nan_policy": "NanPolicy",
    "correction": "float",
    "groups": "SupportsIndex | None",
}


def files(table: dict[str, list[Row]]) -> dict[Path, str]:
    operations, options = table["operations"], table["options"]
    of_modes = [name for op in operations if op["cudnn_mode"] for name in op["options"]]
    reduce = {"name": "reduce", "summary": _BY_MODE, "options": of_modes, "results": ["value"]}
    public = [op for op in operations if op["name"] not in _WRAPPED]
    names = sorted(op["name"] for op in [*public, reduce])
    return {
        PACKAGE / "_reductions.py": _plain(names),
        PACKAGE / "_reductions.pyi": _stub(names, [*operations, reduce], options),
        PACKAGE.parent / "src/generated/docstrings.h": _built_in([*operations, reduce], options),
        PACKAGE / "distributed" / "_reductions.py": _distributed(names, [*public, reduce]),
        PACKAGE / "torch" / "_reductions.py": _torch(public),
        PACKAGE / "xarray" / "_reductions.py": _xarray(public),
    }


def _plain(names: list[str]) -> str:
    imported = "".join(f"    {name},\n" for name in sorted([*names, *_WRAPPED]))
    return _module(
        "The extension's reductions. _reductions.pyi has their types.",
        f"from tenfold._core import (  # noqa: F401\n{imported})",
        names,
    )


def _stub(names: list[str], operations: list[Row], options: list[Row]) -> str:
    functions = [
        _function(op["name"], _parameters(op, options), _returns(op), _docstring(op, options))
        for op in operations
    ]
    imports = "from typing import SupportsIndex\n\n"
    imports += (
        "from tenfold._types import Array, ArrayLike, Arrays, Axis, DTypeLike, NanPolicy, Shape"
    )
    return _module("The types of the reductions.", imports, names) + "\n" + "\n".join(functions)


def _parameters(op: Row, options: list[Row]) -> list[str]:
    spelled = ["x: ArrayLike | Arrays", "axis: Axis = None", "*", "keepdims: bool = False"]
    if op["name"] == "reduce":
        spelled.insert(1, "mode: str | int")
        spelled.insert(4, "out_shape: Shape | None = None")
    for option in options:
        if (name := option["name"]) in op["options"]:
            default = ast.literal_eval(option["default"])
            usual = "ArrayLike | None" if default is None else type(default).__name__
            text = repr(default).replace("'", '"')
            spelled.append(f"{name}: {_ANNOTATIONS.get(name, usual)} = {text}")
            spelled += [f"out: {_returns(op)} | None = None"] if name == "dtype" else []
    return spelled


def _returns(op: Row) -> str:
    return {1: "Array", 2: "tuple[Array, Array]"}.get(len(op["results"]), "tuple[Array, ...]")


def _docstring(op: Row, options: list[Row]) -> str:
    if op["name"] in _WRAPPED:
        return str(op["summary"])
    names = [each.partition(":")[0] for each in _parameters(op, options) if each != "*"]
    return docstrings.plain(op, names, options)


def _built_in(operations: list[Row], options: list[Row]) -> str:
    texts = "".join(f'    R"doc({_docstring(op, options)})doc",\n' for op in operations)
    return f"""\
// The docstring of each operation's function, and then that of `reduce`.
{_NOTICE.replace("#", "//")}
#pragma once

#include <array>

namespace tenfold::python {{

inline constexpr std::array kDocstrings{{
{texts}}};

}}  // namespace tenfold::python
"""


def _distributed(names: list[str], operations: list[Row]) -> str:
    imports = "from tenfold import _reductions\n"
    imports += "from tenfold.distributed._functions import for_dtensors"
    functions = (
        f"{op['name']} = for_dtensors(\n    _reductions.{op['name']},\n"
        f"{_quoted(docstrings.of_dtensors(op))},\n)\n"
        for op in operations
    )
    return _module("The reductions of DTensors.", imports, names) + "\n" + "".join(functions)


def _xarray(operations: list[Row]) -> str:
    rows = [op for op in operations if len(op["results"]) == 1]
    rows += [{"name": k, "summary": v, "results": ["value"]} for k, v in _ONLY_XARRAY.items()]
    parameters = ["self", "dim: Dims = None", "*", "by: Labels = None", "weights: Labels = None"]
    parameters += ["skipna: bool | None = True", "keep_attrs: bool = False", "**options: Any"]
    passed = "dim, by, weights, skipna, keep_attrs, options"
    methods = (
        _function(op["name"], parameters, "T", docstrings.of_xarray(op))
        + f'    return self._reduce("{op["name"]}", {passed})\n'
        for op in rows
    )
    imports = "from typing import Any\n\nfrom tenfold.xarray._base import Base, Dims, Labels, T"
    head = _module("The accessor's method for each reduction.", imports, ["Reductions"])
    return f"{head}\n\nclass Reductions(Base[T]):\n" + textwrap.indent("\n".join(methods), "    ")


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
    return _function(name, parameters, returns, docstrings.of_torch(op)) + prelude + body


def _torch_tuple(op: Row) -> str:
    """The one in `torch.return_types` that has the names of these results."""
    if op["results"] == ["min", "max"]:
        return "aminmax"
    return "min" if op["name"].startswith("min") else "max"


def _module(summary: str, imports: str, names: list[str]) -> str:
    listed = "".join(f'    "{name}",\n' for name in names)
    return f'{_NOTICE}\n"""{summary}"""\n\n{imports}\n\n__all__ = [\n{listed}]\n'


def _function(name: str, parameters: list[str], returns: str, docstring: str) -> str:
    """A parameter a line, with a comma after the last, is a layout that the formatter keeps."""
    listed = "".join(f"    {parameter},\n" for parameter in parameters)
    return f"def {name}(\n{listed}) -> {returns}:\n{_quoted(docstring)}\n"


def _quoted(docstring: str) -> str:
    return textwrap.indent(
        f'"""{docstring}\n"""' if "\n" in docstring else f'"""{docstring}"""', "    "
    )
