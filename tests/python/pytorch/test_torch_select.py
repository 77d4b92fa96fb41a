"""tenfold.torch's top_k and quantiles, and the routes of torch's own."""

from functools import partial

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import tenfold
import tenfold.torch as tt
from selection_reference import METHODS

NAN = torch.nan
MASK = torch.tensor([[1, 0, 1, 1, 0, 1, 1], [0] * 7, [0, 0, 0, 1, 0, 0, 0]]).bool()
CALLS = {
    "top_k": lambda x: tt.top_k(x, 3).values,
    "top_k, smallest": lambda x: tt.top_k(x, 2, 0, mode="smallest").values,
    "top_k, masked": lambda x: tt.top_k(x, 2, where=MASK).values.nan_to_num(),
    "median": tt.median,
    "median of two axes": lambda x: tt.median(x, (0, 2), True),
    "quantiles, masked": lambda x: tt.quantile(x, [0.3, 1], -1, where=MASK).nan_to_num(),
    **{method: partial(tt.quantile, q=[0.1, 0.75], dim=0, method=method) for method in METHODS},
}


def randn(*shape, dtype=torch.float64):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(dtype)


def assert_equal(got, want):
    torch.testing.assert_close(got, want, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("name", CALLS)
def test_derivatives(name):
    x = randn(2, 3, 7).requires_grad_()
    assert gradcheck(CALLS[name], x, check_forward_ad=True)
    assert gradgradcheck(lambda x: CALLS[name](x) ** 2, x, fast_mode=True)
    want = torch.autograd.functional.jacobian(CALLS[name], x)
    assert_equal(torch.func.jacrev(CALLS[name])(x), want)


@pytest.mark.parametrize("name", ["top_k, masked", "median of two axes", "quantiles, masked"])
def test_compiled(name):
    compiled = torch.compile(CALLS[name], backend="aot_eager", fullgraph=True, dynamic=True)
    x = randn(2, 3, 7).requires_grad_()
    got, want = compiled(x), CALLS[name](x)
    assert_equal(got, want)
    assert_equal(torch.autograd.grad(got.sum(), x), torch.autograd.grad(want.sum(), x))


def test_the_ops_keep_torchs_rules():
    x, q = randn(4, 5).requires_grad_(), torch.tensor([0.2, 0.9])
    ops = torch.ops.tenfold
    torch.library.opcheck(ops.top_k.default, (x, 2, 0, "largest", None, "omit"))
    torch.library.opcheck(ops.quantile.default, (x, q, [1], False, "linear", x > 0, "omit"))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e5m2, torch.int16, torch.bool])
def test_the_plain_functions_give_the_same(dtype):
    x = (9 * randn(5, 40)).to(dtype)
    assert_equal(tt.top_k(x, 4).indices, tenfold.top_k(x, 4)[1])
    assert_equal(tt.median(x, 1, method="lower"), tenfold.median(x, 1, method="lower"))
    assert_equal(tt.quantile(x, 0.3), tenfold.quantile(x, 0.3).to(tt.mean(x).dtype))


def test_no_gradient_is_dropped_or_spoilt():
    x = torch.tensor([[3, NAN, 1, torch.inf], [NAN] * 4], requires_grad=True)
    for call in (partial(tenfold.top_k, x, 1), partial(tenfold.median, x)):
        with pytest.raises(RuntimeError, match="gradient"):
            call()
    with pytest.raises(RuntimeError, match="q: expected a tensor that needs no gradient"):
        tt.quantile(x, torch.tensor(0.5, requires_grad=True))
    [grad] = torch.autograd.grad(tt.median(x, 1, nan_policy="omit"), x, torch.tensor([2, NAN]))
    assert grad.tolist() == [[2, 0, 0, 0], [0] * 4]
    empty = torch.zeros(2, 0, requires_grad=True)
    assert torch.autograd.grad(tt.median(empty, 1).sum(), empty)[0].shape == (2, 0)


def test_refusals():
    with pytest.raises(IndexError, match="dim: "):
        tt.top_k(randn(3), 1, 1)
    with pytest.raises(ValueError, match="k: "):
        tt.top_k(randn(3), 4)
    with pytest.raises(ValueError, match="q: "):
        tt.quantile(randn(3), 2)
    with pytest.raises(TypeError, match="x: expected a tensor"):
        tt.median([1.0])


ROUTED = {
    "median": torch.median,
    "median of a dimension": lambda x: x.median(1),
    "median, keepdim": lambda x: x.median(0, True),
    "nanmedian": torch.nanmedian,
    "nanmedian of a dimension": lambda x: x.nanmedian(-1),
    "quantile": lambda x: x.quantile(0.7),
    "quantiles": lambda x: x.quantile(torch.tensor([0.25, 0.6], dtype=x.dtype), 1, True),
    "nanquantile": lambda x: x.nanquantile(0.375, -1, interpolation="midpoint"),
    "quantile, nearest": lambda x: x.quantile(0.5, 0, interpolation="nearest"),
    "topk": lambda x: x.topk(3, 1).values,
    "topk, smallest": lambda x: x.topk(39, largest=False).values,
}


def routed(call, x):
    with tt.accelerate(), torch.profiler.profile() as profile:
        call(x)
    assert any(event.name.startswith("tenfold::") for event in profile.events())
    with tt.accelerate():
        return call(x)


@pytest.mark.filterwarnings("ignore::UserWarning")  # the profiler's
@pytest.mark.parametrize("name", ROUTED)
@pytest.mark.parametrize("values", ["noise", "ties", "NaNs"])
def test_routes_have_torchs_results_and_gradients(name, values):
    x = randn(4, 6, 40, dtype=torch.float32)
    x = {"noise": x, "ties": (2 * x).round(), "NaNs": x.where(x < 1.5, NAN)}[values]
    got, want = routed(ROUTED[name], x), ROUTED[name](x)
    torch.testing.assert_close(got, want, equal_nan=True)
    if values == "NaNs" or (values == "ties" and "median" not in name):
        return  # which of them gets the gradient is not fixed in torch
    x.requires_grad_()
    firsts = [routed(ROUTED[name], x), ROUTED[name](x)]
    got, want = (each[0] if isinstance(each, tuple) else each for each in firsts)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), x) for each in (got, want)))


def test_a_routed_topk_puts_nans_where_torch_does_and_ties_in_order():
    x = torch.tensor([NAN, 1, 0, 1, NAN, 0])
    out = torch.empty(0), torch.empty(0, dtype=torch.int64)
    with tt.accelerate():
        assert x.topk(4).indices.tolist() == [0, 4, 1, 3]
        torch.topk(x, 6, largest=False, out=out)
    assert out[1].tolist() == [2, 5, 1, 3, 0, 4]


@pytest.mark.parametrize(
    "call",
    [
        lambda: randn(3).topk(4),
        lambda: randn(3).topk(1, 2),
        lambda: randn(3).median(1),
        lambda: randn(0).median(0),
        lambda: randn(3).quantile(1.5),
        lambda: randn(3).quantile(torch.tensor([NAN], dtype=torch.float64)),
        lambda: randn(3).quantile(torch.tensor(0.5)),
        lambda: randn(3).quantile(0.5, interpolation="hazen"),
        lambda: torch.arange(3).quantile(0.5),
    ],
)
def test_errors_stay_torchs(call):
    with pytest.raises((RuntimeError, IndexError)) as want:
        call()
    with tt.accelerate(), pytest.raises(want.type) as got:
        call()
    assert str(got.value) == str(want.value)


def test_torch_keeps_a_q_that_needs_a_gradient():
    q = torch.tensor(0.3, requires_grad=True)
    with tt.accelerate():
        torch.tensor([0.0, 4.0]).quantile(q).backward()
    assert q.grad == 4
