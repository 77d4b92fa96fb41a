"""tenfold.torch's unique and get_unique_indices, and the routes of torch.unique."""

import itertools

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

import tenfold
import tenfold.torch as tt

FLAGS = list(itertools.product([False, True], repeat=2))
DTYPES = [torch.bool, torch.uint8, torch.int32, torch.int64, torch.bfloat16, torch.float64]


def ids(*shape, dtype=torch.int64):
    return torch.randint(3, shape, generator=torch.Generator().manual_seed(0)).to(dtype)


def assert_equal(got, want, **options):
    torch.testing.assert_close(got, want, rtol=0, atol=0, equal_nan=True, **options)


def routed(call):
    """The results inside accelerate(), and whether tenfold made them."""
    with torch.profiler.profile() as profile, tt.accelerate():
        results = call()
    return results, any(event.name == "tenfold::unique" for event in profile.events())


@pytest.mark.parametrize("dtype", DTYPES)
def test_torchs_arguments_give_torchs_results(dtype):
    x = ids(3, 40, 2, dtype=dtype).transpose(0, 2)
    cases = [(x, None), (x, 1), (x, -1), (x[0, 0, 0], None), (x[:0], None), (x[:0], 0)]
    for (given, dim), (inverse, counts) in itertools.product(cases, FLAGS):
        want = torch.unique(given, True, inverse, counts, dim)
        assert_equal(tt.unique(given, False, inverse, counts, dim), want)
        with tt.accelerate():
            assert_equal(torch.unique(given, True, inverse, counts, dim), want, check_stride=True)


def test_each_nan_is_a_value():
    x = torch.tensor([torch.nan, 1, -0.0, 0, torch.nan, 1])
    want = torch.unique(x, return_inverse=True, return_counts=True)
    assert_equal(tt.unique(x, return_inverse=True, return_counts=True), want)


def test_what_is_routed():
    x = ids(20, 2, dtype=torch.float32)
    recording = x.clone().requires_grad_()
    for call in (x.unique, lambda: x.unique(dim=0), recording.unique, lambda: torch._unique(x)):
        got, is_ours = routed(call)
        assert is_ours
        assert_equal(got, call())
    assert not routed(lambda: (x / x).unique(dim=0))[1]
    for call, error in [(lambda: x.unique(dim=2), IndexError), (x.cfloat().unique, RuntimeError)]:
        with tt.accelerate(), pytest.raises(error):
            call()
    with tt.reproducible(strict=True):
        assert len(x.unique()) == 3 and len(x[:0].unique()) == 0 and len((x / x).unique(dim=0))


@pytest.mark.parametrize("dim", [None, 0, -1])
def test_derivatives(dim):
    x = torch.randn(4, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    assert gradcheck(lambda x: tt.unique(x, dim=dim), x.requires_grad_(), check_forward_ad=True)
    assert gradgradcheck(lambda x: tt.unique(x, dim=dim) ** 2, x)


def test_the_gradient_goes_to_the_first_occurrence():
    x = torch.tensor([5.0, 2, 5, 2, 7], requires_grad=True)
    tt.unique(x).backward(torch.tensor([1.0, 2, 3]))
    assert x.grad.tolist() == [2, 1, 0, 0, 3]


@pytest.mark.parametrize(("first", "second"), FLAGS)
def test_the_ops_keep_torchs_rules(first, second):
    ops = torch.ops.tenfold
    for x, dim in [(ids(5, 4).T, None), (ids(4, 9, dtype=torch.float32).requires_grad_(), 1)]:
        torch.library.opcheck(ops.unique.default, (x, True, first, second, dim))
    x = ids(9, dtype=torch.int32)
    torch.library.opcheck(ops.get_unique_indices.default, (x, 3, first, second))
    want = tenfold.get_unique_indices(x, 3, first, second)
    assert_equal(tt.get_unique_indices(x, 3, first, second), want)


class Lookups(torch.nn.Module):
    def forward(self, table, ids):
        distinct, inverse, counts = tt.unique(ids, return_inverse=True, return_counts=True)
        padded, length, _, positions = tt.get_unique_indices(ids, table.shape[0], False, True)
        return (table[distinct] / counts[:, None])[inverse], padded, length, positions


def test_one_graph_serves_every_size():
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    compiled = torch.compile(Lookups(), backend=backend, fullgraph=True, dynamic=True)
    table = torch.randn(5, 4, requires_grad=True)
    sizes = (None, {0: torch.export.Dim.DYNAMIC})
    exported = torch.export.export(Lookups(), (table, ids(7)), dynamic_shapes=sizes).module()
    for given in (ids(7), ids(30), ids(9) * 0):
        found = [step(table, given) for step in (Lookups(), compiled, exported)]
        want, *others = [(y, torch.autograd.grad(y[0].sum(), table)) for y in found]
        assert_equal(others, [want, want])
    assert len(graphs) == 1


def test_bad_arguments_are_named():
    for call, error, message in [
        (lambda: tt.unique([1, 2]), TypeError, "input: expected a tensor"),
        (lambda: tt.unique(ids(3), dim=1), IndexError, "dim"),
        (lambda: tt.unique(ids(), dim=0), ValueError, "dim: expected none"),
        (lambda: tt.get_unique_indices(ids(2, 2), 3), ValueError, "linear_indices"),
        (lambda: tt.get_unique_indices(ids(2).float(), 3), TypeError, "linear_indices"),
    ]:
        with pytest.raises(error, match=message):
            call()
