"""`watch` and its log, and `clip_grad_norm_` in one process."""

import copy
import dataclasses
import gc
import json
import math
import weakref

import pytest
import torch
from torch import nn

import tenfold
from tenfold.torch import WatchLog, clip_grad_norm_, reproducible, watch
from whole_models import build, tokens


def step(model):
    ids = tokens(2, 9)
    model.zero_grad()
    with watch(model) as log:
        model(ids, labels=ids).loss.backward()
    return log


def outputs_by_torch(model):
    """Of each module that gives one tensor, in order."""
    found, model = [], copy.deepcopy(model)
    for name, module in model.named_modules():
        module.register_forward_hook(
            lambda _m, _i, y, name=name: (
                found.append((name, y.clone())) if torch.is_tensor(y) else None
            )
        )
    model(tokens(2, 9))
    return found


@pytest.mark.parametrize(
    ("family", "culprit"),
    [("gpt2", "transformer.h.1.mlp.c_fc"), ("llama", "model.layers.1.self_attn.k_proj")],
)
def test_the_first_changed_module_is_named(family, culprit):
    model = build(family)
    good, before = step(model), outputs_by_torch(model)
    assert good.first_difference(step(model)) is None
    assert good.first_nonfinite() is None
    gradients = {each.name: each.fingerprint for each in good if each.kind == "gradient"}
    assert gradients == {name: tenfold.fingerprint(p.grad) for name, p in model.named_parameters()}

    weights = model.get_submodule(culprit).weight.data.view(-1)
    worst = weights.abs().argmax()
    weights[worst] = weights[worst].nextafter(torch.tensor(9.0))
    pairs = zip(before, outputs_by_torch(model), strict=True)
    assert next(name for (name, x), (_, y) in pairs if not torch.equal(x, y)) == culprit
    assert step(model).first_difference(good).name == culprit

    weights[0] = math.nan
    found = step(model).first_nonfinite()
    assert (found.name, found.kind, found.stats.nan_count) == (culprit, "output", 18)


@dataclasses.dataclass
class Box:
    inside: object


class Awkward(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.relu = nn.Linear(4, 4), nn.ReLU(inplace=True)
        self.table = nn.Embedding(5, 4, sparse=True)
        self.linear.bias.requires_grad_(False)

    def forward(self, x):
        y = self.relu(self.linear(self.relu(self.linear(x))))
        return y + self.table(torch.tensor(1)), {"more": [None, Box(y.max(0))], "text": "a"}


def test_in_place_ops_nests_and_modules_that_run_twice():
    torch.manual_seed(0)
    model, x = Awkward(), torch.randn(3, 4)
    with watch(model) as log:
        y, _ = model(x)
        y.sum().backward()
    assert [(each.name, each.call, each.path) for each in log if each.kind == "output"] == [
        *((name, call, "") for call in (0, 1) for name in ("linear", "relu")),
        ("table", 0, ""),
        ("", 0, "0"),
        ("", 0, "1.more.1.inside.0"),
        ("", 0, "1.more.1.inside.1"),
    ]
    assert {(each.name, each.path) for each in log if each.kind == "gradient"} == {
        ("linear.weight", ""),
        ("table.weight", "values"),
        ("table.weight", "indices"),
    }
    first, want = log.records[0], model.linear(x)
    assert first.fingerprint == tenfold.fingerprint(want)
    assert first.to_dict()["stats"] == tenfold.stats(want).to_dict()
    assert first.stats.min < 0

    count, alive = len(log), weakref.ref(y)
    del y, _
    gc.collect()
    model(x)[0].sum().backward()
    assert (alive(), len(log)) == (None, count)


def test_a_record_that_one_log_lacks_is_a_difference():
    model, x = nn.Sequential(nn.Tanh()), torch.ones(2)
    with watch(model) as once:
        model(x)
    with watch(model) as twice:
        model(x), model(x)
    for found in (once.first_difference(twice), twice.first_difference(once)):
        assert (found.name, found.call) == ("0", 1)


def test_hooks_go_after_an_error_and_tensors_that_cannot_be_read_are_named():
    model = nn.Sequential(nn.Linear(2, 2, device="meta"))
    with pytest.raises(ValueError, match="could not read the output of '0'"), watch(model):
        model(torch.ones(2, device="meta"))
    assert not any(module._forward_hooks for module in model.modules())
    assert not any(each._post_accumulate_grad_hooks for each in model.parameters())
    with pytest.raises(TypeError, match="model: expected"), watch(model.parameters()):
        pass


def test_within_reproducible_inference_mode_and_compile():
    model, x = nn.Sequential(nn.Linear(3, 3), nn.ReLU()), torch.ones(2, 3)
    for block in (reproducible, torch.inference_mode):
        with block(), watch(model) as log:
            y = model(x)
        assert log.records[-1].fingerprint == tenfold.fingerprint(y)
    with watch(model) as compiled:
        torch.compile(model, backend="eager")(x)
    assert compiled.first_difference(log) is None


SAVED = """{"format": "tenfold watch log", "version": 1, "records": [{"kind": "output", "name": "",
"call": 0, "path": "", "dtype": "float32", "shape": [1], "fingerprint": "DIGEST", "stats": {
"count": 1, "nan_count": 1, "inf_count": 0, "zero_count": 0, "first_nonfinite": 0, "min": "nan",
"max": "nan", "absmax": 0.0, "mean": "nan", "std": "nan", "norm2": 0.0}}]}"""


def test_the_saved_form(tmp_path):
    model, x, path = nn.Identity(), torch.tensor([math.nan]), tmp_path / "log.json"
    with watch(model) as log:
        model(x)
    log.save(path)
    text = SAVED.replace("DIGEST", tenfold.fingerprint(x))
    assert json.loads(path.read_text()) == json.loads(text)
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_text(text, encoding, newline="\r\n")
        loaded = WatchLog.load(path)
        assert loaded.first_difference(log) is None
        assert math.isnan(loaded.first_nonfinite().stats.mean)
    for damaged, message in [
        (text[:-9], "line"),
        ("[]", "another kind"),
        (text.replace('"version": 1', '"version": 2'), "version 2"),
        (text.replace('"call"', '"calls"'), "lacks 'call'"),
        (text.replace('"name": ""', '"name": []'), "name is"),
        (text.replace('"output"', '"Output"'), "kind is"),
    ]:
        path.write_text(damaged)
        with pytest.raises(ValueError, match=f"log.json: expected a log .*{message}"):
            WatchLog.load(path)


def with_gradients(*gradients):
    parameters = [nn.Parameter(torch.zeros(x.shape, dtype=x.dtype)) for x in gradients]
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient.clone()
    return parameters


@pytest.mark.parametrize("order", [2, 1, "inf", -math.inf, 0, 0.5, 3, -2])
@pytest.mark.parametrize("most", [0.5, 1e9])
def test_clipping_agrees_with_torch(order, most):
    torch.manual_seed(0)
    gradients = torch.randn(30, 7).T, torch.randn(()), torch.randn(9, dtype=torch.complex64)
    ours, theirs = with_gradients(*gradients), with_gradients(*gradients)
    got = clip_grad_norm_(iter([*ours, nn.Parameter(torch.ones(1))]), most, order)
    torch.testing.assert_close(got, nn.utils.clip_grad_norm_(theirs, most, order))
    torch.testing.assert_close([each.grad for each in ours], [each.grad for each in theirs])


def test_the_norm_is_the_collections_and_does_not_overflow():
    gradients = torch.full((4,), 1e30), torch.randn(5).bfloat16()
    parameters = with_gradients(*gradients)
    assert torch.equal(clip_grad_norm_(parameters, 2), tenfold.norm2(gradients))
    torch.testing.assert_close(parameters[0].grad, torch.ones(4))
    sparse = torch.sparse_coo_tensor([[1, 1, 2]], [1.0, 2, 4], (3,), check_invariants=True)
    assert clip_grad_norm_(with_gradients(sparse), 1) == 5


def test_clipping_nothing_and_nans():
    assert clip_grad_norm_([], 1) == 0
    with pytest.warns(UserWarning, match="generator is empty"):
        clip_grad_norm_((each for each in []), 1)
    parameters = with_gradients(torch.ones(2), torch.tensor(math.nan))
    with pytest.raises(RuntimeError, match="non-finite"):
        clip_grad_norm_(parameters, 1, error_if_nonfinite=True)
    assert parameters[0].grad.tolist() == [1, 1]
    assert clip_grad_norm_(parameters, 1, "inf").isnan()
    assert parameters[0].grad.isnan().all()
