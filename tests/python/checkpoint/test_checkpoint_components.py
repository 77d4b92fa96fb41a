"""A model that lacks the weights of a component that it names does not pass."""

import json
import re
import shutil

import pytest

from checkpoint_support import names, write_files
from cli_support import error_of, rows_of, save_manifest

W = ["w"]
UNET, VAE = (f"{part}/diffusion_pytorch_model.safetensors" for part in ("unet", "vae"))
INDEX = {
    "_class_name": ["my_pipeline", "MyPipeline"],
    "unet": ["diffusers", "UNet2DConditionModel"],
    "vae": ["diffusers", "AutoencoderKL"],
    "scheduler": ["diffusers", "DDIMScheduler"],
    "tokenizer": ["transformers", "CLIPTokenizer"],
    "safety_checker": [None, None],
    "requires_safety_checker": False,
}
NO_VAE = {"model_index.json": json.dumps(INDEX), UNET: W, "tokenizer/config.json": "{}"}
MODULES = [
    {"path": "", "type": "sentence_transformers.models.Transformer"},
    {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
    {"path": "2_Normalize", "type": "sentence_transformers.models.Normalize"},
]
NO_ENCODER = {"modules.json": json.dumps(MODULES), "config.json": "{}", "sparse_linear.pt": W}


def below(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


INCOMPLETE = {
    "no folder": (NO_VAE, "vae/"),
    "only settings": ({**NO_VAE, "vae/config.json": "{}"}, "vae/"),
    "only training state": ({**NO_VAE, "vae/config.json": "{}", "vae/optimizer.pt": W}, "vae/"),
    "one of several models": (below("a", NO_VAE) | {"b/model.safetensors": W}, "a/vae/"),
    "only a head": (NO_ENCODER, "modules.json"),
}


@pytest.mark.parametrize(("files", "advice"), INCOMPLETE.values(), ids=INCOMPLETE)
@pytest.mark.parametrize("command", ["check", "hash"])
def test_a_missing_component_is_refused_with_advice_that_works(tmp_path, files, advice, command):
    message = error_of(command, write_files(tmp_path, files))
    assert re.search(f"weights of .* are missing .--exclude '{advice}'", message)
    assert rows_of("hash", tmp_path, "--exclude", advice)


COMPLETE = {
    "a pipeline": {**NO_VAE, VAE: W},
    "a variant": {**NO_VAE, "vae/diffusion_pytorch_model.fp16.bin": W, "vae/config.json": "{}"},
    "a class of one's own": {**NO_VAE, "vae/my_settings.json": "{}"},
    "an export": {"modules.json": json.dumps(MODULES), "config.json": "{}", "onnx/a.onnx": W},
    "an adapter": {**NO_ENCODER, "adapter_model.safetensors": W},
    "a gap in a spare save": below("checkpoint-5", NO_VAE) | {"model.safetensors": W},
    "another program's list": {"net.pt": W, "modules.json": '[{"path": 1}, "a", null]'},
    "another program's text": {"net.pt": W, "modules.json": "// modules"},
}


@pytest.mark.parametrize("files", COMPLETE.values(), ids=COMPLETE)
def test_a_whole_model_is_read(tmp_path, files):
    assert names(write_files(tmp_path, files))


def test_a_component_may_be_left_out_by_its_file(tmp_path):
    write_files(tmp_path, {**NO_VAE, VAE: W, "vae/config.json": "{}"})
    assert list(rows_of("hash", tmp_path, "--exclude", VAE)) == ["unet/w"]


def test_a_link_to_a_component_that_is_gone(tmp_path):
    (write_files(tmp_path, NO_VAE) / "vae").symlink_to("unmounted/vae")
    assert "the weights of 'vae/' are missing" in error_of("check", tmp_path)


def test_a_truncated_list_of_components(tmp_path):
    write_files(tmp_path, {UNET: W, "model_index.json": json.dumps(INDEX)[:60]})
    assert "model_index.json: the configuration is not valid JSON" in error_of("check", tmp_path)


def test_against_a_whole_model_the_gap_is_a_finding(tmp_path):
    whole, copy = (write_files(tmp_path / name, {**NO_VAE, VAE: W}) for name in "ab")
    manifest = save_manifest(whole, tmp_path)
    shutil.rmtree(copy / "vae")
    assert rows_of("verify", copy, manifest, status=1)["vae/w"]["status"] == "missing"
    assert rows_of("diff", whole, copy, status=1)["vae/w"]["status"] == "only_in_a"
