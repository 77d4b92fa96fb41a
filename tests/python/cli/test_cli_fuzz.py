"""Any damaged file is read, or refused in one line: no traceback, hang or huge allocation.

For a longer run, set TENFOLD_FUZZ_CASES (for each sample) and TENFOLD_FUZZ_SEED.
"""

import argparse
import json
import os

import gguf
import numpy as np
import onnx
import pytest
import torch

from checkpoint_support import save_as, save_distributed, save_gguf, save_onnx
from cli_support import text_of
from support import run_python

CASES = int(os.environ.get("TENFOLD_FUZZ_CASES", 60))
SEED = int(os.environ.get("TENFOLD_FUZZ_SEED", 0))

W = np.arange(6, dtype=np.float32).reshape(2, 3)
TENSORS = {"w": W, "copy": W.copy(), "empty": np.zeros((0, 2), np.int16), "ids": np.int64([7, 9])}


def training_state():
    t = torch.from_numpy(W)
    return {
        "views": [t.T, t[1], t[0].expand(2, 3), torch.complex(t, t).conj()],
        "narrow": t.to(torch.float8_e5m2),
        "sparse": t.to_sparse(),
        ("key", 1): torch.nn.Parameter(t),
        "quantised": torch.quantize_per_channel(t, t[:, 1], torch.ones(2).long(), 0, torch.qint8),
        "masked": np.ma.masked_equal(W, 1),
        "records": np.ones(2, [("id", ">i2"), ("pair", "f4", (2,)), ("day", "M8[D]")]),
        "settings": argparse.Namespace(seed=W.T, tags={"a"}),
    }


def save_onnx_of_each_kind(path):
    kinds = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.INT4
    w, ids, packed = (onnx.helper.make_tensor(str(kind), kind, [3], [0, 1, 2]) for kind in kinds)
    words = onnx.numpy_helper.from_array(np.array(["a"], object), "words")
    node = onnx.helper.make_node("Op", [], ["y"], value=w, weights=[0.5, 2.0])
    sparse = onnx.helper.make_sparse_tensor(w, ids, [4])
    save_onnx(path, [ids, packed, words], nodes=[node], sparse=[sparse])


def add_metadata(writer):
    writer.add_custom_alignment(16)
    writer.add_array("tokens", ["a", "bc"])
    writer.add_array("nested", [[1, 2], [3]])
    writer.add_float32("scale", 0.5)


@pytest.fixture
def samples(tmp_path):
    for form in ("safetensors", "pt", "legacy.pt", "npz", "awkward.npz", "big-endian.gguf"):
        save_as(form, TENSORS, tmp_path)
    save_as("external.onnx", TENSORS, tmp_path)
    save_onnx_of_each_kind(tmp_path / "onnx")
    save_distributed(tmp_path, {"w": torch.from_numpy(W), "other": (torch.ones(1), 3)})
    with (tmp_path / "npy").open("wb") as file:
        np.save(file, W.T)
        np.save(file, TENSORS["empty"])
    torch.save(training_state(), tmp_path / "state.pt")
    legacy = {"_use_new_zipfile_serialization": False, "pickle_protocol": 5}
    torch.save({"model": torch.nn.Linear(2, 1), "array": W}, tmp_path / "module.pt", **legacy)
    blocks = np.ones((2, 34), np.uint8), gguf.GGMLQuantizationType.Q8_0
    save_gguf(tmp_path / "gguf", {"w": W, "q": blocks}, prepare=add_metadata)
    index = {"metadata": {}, "weight_map": dict.fromkeys(TENSORS, "model.safetensors")}
    (tmp_path / "index").write_text(json.dumps(index))
    (tmp_path / "manifest").write_text(text_of("hash", tmp_path / "model.safetensors", "--json"))
    return sorted(
        str(path) for path in tmp_path.iterdir() if path.suffix not in (".data", ".distcp")
    )


def test_damaged_files_are_read_or_refused(samples):
    code = f"""
        from pathlib import Path
        from fuzz_command import fuzz
        fuzz(list(map(Path, {samples})), {CASES}, {SEED})
    """
    report = json.loads(run_python(code, TENFOLD_NUM_THREADS="1"))
    assert not report["faults"], "\n".join(f"{v}: {k}" for k, v in report["faults"].items())
    for name, outcomes in report["outcomes"].items():
        assert set(outcomes) == {"read", "refused"}, f"the damage to {name} is too one-sided"
