"""The command on a real model, on very long tensors, and on very many."""

import shutil

import gguf
import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file

from checkpoint_support import WRITERS, save_as, save_gguf
from cli_support import json_of, rows_of, save_manifest
from support import run_python

MIB = 2**20
LIMIT = 256 * MIB

# The kernel holds a process to this limit on what it allocates, and leaves out mapped files.
WITHIN_LIMIT = """
import contextlib, os, resource
from tenfold.cli import main

def allocated():
    with open("/proc/self/status") as status:
        return {{line.split(":")[0]: line.split()[1:] for line in status}}

sizes = allocated()
# Libraries reserve far more than they use, so the limit is on what was in use plus what is added.
unused = 1024 * (int(sizes["VmData"][0]) - int(sizes["RssAnon"][0]))
resource.setrlimit(resource.RLIMIT_DATA, (unused + {limit}, unused + {limit}))
try:
    bytearray({limit})
except MemoryError:
    with open(os.devnull, "w") as output, contextlib.redirect_stdout(output):
        statuses = [main(argv) for argv in {commands!r}]
    print(*statuses)
"""


def statuses_within_limit(*commands):
    commands = [[str(argument) for argument in argv] for argv in commands]
    program = WITHIN_LIMIT.format(limit=LIMIT, commands=commands)
    return [int(status) for status in run_python(program, TENFOLD_NUM_THREADS="2").split()]


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)  # pytest would keep these gigabytes


@pytest.mark.network
@pytest.mark.large
def test_gpt2_has_one_fingerprint_and_a_flipped_bit_is_found(folder):
    original = huggingface_hub.hf_hub_download("openai-community/gpt2", "model.safetensors")
    tensors = load_file(original)
    want = json_of("hash", "openai-community/gpt2")
    assert len(want["tensors"]) == len(tensors) == 160
    for form in ("shards", "pt", "npz"):
        assert json_of("hash", save_as(form, tensors, folder)) == want, form

    name, place = "h.7.mlp.c_fc.weight", [700, 3001]
    tensors[name].view(np.uint32)[*place] ^= 1
    flipped = save_as("pt", tensors, folder)
    assert list(rows_of("verify", flipped, save_manifest(original, folder), status=1)) == [name]
    rows = rows_of("diff", original, flipped, status=1).values()
    [row] = [row for row in rows if row["status"] != "equal"]
    assert (row["name"], row["differing"], row["at"]) == (name, 1, place)


@pytest.mark.large
@pytest.mark.parametrize("form", ["compressed.npz", "big-endian.npz", "awkward.npz", "arrays.pt"])
def test_a_tensor_larger_than_the_memory_limit(folder, form):
    x = np.zeros((1000, (LIMIT + 32 * MIB) // 8000))
    x[::100, ::100] = 1e9
    path = save_as(form, {"w": x}, folder)
    other = save_as("safetensors", {"w": x.astype(np.float32) + 1}, folder)
    commands = ["hash", path], ["check", path, "--fits", "float16"], ["diff", path, other]
    assert statuses_within_limit(*commands, ["stats", path, "--quantiles", "0.5"]) == [0, 1, 1, 0]


@pytest.mark.large
def test_a_quantised_tensor_whose_values_are_larger_than_the_memory_limit(folder):
    kind = gguf.GGMLQuantizationType.Q4_K
    length, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = np.ones(((LIMIT + 32 * MIB) // 4 // length, size), np.uint8)
    path = save_gguf(folder / "model.gguf", {"w": (blocks, kind)})
    assert statuses_within_limit(["stats", path, "--quantiles", "0.9"], ["hash", path]) == [0, 0]


@pytest.mark.large
def test_a_report_on_scaled_values_that_are_larger_than_the_memory_limit(folder):
    weight = np.ones((1000, (LIMIT + 32 * MIB) // 4000), np.int8)
    tensors = {"weight": weight, "weight_scale": np.ones((1000, weight.shape[1]), np.float16)}
    path = save_as("safetensors", tensors, folder)
    report = ["report", path, path, "--dequantize", "-o", folder / "r.html"]
    check = ["check", path, "--dequantize", "--fits", "int4", "--underflow"]
    assert statuses_within_limit(report, check) == [0, 0]


@pytest.mark.parametrize("form", ["safetensors", "pt"])
def test_many_tiny_tensors(folder, form):
    values = np.random.default_rng(0).random((100_000, 4), np.float32)
    tensors = {f"model.layers.{i}.mlp.weight": row for i, row in enumerate(values)}
    WRITERS[form](path := folder / "many", tensors)
    commands = {
        "safetensors": [["stats", path], ["diff", path, path]],
        "pt": [["hash", path], ["report", path, path, "-o", folder / "r.html"]],
    }
    assert set(statuses_within_limit(*commands[form])) == {0}
