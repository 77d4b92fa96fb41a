"""The parts of a model in `tenfold.torch`: their values, gradients and tracing."""

import math
from functools import partial

import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck

import tenfold
import tenfold.torch as tt
from tenfold.torch._model import gradients

IDS = torch.tensor([[0, -1, 3], [2, 2, 1]])
FLAGS = torch.tensor([True, False, True, True, True])

# A function, and the shapes of its arguments.
CASES = {
    "matrices": (tt.matmul, (2, 3, 4), (4, 2)),
    "batches": (lambda a, b, c: tt.matmul(a, b, bias=c), (2, 1, 3, 4), (2, 4, 2), (2,)),
    "row": (tt.matmul, (4,), (2, 4, 3)),
    "column": (tt.matmul, (2, 3, 4), (4,)),
    "vectors": (tt.matmul, (4,), (4,)),
    "attention": (partial(tt.attention, causal=True), (4, 3, 2), (2, 5, 2), (1, 5, 3)),
    "no_key": (partial(tt.attention, causal=True, scale=0.3), (3, 2), (2, 2), (2, 3)),
    "flags": (partial(tt.attention, mask=FLAGS), (1, 2, 3, 2), (2, 2, 5, 2), (5, 3)),
    "addends": (lambda q, k, m: tt.attention(q, k, k, mask=m), (2, 3, 2), (2, 5, 2), (3, 5)),
    "key_addends": (lambda q, k, m: tt.attention(q, k, k, mask=m), (2, 3, 2), (2, 5, 2), (5,)),
    "softmax": (partial(tt.softmax, dim=0), (3, 4)),
    "log_softmax": (tt.log_softmax, (3, 4)),
    "token_logprobs": (partial(tt.token_logprobs, ids=IDS), (2, 3, 4)),
    "entropy": (tt.entropy, (2, 3, 4)),
    "rms_norm": (partial(tt.rms_norm, eps=0.1), (2, 3, 4), (4,)),
    "layer_norm": (partial(tt.layer_norm, eps=0.1), (2, 3, 4), (4,), (4,)),
    "gelu_tanh": (partial(tt.gelu, approximate="tanh"), (5,)),
    "pow": (lambda x, y: tt.pow(x.abs(), y) + tt.pow(x, 3) + tt.pow(2, y), (2, 3), (3,)),
    **{
        name: (getattr(tt, name), (5,))
        for name in ["exp", "expm1", "sin", "cos", "tanh", "erf", "sigmoid", "silu", "gelu"]
    },
    **{
        name: (lambda x, name=name: getattr(tt, name)(x.abs()), (5,))
        for name in ["log", "log1p", "log2", "sqrt", "rsqrt"]
    },
}
each_case = pytest.mark.parametrize("name", CASES)


def arguments(name, dtype=torch.float64):
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in CASES[name][1:]]


@each_case
def test_gradients_of_two_orders(name):
    assert gradcheck(CASES[name][0], arguments(name))
    assert gradgradcheck(CASES[name][0], arguments(name), fast_mode=True)


@each_case
def test_narrow_gradients_are_rounded_wide_ones(name):
    narrow = arguments(name, torch.bfloat16)
    wide = [each.detach().double().requires_grad_() for each in narrow]
    got, expected = (torch.autograd.grad(CASES[name][0](*x).sum(), x) for x in (narrow, wide))
    torch.testing.assert_close(got, [each.bfloat16() for each in expected], rtol=0.03, atol=0.01)


@pytest.mark.parametrize("name", ["batches", "attention", "token_logprobs", "layer_norm", "pow"])
def test_compiled(name):
    call, given = CASES[name][0], arguments(name, torch.float32)
    compiled = torch.compile(lambda *x: call(*x), fullgraph=True, dynamic=True, backend="aot_eager")
    got, expected = (
        (y := f(*given), torch.autograd.grad(y.sum(), given)) for f in (compiled, call)
    )
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


def test_fake_results_have_the_real_layout():
    q = torch.randn(2, 5, 4, 8).transpose(1, 2)
    ops = torch.ops.tenfold
    for op, given in (
        (ops.attention, (q, q[:, :2], q[:, :2], None, True, None, False)),
        (ops.matmul, (q.half(), q[0, 0, 0].bfloat16(), None)),
        (ops.entropy, (q.half(),)),
        (ops.elementwise, (q, "exp")),
        (ops.pow, (q.half(), torch.tensor(2.0))),
    ):
        torch.library.opcheck(op, given, test_utils=("test_schema", "test_faketensor"))


def test_the_plain_functions_give_the_same_bits_but_drop_no_gradient():
    x = torch.randn(3, 40)
    assert torch.equal(tt.softmax(x), tenfold.softmax(x))
    assert torch.equal(tt.pow(2, x), tenfold.pow(2, x))
    with pytest.raises(RuntimeError, match="b: this tensor is recording a gradient"):
        tenfold.matmul(x, x.T.clone().requires_grad_())
    with forward_ad.dual_level(), pytest.raises(NotImplementedError):
        tt.softmax(forward_ad.make_dual(x, x))


def test_what_is_masked_gets_no_gradient_and_spoils_none(monkeypatch):
    monkeypatch.setattr(gradients, "_SCORES_AT_A_TIME", 1)
    q, k, v = (torch.randn(70, 4, dtype=torch.float64, requires_grad=True) for _ in range(3))
    mask = (torch.rand(70, 70) < 0.8) & (torch.arange(70) != 3)
    mask[:, 0] = True
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, mask.tril())
    expected = torch.autograd.grad(expected.square().sum(), (q, k, v))
    k.data[3] = v.data[3] = math.nan
    got = tt.attention(q, k, v, mask=mask, causal=True)
    torch.testing.assert_close(torch.autograd.grad(got.square().sum(), (q, k, v)), expected)

    logits = torch.tensor([0, -math.inf, 1], requires_grad=True)
    (slope,) = torch.autograd.grad(
        tt.entropy(logits) + tt.token_logprobs(logits, IDS[0, 0]), logits
    )
    assert slope[1] == 0 and slope.isfinite().all()
