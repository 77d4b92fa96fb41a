"""Reading files that `torch.save` wrote, without running anything in them."""

import argparse
import collections
import dataclasses
import datetime
import enum
import functools
import os
import pathlib
import pickle
import random
import subprocess
import sys
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch

from checkpoint_support import (
    Calls,
    assert_holds,
    assert_refused,
    names,
    replace_once,
    save_as,
    stored_bytes,
)
from tenfold.checkpoint import load

pytestmark = pytest.mark.filterwarnings("ignore")  # torch's, about its less usual tensors

X = torch.arange(24.0).reshape(4, 6)
SHARED_TYPES = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32"
SHARED_TYPES += " float64 complex64 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz"
SHARED_TYPES += " float8_e8m0fnu float4_e2m1fn_x2"
LAYOUTS = {
    "zip": {},
    "protocol 5": {"pickle_protocol": 5},
    "legacy": {"_use_new_zipfile_serialization": False},
}


@pytest.fixture(params=LAYOUTS)
def save(request, tmp_path):
    def save(content):
        torch.save(content, tmp_path / "model.pt", **LAYOUTS[request.param])
        return tmp_path / "model.pt"

    return save


def of_type(name):
    dtype = getattr(torch, name)
    data = torch.arange(6 * dtype.itemsize, dtype=torch.uint8) % (2 if name == "bool" else 61)
    return data.view(dtype).reshape(2, 3)


def rezip(path, change=lambda name, data: data, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        members = {name: change(name, archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)


def test_every_type(save):
    want = {name: of_type(name) for name in [*SHARED_TYPES.split(), "complex128", "complex32"]}
    assert_holds(save(want), want)


def test_types_have_the_same_names_in_safetensors(tmp_path):
    want = {name: of_type(name) for name in SHARED_TYPES.split()}
    safetensors.torch.save_file(want, tmp_path / "model.safetensors")
    assert_holds(tmp_path / "model.safetensors", want)


def test_views_of_shared_storage(save):
    z = torch.complex(X, X + 1)
    want = {
        "whole": X,
        "tied": X,
        "transposed": X.T,
        "row": X[2],
        "window": X[1:3, 1::2],
        "broadcast": X[0].expand(3, 6),
        "overlapping": X.flatten().unfold(0, 5, 2),
        "scalar": X[3, 5],
        "empty": X[4:],
        "no storage": torch.empty(0, 3),
        "parameter": torch.nn.Parameter(X),
        "conjugate": z.conj().T,
        "negated": z.clone().conj().imag,
        "opaque and strided": of_type("float8_e8m0fnu").T,
    }
    assert_holds(save(want), want)


def test_a_tensor_alone_is_named_as_in_numpy(save):
    assert_holds(save(X), {"arr_0": X})


class Schedule(enum.Enum):
    COSINE = "cosine"


@dataclasses.dataclass(slots=True)
class Average:
    decay: float
    shadow: list


Pair = collections.namedtuple("Pair", "first second")


def test_a_training_checkpoint(save):
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.rand(4, 3)).sum().backward()
    optimizer.step()
    numpy_state = np.random.get_state()
    checkpoint = {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "scheduler": torch.optim.lr_scheduler.MultiStepLR(optimizer, [3]).state_dict(),
        "args": argparse.Namespace(out=pathlib.Path("runs"), schedule=Schedule.COSINE, mean=X),
        "average": Average(0.99, [X[0]]),
        "pair": Pair(1, X[1]),
        "recent": collections.deque([X[2]], 5),
        "by_class": collections.defaultdict(list, {7: [X[3]]}),
        "rng": {"python": random.getstate(), "numpy": numpy_state, "torch": torch.get_rng_state()},
        "others": [
            *(np.float64(0.5), np.array(["cat", "dog"]), np.dtype("f4"), {1, 2}, b"\xff" * 999),
            *(torch.device("cpu"), torch.bfloat16, X.shape, torch.nn.functional.gelu, 1j, range(3)),
            *(datetime.datetime.now(datetime.UTC), functools.partial(max, 1), torch.__version__),
        ],
    }
    checkpoint["args"].checkpoint = checkpoint  # a cycle
    want = {f"model.{name}": x for name, x in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        want |= {f"optimizer.state.{index}.{name}": x for name, x in state.items()}
    want |= {"args.mean": X, "average.shadow.0": X[0], "pair.1": X[1], "recent.0": X[2]}
    want |= {"by_class.7.0": X[3], "rng.numpy.1": numpy_state[1]}
    assert_holds(save(checkpoint), want | {"rng.torch": checkpoint["rng"]["torch"]})


def test_a_numpy_generator_does_not_stop_the_read(save):
    assert "w" in names(
        save({"w": X, "new": np.random.default_rng(), "old": np.random.RandomState()})
    )


def test_a_whole_module_has_the_names_of_its_state_dict(save):
    model = torch.nn.Sequential(torch.nn.TransformerEncoderLayer(4, 2, 8), torch.nn.BatchNorm1d(2))
    assert_holds(save(model), model.state_dict())


def test_torchscript(tmp_path):
    layer = torch.nn.Linear(6, 2)
    # Such files are still about, though torch has withdrawn the public names that wrote them.
    torch.jit._script.script(layer).save(tmp_path / "script.pt")
    assert_holds(tmp_path / "script.pt", layer.state_dict())
    torch.jit._trace.trace(lambda y: y + X, X + 1).save(str(tmp_path / "trace.pt"))
    assert_holds(tmp_path / "trace.pt", {"constants.0": X})


def test_numpy_arrays_are_tensors_too(save):
    long = np.random.default_rng(0).normal(size=(300, 400))
    want = {
        "long": long,
        "fortran": long.T,
        "big-endian": long[0].astype(">c8"),
        "short": np.int16([1, -2]),
        "bfloat16": np.ones(3, ml_dtypes.bfloat16),
        "scalar": np.array(2.5),
        "empty": np.zeros((0, 2)),
    }
    assert_holds(save(want), want)
    ragged = np.array([long[0], long[0, :2]], object)
    assert [tensor.shape for tensor in load(save({"ragged": ragged}))] == [(400,), (2,)]


def test_no_two_tensors_get_one_name(save):
    content = {"a.b": X[0], "a": {"b": X[1]}, 1: X[2], "1": X[3], "k" * 999: X, (1, "t"): X}
    want = {"['a.b']": X[0], "['a']['b']": X[1], "[1]": X[2], "['1']": X[3]}
    want |= {"k" * 999: X, "(1, 't')": X}
    assert_holds(save(content), want)
    assert_holds(save(dict(reversed(content.items()))), want)


class Tagged(torch.Tensor):
    pass


def test_tensors_inside_tensors_and_keys(save):
    tagged, parameter = X.as_subclass(Tagged), torch.nn.Parameter(X)
    tagged.scale, parameter.master = X[0], X[1]
    content = {"t": tagged, "p": parameter, "state": {X: X[2]}}
    want = {"t": X, "t.scale": X[0], "p": X, "p.master": X[1]}
    assert_holds(save(content), want | {"state.0.key": X, "state.0.value": X[2]})


def test_a_bare_storage(save):
    assert_holds(save({"s": X.untyped_storage()}), {"s": X.flatten().view(torch.uint8)})


def test_sparse_tensors_are_listed_by_their_parts(save):
    coo, csr, size = X.to_sparse(), X.to_sparse_csr(), torch.tensor(X.shape)
    want = {"coo.indices": coo.indices(), "coo.values": coo.values(), "coo.size": size}
    want |= {"csr.compressed_indices": csr.crow_indices(), "csr.plain_indices": csr.col_indices()}
    want |= {"csr.values": csr.values(), "csr.size": size}
    assert_holds(save({"coo": coo, "csr": csr}), want)


def test_a_quantised_tensor_comes_with_its_scale(save):
    q = torch.quantize_per_tensor(X, 0.5, 3, torch.qint8)
    got = {tensor.name: (tensor.dtype, stored_bytes(tensor)) for tensor in load(save({"q": q}))}
    assert got == {
        "q": ("qint8", q.int_repr().numpy().tobytes()),
        "q.scale": ("float64", np.float64(0.5).tobytes()),
        "q.zero_point": ("int64", np.int64(3).tobytes()),
    }


def test_a_tensor_without_data_is_not_passed_over(save):
    assert_refused(save({"w": X.to("meta")}), "'w': it was on the meta device")


def test_an_archive_that_was_compressed_afterwards(tmp_path):
    want = {"row": X[2], "transposed": X.T}
    torch.save(want, tmp_path / "model.pt")
    rezip(tmp_path / "model.pt", compression=zipfile.ZIP_DEFLATED)
    assert_holds(tmp_path / "model.pt", want)


def test_a_file_from_a_big_endian_machine(tmp_path, monkeypatch):
    want = {"w": X, "z": torch.complex(X, -X)}
    with monkeypatch.context() as patch:
        patch.setattr(sys, "byteorder", "big")
        swapped = {name: torch.from_numpy(x.numpy().byteswap()) for name, x in want.items()}
        torch.save(swapped, tmp_path / "model.pt")
    torch.testing.assert_close(torch.load(tmp_path / "model.pt"), want)
    assert_holds(tmp_path / "model.pt", want)


def test_a_file_from_python_2(tmp_path):
    """Its strings are bytes, its memo starts at 1, and its storages can be views."""
    storage = b"(U\x07storagectorch\nFloatStorage\nU\x011U\x03cpuK\x18U\x012K\x06K\x0c\x87tQ"
    tensor = b"ctorch._utils\n_rebuild_tensor\nq\x02(" + storage + b"K\x06K\x06\x85K\x01\x85tR"
    state = b"\x80\x02ccollections\nOrderedDict\nq\x01]](U\x02\xc3\xa9" + tensor + b"ea\x85R."
    header = (torch.serialization.MAGIC_NUMBER, torch.serialization.PROTOCOL_VERSION, {})
    parts = [*(pickle.dumps(item, 2) for item in header), state, pickle.dumps(["1"], 2)]
    path = tmp_path / "model.pth"
    path.write_bytes(b"".join([*parts, X.numel().to_bytes(8, "little"), X.numpy().tobytes()]))
    torch.testing.assert_close(dict(torch.load(path, weights_only=False)), {"é": X[2]})
    assert_holds(path, {"é": X[2]})


def test_archives_joined_end_to_end_are_not_read_in_part(tmp_path):
    with (tmp_path / "joined").open("wb") as file:
        torch.save(X, file)
        torch.save(X + 1, file)
    assert_refused(tmp_path / "joined", "several zip archives")


def test_a_folder_from_a_trainer(tmp_path):
    for name in ("optimizer.pt", "training_args.bin"):
        torch.save({name: X}, tmp_path / name)
    assert_refused(tmp_path, "no file of tensors.*only 'optimizer.pt'")
    torch.save({"w": X}, tmp_path / "pytorch_model.bin")
    assert names(tmp_path) == ["w"]


CODE = {
    "system": lambda marker: Calls(os.system, f"touch {marker}"),
    "eval": lambda marker: Calls(eval, f"open({str(marker)!r}, 'w')"),
    "open": lambda marker: Calls(open, str(marker), "w"),
    "class": lambda marker: Calls(subprocess.Popen, ["touch", str(marker)]),
    "method": lambda marker: Calls(marker.touch),
    "library": lambda marker: Calls(np.savetxt, str(marker), [1]),
    "through torch": lambda marker: Calls(
        torch._tensor._rebuild_from_type_v2, os.mkdir, torch.Tensor, (str(marker),), {}
    ),
}


@pytest.mark.parametrize("code", CODE.values(), ids=CODE)
def test_a_pickle_that_wants_to_run_code(save, tmp_path, code):
    assert_refused(save({"w": X, "hook": code(tmp_path / "ran")}), "wants to run code: it calls")
    assert not (tmp_path / "ran").exists()


def test_a_plain_pickle(tmp_path):
    (tmp_path / "x.pt").write_bytes(pickle.dumps({"w": X}))
    assert_refused(tmp_path / "x.pt", "a plain pickle")
    (tmp_path / "x.pt").write_bytes(pickle.dumps(CODE["system"](tmp_path / "ran")))
    assert_refused(tmp_path / "x.pt", "wants to run code: it calls 'posix.system'")


def test_containers_that_hold_each_other_many_times(tmp_path):
    with_tensor, without = [X], [0]
    for _ in range(60):
        without = [without, without]
    assert names(save_as("arrays.pt", {"w": X, "settings": without}, tmp_path)) == ["w"]
    for _ in range(3):
        with_tensor = [with_tensor] * 1500
    assert_refused(save_as("arrays.pt", with_tensor, tmp_path), "tensors, over the limit of 500000")


def test_a_shape_larger_than_its_storage(save):
    path = save({"w": X})
    replace_once(path, b"K\x04K\x06\x86", b"K\x05K\x06\x86")
    assert_refused(path, r"'w': shape \(5, 6\) runs past its storage")


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda data: data[:-4], "has 92 bytes, not 96"), (lambda data: None, "'0' is missing")],
)
def test_a_damaged_storage(tmp_path, change, cause):
    path = save_as("pt", {"w": X.numpy()}, tmp_path)
    rezip(path, lambda name, data: change(data) if name.endswith("data/0") else data)
    assert_refused(path, cause)
