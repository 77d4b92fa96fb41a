"""No derivative overflows or underflows on the way to a result that its type can hold."""

import math
from decimal import Decimal, localcontext

import pytest
import torch

import tenfold.torch

INF = math.inf


def slopes(op, x):
    """By the textbook, in decimals that have no limit of range."""
    n = len(x)
    if op in ("prod", "prod_nonzero"):
        factors = [each or 1 for each in x] if op == "prod_nonzero" else x
        others = [Decimal(math.prod(factors[:i] + factors[i + 1 :])) for i in range(n)]
        return [slope * (op == "prod" or each != 0) for slope, each in zip(others, x, strict=True)]
    if op == "logsumexp":
        weights = [max(each - max(x), Decimal(-9999)).exp() for each in x]
        return [each / sum(weights) for each in weights]
    if op != "norm2":
        x = [each - sum(x) / n for each in x]
    if op == "var":
        return [2 * each / (n - 1) for each in x]
    norm = (sum(each * each for each in x) * (n - 1 if op == "std" else 1)).sqrt()
    return [each / norm for each in x]


def rows(op, dtype):
    info = torch.finfo(dtype)
    huge, tiny, root = info.max, info.tiny * info.eps, info.max**0.6
    if op in ("prod", "prod_nonzero"):
        return [
            [0, 0] + [10] * 40,
            [0, root, root, 1 / root],
            [root, root],
            [1 / root, -1 / root, 3],
            [huge, huge, tiny, -tiny],
            [root, root, root, 1 / root, 1 / root],
            [1.9] * 300 + [0.53] * 300,
        ]
    if op == "logsumexp":
        return [[-1e9] * 4, [huge, huge, -huge], [1e7, 1e7 + 1, 1e7 - 2], [0, -50]]
    return [
        [huge, huge, -huge / 2],
        [huge] + [-huge] * 7,
        [3 * tiny, 4 * tiny, 0],
        [root, -3 * root, 2 * root],
        [1 / root, 5 / root, 2 / root],
        [1, 2, 4],
    ]


def assert_near(got, want, case):
    info = torch.finfo(got.dtype)
    want = torch.tensor([float(each) for each in want], dtype=torch.float64).to(got.dtype)
    tolerances = {"rtol": 300 * info.eps if got.itemsize > 2 else 2 * info.eps}
    tolerances["atol"] = 2 * info.tiny * info.eps
    torch.testing.assert_close(got, want, **tolerances, msg=lambda text: f"{case}: {text}")


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("op", ["prod", "prod_nonzero", "norm2", "var", "std", "logsumexp"])
def test_both_modes_at_the_ends_of_the_range(op, dtype):
    function, far = getattr(tenfold.torch, op), 2.0 ** (math.log2(torch.finfo(dtype).max) // 2)
    for row in rows(op, dtype):
        x = torch.tensor(row, dtype=dtype, requires_grad=True)
        with localcontext(prec=60):
            want = slopes(op, [Decimal(each) for each in x.tolist()])
        for outer in (1, 0, far, -1 / far):
            for create_graph in (False, True):
                grad = torch.tensor(outer, dtype=dtype)
                (got,) = torch.autograd.grad(function(x), x, grad, create_graph=create_graph)
                assert_near(got.detach(), [each * Decimal(outer) for each in want], (row, outer))
            tangent = torch.zeros_like(x).index_fill(0, torch.tensor(1), outer)
            _, got = torch.func.jvp(function, (x.detach(),), (tangent,))
            assert_near(got[None], [want[1] * Decimal(outer)], (row, outer))


def gradient(function, values, dtype=torch.float32):
    x = torch.tensor(values, dtype=dtype, requires_grad=True)
    return torch.autograd.grad(function(x).real, x)[0].tolist()


def test_exact_values():
    assert gradient(tenfold.torch.prod, [0, 0] + [10] * 40) == [0] * 42
    assert gradient(tenfold.torch.logsumexp, [-1e9] * 4) == [0.25] * 4


def test_infinities():
    assert gradient(tenfold.torch.prod, [INF, 2]) == [2, INF]
    assert gradient(tenfold.torch.logsumexp, [INF, 1, INF]) == [0.5, 0, 0.5]
    assert gradient(tenfold.torch.logsumexp, [-INF, 1]) == [0, 1]
    assert gradient(lambda x: tenfold.torch.logsumexp(x, 1)[1], [[-INF], [1]]) == [[0], [1]]


def test_tangents_whose_terms_overflow_and_cancel():
    x = torch.tensor([1e30, 1e30, 1e30])
    assert torch.func.jvp(tenfold.torch.prod, (x,), (torch.tensor([1.0, -1, 0]),))[1] == 0
    tangent = torch.full((4,), 3e38)
    assert torch.func.jvp(tenfold.torch.max, (torch.ones(4),), (tangent,))[1] == 3e38
    assert torch.func.jvp(tenfold.torch.logsumexp, (torch.ones(4),), (tangent,))[1] == 3e38


@pytest.mark.parametrize("scale", [2.0**125, 2.0**-149])
@pytest.mark.parametrize("op", ["absmax", "norm1", "norm2", "std"])
def test_complex_magnitudes_at_any_scale(op, scale):
    function, row = getattr(tenfold.torch, op), [7 + 7j, 6 - 7j, -1j]
    got = gradient(function, [each * scale for each in row], torch.complex64)
    assert got == pytest.approx(gradient(function, row, torch.complex128), rel=1e-5)


def test_a_complex_product():
    got = gradient(tenfold.torch.prod, [1e30j, 1e30], torch.complex64)
    assert got == pytest.approx([1e30, -1e30j], rel=1e-6)
    long = gradient(tenfold.torch.prod, [1 + 1j, 0.5 - 0.5j] * 400, torch.complex64)
    assert long == pytest.approx([0.5 + 0.5j, 1 - 1j] * 400, rel=1e-4)


@pytest.mark.parametrize("op", ["prod", "prod_nonzero", "norm2", "var", "std", "logsumexp"])
def test_a_row_gets_the_same_bits_beside_extreme_ones_and_under_vmap(op):
    function = getattr(tenfold.torch, op)
    ordinary = torch.randn(5, 9, generator=torch.Generator().manual_seed(0))
    extremes = torch.tensor([[3e38] * 8 + [0], [INF] + [1e-44] * 8])
    (want,) = torch.func.vjp(lambda x: function(x, 1), ordinary)[1](torch.ones(5))
    assert torch.equal(torch.vmap(torch.func.grad(function))(ordinary), want)
    for x in (ordinary, torch.cat([ordinary, extremes])):
        x = x.clone().requires_grad_()
        assert torch.equal(torch.autograd.grad(function(x, 1).sum(), x)[0][:5], want)
