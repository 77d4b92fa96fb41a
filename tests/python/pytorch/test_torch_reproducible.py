"""What `reproducible()` routes, what it reports, and what it leaves as it was."""

import math
import os
import subprocess
import sys
import threading
from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode

import tenfold
from tenfold import _core
from tenfold.torch import accelerate, reproducible


def sample(*shape, dtype=torch.float32):
    """The same on any processor, as `randn` is not."""
    return torch.from_numpy(np.random.default_rng(shape).uniform(-2, 2, shape)).to(dtype)


def like(x, *shape):
    return sample(*shape, dtype=x.dtype)


def labels(count, end):
    return torch.arange(count) * 7 % end


def accumulated(x):
    return x.new_zeros(3).index_put((labels(x.numel() * 9, 3),), x.flatten().repeat(9), True)


def attention(x, **options):
    return F.scaled_dot_product_attention(
        x[None, :, :9], x[None] * 0.5, x[None].flip(-1), **options
    )


# Each takes a tensor of shape (4, 37, 35).
CALLS = {
    **{
        name: getattr(torch, name)
        for name in [
            "exp",
            "expm1",
            "exp2",
            "sin",
            "cos",
            "tanh",
            "erf",
            "sigmoid",
            "relu",
            "square",
        ]
    },
    **{
        name: lambda x, name=name: getattr(torch, name)(x.abs() + 0.1)
        for name in ["log", "log1p", "log2", "log10", "sqrt", "rsqrt", "reciprocal"]
    },
    **{
        name: getattr(F, name)
        for name in [
            "gelu",
            "silu",
            "mish",
            "elu",
            "celu",
            "selu",
            "softplus",
            "logsigmoid",
            "hardswish",
            "hardsigmoid",
            "leaky_relu",
            "relu6",
            "normalize",
        ]
    },
    "tan": lambda x: (x / 2).tan(),
    "logit": lambda x: (x / 5 + 0.5).logit(),
    "logaddexp": lambda x: torch.logaddexp(x, x.flip(0)),
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
    "glu": lambda x: F.glu(x, 0),
    "prelu": lambda x: F.prelu(x, x[0, :, 0]),
    "permuted": lambda x: x.permute(2, 0, 1).exp(),
    "in_place": lambda x: (x * 1).tanh_().mul(2).add_(x, alpha=0.3).pow_(2),
    "pow": lambda x: x**3 + 2**x + (x.abs() + 1) ** x[0],
    "alpha": lambda x: torch.add(x, x[0], alpha=0.3) + torch.rsub(x, 1, alpha=0.7) + (1 - x),
    "lerp": lambda x: x.lerp(x[0], 0.3) + x.lerp(x[0], x[1]),
    "addcmul": lambda x: x.addcmul(x[0], x[1], value=0.3).addcdiv(x[0], x[1] + 3, value=0.7),
    "ranges": lambda x: x + torch.arange(0.1, 3.55, 0.1).to(x) + torch.linspace(-1, 2, 35).to(x),
    "mm": lambda x: x[0] @ x[1].T,
    "bmm": lambda x: x @ x.mT,
    "vectors": lambda x: (
        x[0] @ x[1, 0] + x[0, 0] @ x[1, 0] + torch.addmv(x[0, :, 0], x[1], x[2, 0])
    ),
    "addmm": lambda x: torch.addmm(x[0, :, :1], x[1], x[2].T, beta=0.5, alpha=0.3),
    "baddbmm": lambda x: torch.baddbmm(x.new_full((1,), math.nan), x, x.mT, beta=0) + x[:, :, :1],
    "einsum": lambda x: torch.einsum("bij,bkj->bik", x, x),
    "linear": lambda x: F.linear(x.transpose(0, 1), x[0], x[1, :, 0]),
    "softmax": lambda x: x.softmax(1) + x.log_softmax(-1),
    "layer_norm": lambda x: F.layer_norm(x, x.shape[1:], x[0], x[1]),
    "rms_norm": lambda x: F.rms_norm(x, x.shape[2:], x[0, 0], 1e-6),
    "group_norm": lambda x: F.group_norm(x.transpose(0, 1), 2, x[0, 0, :4], x[0, 1, :4]),
    "batch_norm": lambda x: F.batch_norm(x, None, None, x[0, :, 0], x[0, :, 1], training=True),
    "batch_norm_eval": lambda x: F.batch_norm(x, like(x, 37), like(x, 37) + 3, x[0, :, 0]),
    "attention": attention,
    "causal": partial(attention, is_causal=True, scale=0.3),
    "biased": lambda x: attention(x, attn_mask=x.mT[:, :9]),
    "conv1d": lambda x: F.conv1d(x, x[:, :, :3], x[:, 0, 0], stride=2, padding=2, dilation=2),
    "conv2d": lambda x: F.conv2d(x[None], x[:, :6, :3].view(4, 2, 3, 3), None, (2, 1), 1, 1, 2),
    "conv3d": lambda x: F.conv3d(x[None, None], x[None, None, :2, :3, :2], padding="same"),
    "transposed": lambda x: F.conv_transpose2d(
        x[None], x[:, None, :3, :2], x[:2, 0, 0], 2, 1, 1, 2
    ),
    "pools": lambda x: F.avg_pool2d(x, 3, 2) + F.max_pool2d(x, 3, 2),
    "nearest": lambda x: F.interpolate(x[None], scale_factor=2),
    "cross_entropy": lambda x: F.cross_entropy(x[0], labels(37, 35), label_smoothing=0.1),
    "losses": lambda x: (
        F.mse_loss(x[0], x[1])
        + F.smooth_l1_loss(x[0], x[1])
        + F.huber_loss(x[0], x[1])
        + F.binary_cross_entropy_with_logits(x[0], x[1].sigmoid())
        + F.binary_cross_entropy(x[0].sigmoid(), x[1].detach().sigmoid())
        + F.kl_div(x[0], x[1].softmax(-1), reduction="batchmean")
    ),
    "embedding": lambda x: F.embedding(labels(3000, 37), x[0]),
    "bags": lambda x: F.embedding_bag(labels(30, 37).view(5, 6), x[0].detach()) * x[0, 0],
    "gather": lambda x: x.gather(1, labels(4 * 50 * 35, 37).view(4, 50, 35)) + x[:, labels(50, 9)],
    "accumulated": accumulated,
    "cumsum": lambda x: x.cumsum(1),
    "sorted": lambda x: x.detach().sort(1, descending=True).values * x,
    "reductions": lambda x: x.var(0) + x.logsumexp(0) + x.amax(0) + x.norm(dim=0),
    "bilinear": lambda x: F.interpolate(x[None].detach(), (50, 41), mode="bilinear") * x[0, 0, 0],
    "bicubic": lambda x: F.interpolate(x[None].detach(), (50, 41), mode="bicubic") * x[0, 0, 0],
    "adaptive": lambda x: F.adaptive_avg_pool2d(x.detach(), 7) * x[0, 0, 0],
}


def with_gradient(call, dtype):
    x = sample(4, 37, 35, dtype=dtype).requires_grad_()
    y = call(x)
    return y.detach(), torch.autograd.grad(y, x, like(y, 1, *y.shape)[0] + 0.5)[0]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("name", CALLS)
def test_a_routed_op_is_torch_s_within_rounding(name, dtype):
    expected = with_gradient(CALLS[name], dtype)
    with reproducible(strict=True):
        got = with_gradient(CALLS[name], dtype)
        with torch.no_grad():
            assert torch.equal(CALLS[name](sample(4, 37, 35, dtype=dtype)), got[0])
    for ours, theirs in zip(got, expected, strict=True):
        tolerance = {torch.bfloat16: 0.1, torch.float32: 3e-5, torch.float64: 1e-12}[dtype]
        if name in ("ranges", "hardsigmoid"):
            tolerance = max(tolerance, 1e-6)  # they have float32 constants
        size = theirs.abs().max().item()
        torch.testing.assert_close(ours, theirs, rtol=0, atol=tolerance * size)
    if name in ("permuted", "attention", "conv2d"):
        assert got[0].stride() == expected[0].stride()


def fingerprints():
    with reproducible(strict=True):
        return [
            f"{name} {dtype} {[tenfold.fingerprint(each) for each in with_gradient(call, dtype)]}"
            for name, call in CALLS.items()
            for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64)
        ]


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_every_op_has_the_same_bits_on_the_plainest_processor():
    plain = {"TENFOLD_ISA": "baseline", "ATEN_CPU_CAPABILITY": "default", "OMP_NUM_THREADS": "1"}
    other = subprocess.run(
        [sys.executable, __file__], env=os.environ | plain, capture_output=True, text=True
    )
    assert other.returncode == 0, other.stderr
    assert set(fingerprints()) ^ set(other.stdout.splitlines()) == set()


def test_a_backward_pass_outside_the_block_is_right():
    for name in ("layer_norm", "attention", "batch_norm", "conv2d", "cross_entropy", "logsigmoid"):
        for dtype in (torch.float32, torch.bfloat16):
            got = with_gradient(reproducible()(CALLS[name]), dtype)[1]
            expected = with_gradient(CALLS[name], dtype)[1]
            assert (got - expected).abs().max() < 0.03 * expected.abs().max(), name


@torch.library.custom_op("tenfold_tests::own", mutates_args=())
def own_op(x: torch.Tensor) -> torch.Tensor:
    return x + 1


SPARSE, COMPLEX = sample(5, 5).to_sparse(), sample(5, 5).to(torch.complex64)
UNCOVERED = {
    "aten::atan": torch.atan,
    "aten::bernoulli_": lambda x: F.dropout(x, 0.5),
    "aten::linalg_vector_norm": lambda x: x.norm(3),
    "aten::remainder": lambda x: x % 0.3,
    "aten::mm": lambda x: COMPLEX @ COMPLEX,
    "aten::addmm": lambda x: torch.addmm(x, SPARSE, x),
    "aten::mul": lambda x: COMPLEX * COMPLEX,
    "aten::exp": lambda x: COMPLEX.exp(),
    "tenfold_tests::own": own_op,
}


@pytest.mark.parametrize("name", UNCOVERED)
def test_other_ops_are_reported(name):
    x, call = sample(5, 5), UNCOVERED[name]
    torch.manual_seed(0)
    expected = call(x)
    with reproducible() as outer, reproducible() as run:
        torch.manual_seed(0)
        torch.testing.assert_close(call(x), expected)
    assert name in run.uncovered
    assert outer.uncovered == run.uncovered
    with pytest.raises(RuntimeError, match="is not covered"), reproducible(strict=True):
        call(x)
    call(x)  # the block has ended


def test_integers_and_meta_tensors_are_covered():
    n = torch.arange(1, 7).view(2, 3)
    calls = [
        lambda: n @ n.T + (n**2 % 5 // 2).sum() + torch.add(n, n, alpha=2).max(),
        lambda: n.log() + n.to(torch.uint8) % 4,
        lambda: torch.ones(2, 2, device="meta").exp().sum().new_ones(1, device="cpu"),
    ]
    for call in calls:
        with reproducible(strict=True):
            got = call()
        torch.testing.assert_close(got, call())


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x @ x,
        lambda x: x @ x.T.double(),
        lambda x: torch.bmm(x[None], x.T.expand(2, 3, 2)),
        lambda x: F.linear(x, x, x[0]),
        lambda x: x.softmax(2),
        lambda x: F.layer_norm(x, (2,)),
        lambda x: F.gelu(x, approximate="erf"),
        lambda x: F.conv1d(x, x[None, :1]),
        lambda x: F.conv1d(x[:, :2], x[None]),
        lambda x: F.scaled_dot_product_attention(x, x.T, x),
        lambda x: F.scaled_dot_product_attention(x, x, x, x),
        lambda x: F.cross_entropy(x, torch.tensor([0, 3])),
        lambda x: F.cross_entropy(x, torch.tensor([0, -1])),
        lambda x: x[0].clone().add_(x, alpha=2),
        lambda x: x.long().exp_(),
    ],
)
def test_torch_s_errors_stay(call):
    x = sample(2, 3)
    with pytest.raises((RuntimeError, IndexError)) as expected:
        call(x)
    with pytest.raises(expected.type) as got, reproducible(strict=True):
        call(x)
    assert "not covered" not in str(got.value)


def test_the_ops_of_a_token_run_no_python():
    x, names, frames = sample(1, 2, 5, 8), [], []
    _core.watch_torch_shortcuts(names)
    with reproducible(strict=True):
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame))
        y = F.scaled_dot_product_attention(x, x, x, x[..., :5] > 0)
        y = torch.layer_norm(F.linear(y, x[0, 0]), (5,)).pow(2).mean(-1).add(1).rsqrt()
        F.gelu(y, approximate="tanh").softmax(-1).resize_(99)
        sys.setprofile(None)
    _core.watch_torch_shortcuts(None)
    assert frames == []
    assert {"scaled_dot_product_attention", "linear", "layer_norm", "pow", "gelu"} <= set(names)


def test_modes_transforms_and_subclasses_see_the_same_bits():
    class Subclass(torch.Tensor):
        pass

    x = sample(2, 3, 30, 20)

    def call(x):
        return F.scaled_dot_product_attention(x, x, F.gelu(x @ x.mT @ x / 50)).softmax(-1)

    with reproducible(strict=True):
        expected = call(x)
        with FlopCounterMode(display=False):
            assert torch.equal(call(x), expected)
        assert torch.equal(torch.func.vjp(call, x)[0], expected)
        assert torch.equal(call(x.as_subclass(Subclass)), expected)
        assert torch.equal(torch.compile(call, backend=lambda *_: None)(x), expected)
        with torch.autocast("cpu"):
            assert call(x).dtype == torch.bfloat16
            assert torch.equal(call(x[1:]), call(x)[1:])


def test_torch_s_own_transformer_layer():
    layer, x = (
        torch.nn.TransformerEncoderLayer(32, 4, 50, batch_first=True).eval(),
        sample(3, 9, 32),
    )
    with torch.no_grad(), reproducible(strict=True):
        assert torch.equal(layer(x)[1], layer(x[1:2])[0])
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_block_covers_its_own_thread_until_it_ends():
    x = sample(5)
    with reproducible() as run:
        with accelerate():
            pass
        worker = threading.Thread(target=x.atan)
        worker.start()
        worker.join()
        x.asinh()
    x.acos()
    assert run.uncovered == {"aten::asinh"}


if __name__ == "__main__":
    print(*fingerprints(), sep="\n")
