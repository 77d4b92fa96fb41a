"""tenfold.torch.sparse, sparse gradients in clipping, and the routes of torch's sparse ops."""

import itertools
import math

import pytest
import torch
from torch import nn
from torch.autograd import gradcheck, gradgradcheck

import tenfold
import tenfold.torch as tt

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LAYOUTS = [torch.sparse_coo, torch.sparse_csr, torch.sparse_csc]
KEPT = torch.tensor([[1, 0, 1, 1], [0, 0, 0, 0], [1, 1, 0, 1]]).bool()


def randn(*shape, dtype=torch.float64, seed=0):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))


def with_duplicates(values):
    indices = [[2, 0, 2, 0, 1], [1, 3, 1, 0, 1]]
    return torch.sparse_coo_tensor(indices, values, (3, 4, *values.shape[1:]))


def stored(x, layout, kept=KEPT):
    return (x * kept).to_sparse(layout=layout)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize(("first", "second"), list(itertools.product(LAYOUTS, repeat=2)))
def test_sparse_operands_get_the_dense_gradient_where_they_are_stored(first, second, dtype):
    patterns = KEPT, KEPT.roll(1, 1)
    dense = [randn(3, 4, dtype=dtype, seed=i).mul(patterns[i]).requires_grad_() for i in (0, 1)]
    a, b = (
        x.detach().to_sparse(layout=each).requires_grad_()
        for x, each in zip(dense, (first, second), strict=True)
    )
    weights = randn(3, 4, dtype=dtype, seed=2)
    for ours, plain in [
        (tt.sparse.multiply(a, b), dense[0] * dense[1]),
        (tt.sparse.mask(a, b), dense[0] * patterns[1]),
        (tt.sparse.coalesce(a), dense[0].clone()),
    ]:
        assert ours.layout == first and torch.allclose(ours.to_dense(), plain)
        got = torch.autograd.grad(ours.to_dense(), [a, b], weights, allow_unused=True)
        want = torch.autograd.grad(plain, dense, weights, allow_unused=True)
        for x, kept, found, wanted in zip([a, b], patterns, got, want, strict=True):
            assert (found is None) == (wanted is None)
            if found is not None:
                assert found.layout == x.layout
                torch.testing.assert_close(found.to_dense(), wanted * kept)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(3, 4), (3, 1), (4,), (1, 1), ()])
def test_gradcheck_with_a_dense_operand(layout, shape):
    a, x = stored(randn(3, 4), layout).requires_grad_(), randn(*shape, seed=1).requires_grad_()
    assert gradcheck(lambda x, a: tt.sparse.multiply(x, a).to_dense(), (x, a), masked=True)
    assert gradcheck(lambda x: tt.sparse.mask(x, a).to_dense(), x)
    assert gradcheck(lambda a: tt.sparse.multiply(a, 2.5).to_dense(), a, masked=True)


@pytest.mark.parametrize(
    "shapes", [((5,), (5,), (3, 1)), ((5, 2), (5, 1), (4, 2)), ((5, 1), (5, 3), (3, 1, 1))]
)
def test_duplicates_and_dense_dimensions(shapes):
    def chain(left, right, x):
        a, b = with_duplicates(left), with_duplicates(right)
        product = tt.sparse.multiply(tt.sparse.multiply(a, b), x)
        return tt.sparse.mask(product, b).values(), tt.sparse.coalesce(a).values() ** 2

    inputs = [randn(*shape, seed=i).requires_grad_() for i, shape in enumerate(shapes)]
    assert gradcheck(chain, inputs)
    assert gradgradcheck(chain, inputs)


def test_a_gradient_has_its_operands_dtype_and_ignores_what_is_not_stored():
    a = stored(randn(3, 4).bfloat16(), torch.sparse_csr).requires_grad_()
    x = torch.where(KEPT, 2 + 1j, torch.nan).requires_grad_()
    tt.sparse.multiply(a, x).to_dense().real.sum().backward()
    assert torch.equal(a.grad.to_dense(), 2 * KEPT.bfloat16())
    assert torch.equal(x.grad, a.detach().to_dense().cfloat())


@pytest.mark.parametrize("order", [2, 1, math.inf, -math.inf, 0, 3])
@pytest.mark.parametrize("foreach", [None, True])
def test_sparse_gradients_are_clipped_as_dense_ones(order, foreach):
    def parameters(is_sparse):
        torch.manual_seed(0)
        table, head = nn.Embedding(9, 4, sparse=is_sparse), nn.Linear(4, 1)
        head(table(torch.tensor([1, 5, 1, 1]))).square().sum().backward()
        graph = nn.Parameter(stored(randn(3, 4).float(), torch.sparse_csr))
        graph.grad = graph.detach().clone()
        if not is_sparse:
            graph = nn.Parameter(graph.detach().to_dense())
            graph.grad = graph.detach().clone()
        return [table.weight, head.weight, graph]

    ours, theirs = parameters(True), parameters(False)
    got = tt.clip_grad_norm_(ours, 0.1, order, foreach=foreach)
    torch.testing.assert_close(got, nn.utils.clip_grad_norm_(theirs, 0.1, order))
    assert ours[0].grad.is_sparse
    torch.testing.assert_close([x.grad.to_dense() for x in ours], [x.grad for x in theirs])


def outcome(call):
    """All that a program can see of a sparse result, or else the error."""
    try:
        x = call()
    except (RuntimeError, TypeError) as error:
        return type(error), str(error)
    if x.layout == torch.strided:
        return x.dtype, x.tolist()
    if x.is_sparse:
        parts = x._indices(), x._values(), torch.tensor(x.is_coalesced())
    elif x.layout == torch.sparse_csr:
        parts = x.crow_indices(), x.col_indices(), x.values()
    else:
        parts = x.ccol_indices(), x.row_indices(), x.values()
    return x.layout, x.shape, x.requires_grad, [(each.dtype, each.tolist()) for each in parts]


@pytest.fixture
def calls(monkeypatch):
    made, plain = [], tenfold._core.sparse
    monkeypatch.setattr(tenfold._core, "sparse", lambda *given: made.append(given) or plain(*given))
    return made


def operands(dtype):
    x, y = (randn(3, 4, seed=i).mul(3).round().to(dtype) for i in (0, 1))
    csr = stored(x, torch.sparse_csr)
    return [
        *(stored(x, layout) for layout in LAYOUTS),
        *(stored(y, layout, KEPT.roll(1, 1)) for layout in LAYOUTS),
        torch.sparse_csr_tensor(
            csr.crow_indices().int(), csr.col_indices().int(), csr.values(), x.shape
        ),
        with_duplicates(x.flatten()[:5]),
        x.to_sparse(1),
        torch.zeros_like(x).to_sparse(),
        x[0].to_sparse(),
        *(y, y[0], y[:, :1], y[0, 0], y.double()),
    ]


@pytest.mark.parametrize(
    "dtype", [torch.bfloat16, torch.float32, torch.cfloat, torch.int8, torch.bool]
)
@pytest.mark.parametrize("name", ["mul", "sparse_mask"])
def test_the_routes_change_nothing_that_a_program_can_see(dtype, name):
    for a, b in itertools.product(operands(dtype), repeat=2):
        want = outcome(lambda a=a, b=b: getattr(a, name)(b))
        with tt.accelerate():
            assert outcome(lambda a=a, b=b: getattr(a, name)(b)) == want, (a, b)


def test_what_is_routed(calls):
    x = randn(3, 4).round()
    coo, csr, loose = (
        stored(x, torch.sparse_coo),
        stored(x, torch.sparse_csr),
        with_duplicates(x.flatten()[:5]),
    )
    recording = coo.clone().requires_grad_()
    for call, is_routed in [
        (loose.coalesce, True),
        (lambda: coo * coo, True),
        (lambda: x * coo, True),
        (lambda: csr * csr, True),
        (lambda: csr * x, True),
        (lambda: recording * coo, True),
        (lambda: x.sparse_mask(coo), True),
        (lambda: x.sparse_mask(csr), True),
        (lambda: loose.sparse_mask(coo), True),
        (lambda: loose * coo, False),
        (lambda: x.sparse_mask(loose), False),
        (lambda: coo * 2, False),
        (lambda: coo.clone().mul_(coo), False),
        (lambda: torch.mul(x, 2, out=torch.empty_like(x)), False),
        (lambda: recording.sparse_mask(coo), False),
    ]:
        want = outcome(call)
        calls.clear()
        with tt.accelerate():
            assert outcome(call) == want
        assert bool(calls) == is_routed


def test_a_routed_product_has_torchs_gradient():
    a, x = stored(randn(3, 4), torch.sparse_coo).requires_grad_(), randn(3, 4).requires_grad_()

    def gradients():
        return [each.to_dense() for each in torch.autograd.grad((a * x * a).sum(), (a, x))]

    torch.testing.assert_close(tt.accelerate()(gradients)(), gradients())
