"""What people save beside their weights in a torch file, and calls that must still be refused."""

import copyreg
import ctypes
import dataclasses
import enum
import functools
import operator
import os
import pickle
import subprocess
import sys
import tarfile
import types
import typing
import zoneinfo

import cloudpickle
import dill
import joblib
import numpy as np
import pandas as pd
import pytest
import torch
import torch.package
from tblib.pickling_support import unpickle_exception

from checkpoint_support import Calls, assert_holds, assert_refused, names, stored_bytes
from cli_support import rows_of
from tenfold.checkpoint import load

pytestmark = pytest.mark.filterwarnings("ignore")

X = torch.arange(6.0).reshape(2, 3)


class Trainer:
    @dataclasses.dataclass
    class Settings:
        start: torch.Tensor | None = None

    class Stage(enum.Enum):
        WARM_UP = 1


@pytest.fixture(params=[2, 5])
def save(request, tmp_path):
    def save(content, **options):
        torch.save(content, tmp_path / "model.pt", pickle_protocol=request.param, **options)
        return tmp_path / "model.pt"

    return save


BESIDE = {
    "nested dataclass": Trainer.Settings(),
    "nested enum": Trainer.Stage.WARM_UP,
    "frame": pd.DataFrame({"loss": [0.5], "run": ["a"], "kind": pd.Categorical(["b"])}),
    "series": pd.Series([1.0], pd.date_range("2020", periods=1, tz="Europe/Paris")),
    "times": [pd.Timestamp("2020", tz="UTC"), pd.Timedelta(1), pd.NaT, zoneinfo.ZoneInfo("UTC")],
    "annotations": [int | None, list[int], typing.Literal[1]],
    "text": [np.array(["a"], np.dtypes.StringDType()), np.array(["a"]), np.zeros(1, "M8[s]")],
    "helpers": [operator.itemgetter(1), ValueError("diverged")],
    "an error, once Dask is imported": Calls(unpickle_exception, ValueError, ("a",), None, None),
}


@pytest.mark.parametrize("other", BESIDE.values(), ids=BESIDE)
def test_other_objects_do_not_stop_the_read(save, other):
    [tensor] = load(save({"w": X, "other": other}), lambda name: not name.startswith("other"))
    assert (tensor.name, stored_bytes(tensor)) == ("w", X.numpy().tobytes())


def test_tensors_in_such_objects_are_found(save):
    assert_holds(save(Trainer.Settings(X)), {"start": X})
    assert len(rows_of("check", save(pd.DataFrame({"loss": [np.inf]})), status=1)) == 1


def test_a_tensordict_is_named_as_a_dict_is(save, monkeypatch):
    """As tensordict 0.16 pickles one. It does not install beside the oldest torch that we test."""
    module = types.ModuleType("tensordict._reductions")
    exec("def _make_td(kind, state): ...", vars(module))
    for name in ("tensordict", module.__name__):
        monkeypatch.setitem(sys.modules, name, module)

    def tensordict(**entries):
        return Calls(module._make_td, Trainer, {"_tensordict": entries, "_device": None})

    assert_holds(save(tensordict(a=tensordict(w=X), b=X + 1)), {"a.w": X, "b": X + 1})


def test_a_jagged_tensor(save):
    jagged = torch.nested.nested_tensor([X, X[:1]], layout=torch.jagged)
    assert_holds(save({"w": jagged}), {"w.values": jagged.values(), "w.offsets": jagged.offsets()})


@pytest.mark.parametrize("order", "CF")
def test_a_masked_array(save, order):
    x = np.ma.masked_invalid(np.array([[1, np.nan, 7e4], [4, 5, np.inf]], order=order))
    assert_holds(save({"w": x}), {"w": x.data, "w.mask": x.mask})
    assert rows_of("check", save({"w": x})) == {}
    x.mask[1, 2], x.mask[0, 2] = False, True
    row = rows_of("check", save({"w": x}), "--fits", "float16", status=1)["w"]
    assert (row["nan_count"], row["nonfinite_at"], row["overflow_count"]) == (0, [1, 2], 0)


def test_records_long_doubles_and_permuted_axes(save, tmp_path):
    inner = [("when", "M8[ms]"), ("pair", ">f4", (2,))]
    want = {
        "records": np.ones(300, [("id", "u1"), ("inner", inner), ("tag", "U2")]),
        "long": np.longdouble([1, 2]),
        "permuted": np.arange(24.0).reshape(2, 3, 4).transpose(1, 2, 0),
    }
    np.savez(tmp_path / "same.npz", **want)
    assert list(rows_of("diff", save(want), tmp_path / "same.npz")) == sorted(want)
    assert names(save(np.ma.array(want["records"]))) == ["arr_0", "mask"]


@pytest.mark.parametrize("pickler", [dill, cloudpickle])
def test_a_module_that_is_saved_with_its_code(save, pickler):
    shift = X + 1

    class Network(torch.nn.Module):
        table = X

        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(3, 2)

        @property
        def width(self):
            return 3

        def forward(self, x):
            return self.layer(x + shift)

    network = Network()
    found = {t.name: stored_bytes(t) for t in load(save(network, pickle_module=pickler))}
    for name, x in network.state_dict().items():
        assert found.pop(name) == x.numpy().tobytes()
    assert all(name.startswith("unattached.") for name in found)
    assert set(found.values()) == {X.numpy().tobytes(), shift.numpy().tobytes()}


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2fnuz", "uint16", "complex32"])
def test_torchscript_with_newer_types(tmp_path, dtype):
    module = torch.nn.Identity()
    module.register_buffer("w", X.to(getattr(torch, dtype)))
    torch.jit._script.script(module).save(tmp_path / "script.pt")
    assert_holds(tmp_path / "script.pt", {"w": module.w})


COMMAND = "exit 0"
DISGUISES = {
    "exec": Calls(exec, "0"),
    "a module by name": Calls(
        Calls(getattr, Calls(dill._dill._import_module, "os"), "system"), COMMAND
    ),
    "another module's import": Calls(
        Calls(getattr, Calls(dill._dill._import_module, "torch.hub.subprocess"), "Popen"), COMMAND
    ),
    "a default": Calls(Calls(getattr, Trainer, "Absent", os.system), COMMAND),
    "a method": Calls(Calls(getattr, Trainer, "run")),
    "a fold": Calls(functools.reduce, eval, ["0", {}]),
    "a base class": Calls(copyreg._reconstructor, Trainer, subprocess.Popen, COMMAND),
    "a metaclass": Calls(dill._dill._create_type, os.system, COMMAND),
    "an array": Calls(dill._dill._create_array, os.system, (COMMAND,), None),
    "a tensor": Calls(torch._tensor._rebuild_from_type_v2, os.system, None, [COMMAND], {}),
    "a representation": Calls(dill._dill._eval_repr, "0"),
    "a function of its own": Calls(Calls(dill._dill._create_function, None, {})),
    "an error": Calls(unpickle_exception, os.system, (COMMAND,), None, None),
    "a patch": Calls(setattr, Trainer, "Settings", eval),
    "a library": Calls(ctypes.CDLL, "libm.so.6"),
    "a reader": Calls(pd.read_pickle, "other.pkl"),
    "a pickle": Calls(pickle.loads, b"."),
}


@pytest.mark.parametrize("code", DISGUISES.values(), ids=DISGUISES)
def test_code_in_disguise_is_refused(save, code):
    assert_refused(save({"w": X, "hook": code}), "wants to run code")


def test_the_oldest_format_is_named(tmp_path):
    with tarfile.open(tmp_path / "old.pth", "w") as archive:
        for member in ("sys_info", "pickle", "tensors", "storages"):
            archive.addfile(tarfile.TarInfo(member))
    assert_refused(tmp_path / "old.pth", "tar, as .* torch's oldest format")


def test_formats_that_start_as_torch_files_do_are_named(tmp_path):
    joblib.dump({"coefficients": X.numpy()}, tmp_path / "model_head.pkl")
    assert_refused(tmp_path / "model_head.pkl", "its format is joblib")
    with torch.package.PackageExporter(tmp_path / "package.pt") as exporter:
        exporter.save_pickle("model", "model.pkl", {"w": X})
    assert_refused(tmp_path / "package.pt", "its format is torch.package")
