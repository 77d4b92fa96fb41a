"""Which files of a folder are read, under which names, and which are passed over."""

import argparse
import json
import pickle
import re
import zipfile

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from checkpoint_support import FIRST, INDEX, SECOND, index_of, names, save_as, write_files
from cli_support import call, error_of, json_of, rows_of, text_of

W, V = ["w"], ["v"]
SHARDS = {FIRST: ["a"], SECOND: ["b"], INDEX: index_of(a=FIRST, b=SECOND)}
MODEL = {"model.safetensors": W}

# The files, the names that are read, and what is passed over.
READ = {
    "an export and its settings": (
        {"model.onnx": W, "training_args.bin": []},
        W,
        ["training_args.bin"],
    ),
    "a module": ({**MODEL, "2_Dense/model.safetensors": V}, ["2_Dense/v", "w"], []),
    "a deep module": ({**MODEL, "a/b/pytorch_model.bin": V}, ["a/b/v", "w"], []),
    "a second model": (
        {"pytorch_model.bin": W, "pytorch_model_1.bin": W, "optimizer_1.bin": W},
        ["pytorch_model_1.bin/w", "w"],
        ["optimizer_1.bin"],
    ),
    "a value head": (
        {"adapter_model.safetensors": W, "value_head.bin": V},
        ["value_head.bin/v", "w"],
        [],
    ),
    "an adapter beside its model": (
        {**MODEL, "adapter_model.safetensors": V, "adapter_model.bin": V},
        ["adapter_model.safetensors/v", "w"],
        ["adapter_model.bin"],
    ),
    "a head beside shards": (
        {**SHARDS, "head.safetensors": V},
        ["a", "b", "head.safetensors/v"],
        [],
    ),
    "other formats": (
        {**MODEL, "pytorch_model.bin": W, "tf_model.h5": "", "flax_model.msgpack": ""},
        W,
        ["flax_model.msgpack", "pytorch_model.bin", "tf_model.h5"],
    ),
    "exports": (
        {**MODEL, "onnx/model.onnx": W, "model_int8.onnx": W, "llama-Q4_K_M.gguf": W},
        W,
        ["llama-Q4_K_M.gguf", "model_int8.onnx", "onnx/"],
    ),
    "an export above a module": (
        {"config.json": "{}", "onnx/model.onnx": W, "2_Dense/model.safetensors": V},
        ["2_Dense/v", "onnx/w"],
        [],
    ),
    "OpenVINO": (
        {"pytorch_model.bin": W, "openvino_model.bin": "\0" * 64, "openvino_model.xml": ""},
        W,
        ["openvino_model.bin"],
    ),
    "another precision": ({**MODEL, "model.fp16.safetensors": W}, W, ["model.fp16.safetensors"]),
    "only a variant": ({"model.fp16.safetensors": W}, W, []),
    "Mistral's two copies": (
        {
            **SHARDS,
            "consolidated-00001-of-00001.safetensors": ["tok"],
            "consolidated.safetensors.index.json": index_of(
                tok="consolidated-00001-of-00001.safetensors"
            ),
        },
        ["a", "b"],
        ["consolidated-00001-of-00001.safetensors", "consolidated.safetensors.index.json"],
    ),
    "shards of an earlier save": (
        {**SHARDS, "model-00003-of-00003.safetensors": ["b"]},
        ["a", "b"],
        ["model-00003-of-00003.safetensors"],
    ),
    "a tensor that lingers": ({**SHARDS, SECOND: ["a", "b"]}, ["a", "b"], [f"{SECOND}/a"]),
    "a tensor that the index forgot": ({**SHARDS, SECOND: ["b", "c"]}, ["a", "b", "c"], []),
    "saves from training": (
        {**MODEL, "checkpoint-500/model.safetensors": W, "rng_state_0.pth": W},
        W,
        ["checkpoint-500/", "rng_state_0.pth"],
    ),
    "only one save": ({"checkpoint-500/model.safetensors": W}, ["checkpoint-500/w"], []),
    "ImageNet's example": ({"model_best.pth.tar": W}, W, []),
    "capitals": ({"NET.PT": W}, W, []),
    "two networks": ({"actor.pt": W, "critic.pt": V}, ["actor.pt/w", "critic.pt/v"], []),
    "named by the settings": (
        {
            **MODEL,
            "tuned.safetensors": V,
            "config.json": '{"transformers_weights": "tuned.safetensors"}',
        },
        V,
        ["model.safetensors"],
    ),
    "a tokenizer that is a network": (
        {**MODEL, "tokenizer.safetensors": V, "tokenizer.bin": "x", "tokenizer.model": "x"},
        ["tokenizer.safetensors/v", "w"],
        [],
    ),
    "a sampler that is a network": (
        {**MODEL, "sampler/model.safetensors": V, "sampler/config.json": "{}"},
        ["sampler/v", "w"],
        [],
    ),
    "a backup": ({**MODEL, "model.safetensors.bak": W}, W, ["model.safetensors.bak"]),
    "TorchScript": ({"yolo.pt": W, "yolo.torchscript": W}, W, ["yolo.torchscript"]),
    "clutter": ({**MODEL, "._model.safetensors": "x", ".git/a.bin": "x", "a.txt": "x"}, W, []),
}


@pytest.mark.parametrize(("files", "want", "passed_over"), READ.values(), ids=READ)
def test_reads_each_set_of_weights_once(tmp_path, files, want, passed_over):
    report = json_of("hash", write_files(tmp_path, files))
    assert [row["name"] for row in report["tensors"]] == want
    assert report.get("passed_over", []) == passed_over
    [summary] = text_of("check", tmp_path).splitlines()
    assert all(path in summary for path in passed_over)


REFUSED = {
    "two saves": ({"first.pt": W, "second.pt": W}, "several checkpoints.*first.pt.*second.pt"),
    "two steps": (
        {"checkpoint-1/model.safetensors": W, "checkpoint-2/model.safetensors": W},
        "several checkpoints.*checkpoint-1.*checkpoint-2",
    ),
    "two precisions": ({"m-Q4_0.gguf": W, "m-Q8_0.gguf": W}, "several checkpoints"),
    "only settings": ({"training_args.bin": []}, "no file of tensors.*training_args.bin"),
    "only OpenVINO": ({"openvino_model.bin": "\0" * 64, "training_args.bin": []}, "OpenVINO"),
    "only Keras": ({"tf_model.h5": "x", "training_args.bin": []}, "Keras"),
    "a head in another format": ({**MODEL, "head.h5": "x"}, "Keras.*--exclude 'head.h5'"),
    "a damaged module": ({**MODEL, "2_Dense/model.safetensors": "x"}, "2_Dense/model"),
    "a variant's lost shard": (
        {
            "model.fp16-00001-of-00002.safetensors": ["a"],
            "model.safetensors.fp16.index.json": index_of(
                a="model.fp16-00001-of-00002.safetensors", b="other.safetensors"
            ),
        },
        "missing shard 'other.safetensors'",
    ),
    "a variant's lost shard, as transformers names it": (
        {
            "model-00001-of-00002.fp16.safetensors": ["a"],
            "model.safetensors.index.fp16.json": index_of(
                a="model-00001-of-00002.fp16.safetensors", b="model-00002-of-00002.fp16.safetensors"
            ),
        },
        "missing shard 'model-00002",
    ),
    "a module's lost shard": ({**MODEL, f"unet/{FIRST}": ["a"]}, f"missing shard 'unet/{SECOND}'"),
    "damaged settings that name the model": (
        {**MODEL, "b.safetensors": V, "config.json": '{"transformers_weights": "b.safetensors",}'},
        "config.json: the configuration is not valid JSON",
    ),
    "shards that overlap": ({FIRST: ["a"], SECOND: ["a"]}, f"'a' is also in '{FIRST}'"),
}


@pytest.mark.parametrize(("files", "cause"), REFUSED.values(), ids=REFUSED)
def test_refuses_a_folder_that_it_cannot_cover(tmp_path, files, cause):
    assert re.search(cause, error_of("check", write_files(tmp_path, files)))


@pytest.mark.parametrize("form", ["safetensors", "pt", "legacy.pt", "gguf"])
def test_weights_under_any_name_are_told_by_content(tmp_path, form):
    save_as(form, {"v": np.ones(2, np.float32)}, tmp_path).rename(tmp_path / "head.weights")
    with zipfile.ZipFile(tmp_path / "notes.docx", "w") as archive:
        archive.writestr("word/document.xml", "")
    assert names(write_files(tmp_path, MODEL)) == ["head.weights/v", "w"]


def test_exclude_takes_a_path(tmp_path):
    write_files(tmp_path, {**MODEL, "head.h5": "x", "junk/a.pt": "x"})
    report = json_of("hash", tmp_path, "--exclude", "head.h5", "--exclude", "junk/")
    assert report["passed_over"] == ["head.h5", "junk/"]


def test_a_lingering_tensor_is_taken_from_its_own_shard(tmp_path):
    write_files(tmp_path, SHARDS)
    save_file({"a": np.float32([np.nan]), "b": np.float32([2])}, tmp_path / SECOND)
    assert rows_of("check", tmp_path) == {}


def test_files_of_settings_are_not_weights(tmp_path):
    write_files(tmp_path, {"net.pt": W})
    torch.save(argparse.Namespace(rate=0.1), tmp_path / "options.pt")
    (tmp_path / "labels.pkl").write_bytes(pickle.dumps(["cat"]))
    assert names(tmp_path) == W


def test_links_are_followed_once(tmp_path):
    write_files(tmp_path, {"model/model.safetensors": W, "elsewhere/model.safetensors": V})
    (tmp_path / "model/head").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "model/self").symlink_to(".")
    (tmp_path / "model/up").symlink_to("..")
    assert names(tmp_path / "model") == ["head/v", "w"]
    (tmp_path / "model/lost.safetensors").symlink_to("nowhere")
    assert "lost.safetensors: no such file" in error_of("check", tmp_path / "model")


def test_each_command_owns_up_to_what_it_passed_over(tmp_path):
    folder = write_files(tmp_path / "m", {**MODEL, "optimizer.pt": W})
    (manifest := tmp_path / "manifest").write_text(text_of("hash", folder, "--json"))
    for command in (["stats"], ["check"], ["dups"], ["verify", manifest]):
        argv = [command[0], folder, *command[1:]]
        assert json_of(*argv)["passed_over"] == ["optimizer.pt"]
        assert "passed over: optimizer.pt (training state)" in "".join(call(*argv)[1:])
    assert json_of("diff", folder, folder / "model.safetensors")["passed_over"] == [
        f"{folder}/optimizer.pt"
    ]
    assert text_of("hash", folder).split()[-1] == json.loads(manifest.read_text())["fingerprint"]
