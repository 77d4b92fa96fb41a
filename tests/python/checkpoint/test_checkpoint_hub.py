"""Models on Hugging Face, through its real client."""

import json
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from checkpoint_support import FIRST, INDEX, SECOND, index_of, write_files
from cli_support import run
from hub_server import MODEL, Hub
from tenfold.checkpoint import load


def shards(a, b):
    return {FIRST: [a], SECOND: [b], INDEX: index_of(**{a: FIRST, b: SECOND})}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub()
    variables = {"HF_ENDPOINT": hub.url, "HF_HOME": tmp_path / "home", "NO_PROXY": "127.0.0.1"}
    variables |= {"HF_HUB_DISABLE_PROGRESS_BARS": 1, "HF_HUB_DISABLE_TELEMETRY": 1}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    for name in ("HF_HUB_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    yield hub
    hub.stop()


@pytest.fixture
def push(hub, tmp_path):
    return lambda files, ref="main": hub.push(
        write_files(tmp_path / f"commit-{len(hub.commits)}", files), ref
    )


def read(source, *, cached=False, **variables):
    done = run("hash", source, "--json", **variables)
    assert done.returncode == 0, done.stderr
    assert (b"cached copy" in done.stderr) if cached else not done.stderr
    return [row["name"] for row in json.loads(done.stdout)["tensors"]]


def refusal(source, **variables):
    done = run("check", source, **variables)
    assert (done.returncode, done.stdout) == (2, b"")
    [line] = done.stderr.decode().splitlines()
    return line


def test_dequantize_fetches_the_size_of_a_block(hub, tmp_path):
    config = '{"quantization_config": {"weight_block_size": [3, 3]}}'
    folder = write_files(tmp_path / "commit", {"config.json": config})
    tensors = {"weight": np.ones((4, 1), np.int8), "weight_scale_inv": np.float32([[1], [5]])}
    save_file(tensors, folder / "model.safetensors")
    hub.push(folder, "main")
    [row] = json.loads(run("stats", MODEL, "--dequantize", "--json").stdout)["tensors"]
    assert row["mean"] == 2


def test_downloads_only_the_weights(hub, push):
    spare = {"pytorch_model.bin": "", "consolidated.safetensors": "", "onnx/model.onnx": ""}
    push({**shards("a", "b"), **spare, "2_Dense/model.safetensors": ["w"], "README.md": ""})
    assert read(MODEL) == read(MODEL) == ["2_Dense/w", "a", "b"]
    assert sorted(hub.downloads) == ["2_Dense/model.safetensors", FIRST, SECOND, INDEX]


def test_a_push_during_the_download(hub, push):
    push(shards("a", "b"))
    hub.after_download = lambda: len(hub.commits) == 1 and push(shards("c", "d"))
    assert read(MODEL) == ["a", "b"]
    assert read(MODEL) == ["c", "d"]


def test_revisions(push):
    commit = push({"model.safetensors": ["old"]}, "v1.0")
    push({"model.safetensors": ["proposed"]}, "refs/pr/1")
    push({"model.safetensors": ["new"]})
    for source in (f"{MODEL}@v1.0", f"{MODEL}@{commit}", f"hf://{MODEL}@v1.0/model.safetensors"):
        assert read(source) == ["old"]
    assert read(f"{MODEL}@refs/pr/1") == ["proposed"]
    assert "no such revision" in refusal(f"{MODEL}@v2")


def test_one_file_or_folder_of_several(hub, push):
    push({"m-Q4_0.gguf": ["small"], "m-Q8_0.gguf": ["large"]})
    assert "several checkpoints" in refusal(MODEL)
    assert read(f"hf://{MODEL}/m-Q8_0.gguf") == ["large"]
    assert hub.downloads == ["m-Q8_0.gguf"]
    push({f"unet/{name}": content for name, content in shards("a", "b").items()})
    assert read(f"hf://{MODEL}/unet/{INDEX}") == read(f"hf://{MODEL}/unet") == ["a", "b"]
    assert "no file or folder 'typo'" in refusal(f"hf://{MODEL}/typo")


@pytest.mark.parametrize(
    ("route", "status", "code", "cause"),
    [
        ("file", 403, "GatedRepo", "gated"),
        ("info", 403, "", "403"),
        ("info", 401, "RepoNotFound", "no such Hugging Face model"),
    ],
)
def test_a_refusal_never_falls_back_to_the_cache(hub, push, route, status, code, cause):
    push({"model.safetensors": ["w"]})
    read(MODEL)
    hub.refusals[route] = status, code
    assert cause in refusal(MODEL)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("adapter_model.safetensors", "w"),
        ("unet/diffusion_pytorch_model.safetensors", "unet/w"),
        ("m-Q4_0.gguf", "w"),
    ],
)
def test_the_cache_stands_in_for_a_hub_out_of_reach(hub, push, file, name):
    push({file: ["w"]})
    assert "offline" in refusal(MODEL, HF_HUB_OFFLINE="1").lower()
    assert read(MODEL) == read(MODEL, cached=True, HF_HUB_OFFLINE="1") == [name]
    hub.stop()
    assert read(MODEL, cached=True) == [name]


def test_a_cache_that_another_library_filled(hub, push):
    push({"adapter_model.safetensors": ["w"]})
    download = f"hf_hub_download({MODEL!r}, 'adapter_model.safetensors')"
    subprocess.run([sys.executable, "-c", f"from huggingface_hub import *; {download}"], check=True)
    assert read(MODEL, cached=True, HF_HUB_OFFLINE="1") == ["w"]


def test_a_cache_that_lacks_some_weights(push):
    push({"model.safetensors": ["w"], "2_Dense/model.safetensors": ["w"]})
    read(f"hf://{MODEL}/model.safetensors")
    assert "the cache lacks '2_Dense/model.safetensors'" in refusal(MODEL, HF_HUB_OFFLINE="1")


def test_a_mistyped_path_never_reaches_the_hub(hub, tmp_path):
    (tmp_path / "runs").mkdir()
    for typo in ("modle", "out/model.safetensors", "runs/typo", "./a/b", "a/b/c", "a/b/"):
        assert refusal(typo).endswith("no such file or directory")
    assert hub.requests == []


@pytest.mark.network
def test_downloads_a_real_model():
    model = "sentence-transformers/all-MiniLM-L6-v2"
    tensors = load(model)
    want = load_file(huggingface_hub.hf_hub_download(model, "model.safetensors"))
    assert [tensor.name for tensor in tensors] == sorted(want)
    for tensor in tensors:
        np.testing.assert_array_equal(tensor.array, want[tensor.name], strict=True)
