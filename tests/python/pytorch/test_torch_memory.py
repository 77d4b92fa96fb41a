"""Tensors whose storage does not hold them, results that can be resized, and tracers."""

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.jit._trace import trace as jit_trace  # torch 2.16 no longer exports it
from torch.utils.flop_counter import FlopCounterMode

import tenfold
import tenfold.torch
from tenfold import sparse

PLAIN_CALLS = {
    "sum": tenfold.sum,
    "argmax": tenfold.argmax,
    "stats": lambda x: tenfold.stats(x).mean,
    "hash": tenfold.hash_tensor,
    "fingerprint": tenfold.fingerprint,
    "unique": tenfold.unique,
    "where": lambda x: tenfold.sum(torch.ones(4).numpy(), where=x.view(torch.int32)),
    "ids": lambda x: tenfold.get_unique_indices(x.view(torch.int32), 9)[0],
    "sparse": lambda x: sparse.COO([[0, 1, 2, 3]], x, (4,)).to_dense(),
    "partial": lambda x: tenfold.Partial("max", (4,), "float32").update(x, (0,)),
}
every_call = pytest.mark.parametrize("call", PLAIN_CALLS.values(), ids=PLAIN_CALLS)


@every_call
def test_a_gradient_without_memory_stands_for_zeros(call):
    x = torch.ones(5, requires_grad=True)
    (zeros,) = torch.autograd.grad(x.sgn().sum(), x)
    assert zeros.data_ptr() == 0
    assert repr(call(zeros[1:])) == repr(call(torch.zeros(4)))


def test_ops_take_such_zeros_too():
    zeros = torch._efficientzerotensor(2, 3)
    assert tenfold.torch.max(zeros, 1).tolist() == [0, 0]
    x = torch.tensor([3.0, 4.0], requires_grad=True)
    assert torch.autograd.grad(tenfold.torch.norm2(x).sgn(), x)[0].clone().tolist() == [0, 0]
    with pytest.raises(RuntimeError, match="out: expected a tensor that has memory"):
        tenfold.sum(torch.ones(2, 3), (), out=zeros)


@pytest.mark.parametrize("held", [0, 8, 35])
@pytest.mark.parametrize("name", [name for name in PLAIN_CALLS if name not in ("where", "ids")])
def test_a_storage_that_has_shrunk(name, held):
    x = torch.ones(9)[2::2]
    PLAIN_CALLS[name](x)
    x.untyped_storage().resize_(held)
    with pytest.raises(ValueError, match=f"storage holds its 36 bytes, got one of {held}"):
        PLAIN_CALLS[name](x)


def test_every_operand_is_checked():
    def freed(x):
        x.untyped_storage().resize_(0)
        return x

    x = torch.ones(2, 3)
    with pytest.raises(ValueError, match=r"where: .* freed"):
        tenfold.sum(x, where=freed(torch.ones(3, dtype=torch.bool)))
    with pytest.raises(ValueError, match=r"out: .* freed"):
        tenfold.sum(x, 0, out=freed(torch.ones(3)))
    with pytest.raises(ValueError, match=r"x: .* freed"):
        tenfold.sum(freed(torch.ones(3, dtype=torch.complex64).conj()))
    with pytest.raises(ValueError, match=r"x: .* freed"), tenfold.torch.accelerate():
        freed(torch.ones(3)).sum()
    assert tenfold.sum(freed(torch.ones(0))) == 0


@pytest.mark.parametrize("transform", [torch.vmap, torch.func.functionalize])
def test_the_wrappers_of_transforms_are_refused(transform):
    with pytest.raises(RuntimeError, match=r"tenfold\.torch"):
        transform(lambda x: tenfold.sum(x[1:]))(torch.ones(2, 3))


def test_results_of_ops_and_routes_can_be_resized():
    x = torch.ones(2, 3)
    with tenfold.torch.accelerate():
        results = [x.sum(1), x.sum(), x.var(1), *x.max(0), *torch.var_mean(x, 1)]
        results.append(x.clone().requires_grad_().sum(1).detach())
    results += [tenfold.torch.sum(x, 1), *torch.ops.tenfold.minmax(x)]
    for result in results:
        first = result.flatten()[0].item()
        assert result.resize_(100)[0] == first
        assert result.untyped_storage().nbytes() >= 100 * result.itemsize


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("name", [name for name in PLAIN_CALLS if name not in ("where", "ids")])
def test_a_tracer_cannot_bake_a_result_in(name):
    def function(x):
        PLAIN_CALLS[name](x)
        return x + 1

    function(torch.ones(4))
    for trace in (lambda x: jit_trace(function, x), make_fx(function)):
        with pytest.raises(RuntimeError, match=r"as a constant.*tenfold\.torch"):
            trace(torch.ones(4))
    with FlopCounterMode(display=False):  # a mode that records no graph
        function(torch.ones(4))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_ops_and_routes_are_traced():
    def function(x):
        with tenfold.torch.accelerate():
            return tenfold.torch.sum(x, 0) + x.amax(0)

    for requires_grad in (False, True):
        example = torch.ones(2, 2, requires_grad=requires_grad)
        for traced in (jit_trace(function, example), make_fx(function)(example)):
            assert traced(torch.tensor([[1.0, 2], [3, 4]])).tolist() == [7, 10]
