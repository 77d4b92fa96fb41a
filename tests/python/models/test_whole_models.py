"""Unmodified `transformers` models under `reproducible()`."""

import json
import os
import subprocess
import sys

import pytest
import torch

import whole_models
from tenfold.torch import reproducible
from whole_models import FAMILIES, batch_for, build, images, tokens

each_dtype = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)


@each_dtype
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("family", ["bert", "gpt2", "llama", "t5"])
def test_a_token_has_one_result(family, attention, dtype):
    model = build(family, dtype, attn_implementation=attention)
    texts = [tokens(length) for length in (21, 1, 50, 8)]
    with reproducible(strict=True):
        with_gradient = whole_models.whole_outputs(model, texts[0])
        with torch.inference_mode():
            assert torch.equal(whole_models.whole_outputs(model, texts[0]), with_gradient)
        with torch.no_grad():
            alone = [whole_models.whole_outputs(model, text) for text in texts]
            assert torch.equal(alone[0], with_gradient)
            for side in ("left", "right"):
                assert all(map(torch.equal, whole_models.padded_outputs(model, texts, side), alone))
            if family != "bert":
                cached = whole_models.cached_outputs(model, texts[0], [9, 1, 1, 7, 1, 1, 1])
                assert torch.equal(cached, alone[0])


@each_dtype
def test_an_image_has_one_result(dtype):
    model, batch = build("resnet", dtype), images(5).to(dtype)
    with torch.no_grad(), reproducible(strict=True):
        logits = model(batch).logits
        assert torch.equal(model(batch[3:4]).logits, logits[3:4])
        assert torch.equal(model(batch.to(memory_format=torch.channels_last)).logits, logits)


@pytest.mark.parametrize("family", FAMILIES)
def test_results_and_gradients_are_torch_s_within_rounding(family):
    model = build(family).train(family == "resnet")

    def run():
        output = model(**batch_for(model))
        return output.logits, torch.autograd.grad(output.loss, list(model.parameters()))

    expected = run()
    with reproducible(strict=True):
        got = run()
    torch.testing.assert_close(got, expected, rtol=1e-3, atol=5e-5)


def test_training_ends_with_one_fingerprint(tmp_path):
    for family in FAMILIES:
        torch.save(build(family).state_dict(), tmp_path / family)
    plain = {"TENFOLD_ISA": "baseline", "ATEN_CPU_CAPABILITY": "default", "OMP_NUM_THREADS": "1"}
    other = subprocess.run(
        [sys.executable, whole_models.__file__, tmp_path],
        env=os.environ | plain,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert other.returncode == 0, other.stderr
    assert whole_models.fingerprints(tmp_path) == json.loads(other.stdout)


def test_generation_and_checkpoints_are_covered():
    model = build("llama")

    def gradients():
        with reproducible(strict=True):
            loss = model(**batch_for(model), use_cache=False).loss
            return torch.autograd.grad(loss, list(model.parameters()))

    with reproducible(strict=True):
        model.generate(tokens(2, 5), max_new_tokens=3, num_beams=2, do_sample=False, pad_token_id=0)
    expected = gradients()
    model.train().gradient_checkpointing_enable({"use_reentrant": False})
    assert all(map(torch.equal, gradients(), expected))
