"""The API reference has every public name, and the table of equivalent calls is true."""

import importlib
import inspect
import math
import re
import types

import numpy as np
import pytest
import torch

import tenfold
from manual import ROOT, public_names


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def parameters(function):
    """As the reference spells them."""
    spelled = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in spelled:
            spelled.append("*")
        if parameter.default is not parameter.empty:
            default = "..." if callable(parameter.default) else repr(parameter.default)
            spelled.append(f"{parameter.name}={default}".replace("'", '"'))
        elif parameter.kind == parameter.VAR_KEYWORD:
            spelled.append(f"**{parameter.name}")
        elif parameter.name != "self":
            spelled.append(parameter.name)
    return spelled


# Callers do not build these, or they have a page of their own.
NAMED_ONLY = {"Stats", "Comparison", "Tensor", "CheckpointError", "Partial"}


@pytest.mark.parametrize("module", ["", ".sparse", ".mlir", ".checkpoint", ".testing"])
def test_every_python_name_is_in_the_reference(module):
    reference = page("python.md")
    shared = re.search(r"^tenfold\.OP\((.*)\)$", reference, re.M)[1].split(", ")
    names = public_names(importlib.import_module(f"tenfold{module}"))
    assert names
    for name, item in names.items():
        assert re.search(rf"`{name}[`(]", reference), name
        if isinstance(item, types.BuiltinFunctionType):
            assert set(shared) <= set(parameters(item)), name
            notes = " ".join(re.findall(rf"^- [^\n]*`{name}[`(].*", reference, re.M))
            assert [p for p in parameters(item) if p not in shared and p not in notes] == [], name
        elif name not in NAMED_ONLY:
            members = public_names(item) if inspect.isclass(item) else {}
            calls = {f"{name}.{key}": member for key, member in members.items() if callable(member)}
            for label, function in {name: item, **calls}.items():
                assert f"`{label}({', '.join(parameters(function))})`" in reference


def test_every_c_function_is_in_the_reference():
    header = (ROOT / "include/tenfold/c.h").read_text("utf-8")
    functions = set(re.findall(r"\btenfold_(\w+)\(", header))
    assert "reduce_into" in functions
    assert {name for name in functions if f"`{name}`" not in page("c.md")} == set()


def test_every_header_is_in_the_reference():
    headers = {path.name for path in (ROOT / "include/tenfold").glob("*.h")}
    assert {name for name in headers if f"`{name}`" not in page("cpp.md")} == set()


def equivalent_calls():
    table = page("migrating.md").split("## NumPy and PyTorch")[1].split("###")[0]
    for row in re.findall(r"^\| `.*", table, re.M):
        ours, *others = (cell.strip(" `") for cell in row.strip("|").split("|"))
        for library, theirs in zip((np, torch), others, strict=True):
            if theirs:
                yield pytest.param(ours, library, theirs, id=theirs)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(("ours", "library", "theirs"), list(equivalent_calls()))
def test_equivalent_calls(ours, library, theirs):
    x = np.float32([[2, -3, 0, 0.5], [0, 0, 0, 0], [5, 1, 5, -1], [math.nan, 4, math.nan, 1]])
    for axis in (0, 1):
        names = {"np": np, "torch": torch, "inf": math.inf, "a": axis}
        names |= {"x": library.asarray(x), "m": library.asarray(x > 0)}
        results = eval(f"tenfold.{ours}", {"tenfold": tenfold, **names}), eval(theirs, names)
        parts = (result if isinstance(result, tuple) else (result,) for result in results)
        for got, expected in zip(*parts, strict=True):
            assert (type(got), got.dtype, got.shape) == (
                type(expected),
                expected.dtype,
                expected.shape,
            )
            if "hash" in ours:
                assert got.tolist() == expected.tolist()
            else:
                np.testing.assert_allclose(got, expected, rtol=1e-6)
