"""Every public function has a docstring with an example that is true, and has types."""

import ast
import doctest
import importlib
import inspect
import subprocess
import sys
import typing

import numpy as np
import pytest
import torch
import xarray as xr
from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh

import tenfold
from manual import ROOT, public_names

MODULES = [
    "",
    "sparse",
    "mlir",
    "checkpoint",
    "testing",
    "torch",
    "torch.sparse",
    "distributed",
    "xarray",
]
STUB = ast.parse((ROOT / "python/tenfold/_reductions.pyi").read_text("utf-8"))
STUBS = {node.name: node for node in STUB.body if isinstance(node, ast.FunctionDef)}


def public_functions():
    for module in MODULES:
        owner = importlib.import_module(f"tenfold.{module}".rstrip("."))
        for name, item in public_names(owner).items():
            if not callable(item) or name.endswith("Error"):
                continue
            label = f"{owner.__name__}.{name}"
            yield pytest.param(item, id=label)
            # The other methods of a stored tensor are the command's own.
            members = ["pieces"] if name == "Tensor" else dir(item) if inspect.isclass(item) else []
            for key in members:
                member = getattr(item, key)
                if not key.startswith("_") and inspect.isroutine(member):
                    yield pytest.param(member, id=f"{label}.{key}")


@pytest.fixture(scope="module")
def names():
    """What an example may take as imported. `mesh` has a single rank."""
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    threads = tenfold.get_num_threads()
    modules = {"np": np, "torch": torch, "xr": xr, "tenfold": tenfold}
    mesh = init_device_mesh("cpu", (1,))
    yield modules | {"mesh": mesh, "Shard": Shard, "distribute_tensor": distribute_tensor}
    tenfold.set_num_threads(threads)
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize("function", public_functions())
def test_the_example_is_true(function, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    test = doctest.DocTestParser().get_doctest(function.__doc__ or "", dict(names), "", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert attempted
    assert not failed


@pytest.mark.parametrize("function", public_functions())
def test_the_annotations_can_be_read(function):
    """The types of the built-in reductions, and of their forms for DTensors, are in a stub."""
    if inspect.isfunction(function) and function.__module__ != "tenfold.distributed":
        hints = typing.get_type_hints(function)
        assert {*inspect.signature(function).parameters, "return"} - {"self"} <= set(hints)
    else:
        assert inspect.signature(function) is not None
    if inspect.isbuiltin(function):
        stub = STUBS[function.__name__].args
        typed = [each.arg for each in (*stub.args, *stub.kwonlyargs) if each.annotation]
        assert typed == list(inspect.signature(function).parameters)


def test_a_type_checker_takes_right_calls_and_finds_wrong_ones(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "import numpy as np, tenfold",
        "x = np.ones((2, 3))",
        "tenfold.mean(x, (0, 1), where=x > 0, dtype=np.float32, nan_policy='omit')",
        "tenfold.norm2({'w': x}), tenfold.sum([1, 2]), tenfold.sum(b'ab'), tenfold.stats(x).mean",
        "values, indices = tenfold.max_with_index(x, np.int64(1))",
        "tenfold.sum(x, nan_policy='skip')  # wrong",
        "tenfold.sum(x, dim=1)  # wrong",
        "tenfold.sum(None)  # wrong",
        "tenfold.top_k(x, 1.5)  # wrong",
        "one, two, three = tenfold.minmax(x)  # wrong",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    (tmp_path / "mypy.ini").write_text("[mypy]\n[mypy-torch.*,dask.*,jax.*]\nfollow_imports = skip")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "use.py"]
    found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    faulty = {int(line.split(":")[1]) for line in found.splitlines() if ": error:" in line}
    assert faulty == {i for i, line in enumerate(lines, 1) if line.endswith("# wrong")}, found
