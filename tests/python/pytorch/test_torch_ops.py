"""tenfold.torch: values, result types, derivatives, and what torch's tools ask of an op."""

import dataclasses
import itertools
import math
import pickle

import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

import tenfold
import tenfold.torch as tt
from support import DTYPES, assert_same_bits, from_torch, sample, to_torch


def with_index(function):
    def over_flattened(x, dim, keepdim=False):
        dims = sorted(d % x.ndim for d in dim)
        rows = x.movedim(dims, list(range(-len(dims), 0))).flatten(-len(dims))
        shape = x.sum(dims, keepdim).shape
        return tuple(each.reshape(shape) for each in function(rows, -1))

    return over_flattened


def prod(x, dim, keepdim=False):
    return with_index(lambda rows, last: [rows.prod(last)])(x, dim, keepdim)[0]


# Each in torch's own ops, over a tuple of dimensions.
DIFFERENTIABLE = {
    "sum": torch.sum,
    "prod": prod,
    "min": torch.amin,
    "max": torch.amax,
    "absmax": lambda x, *over: x.abs().amax(*over),
    "mean": torch.mean,
    "norm1": lambda x, *over: x.abs().sum(*over),
    "norm2": lambda x, *over: torch.linalg.vector_norm(x, 2, *over),
    "prod_nonzero": lambda x, *over: prod(x.masked_fill(x == 0, 1), *over),
    "minmax": lambda x, *over: (x.amin(*over), x.amax(*over)),
    "min_with_index": with_index(torch.min),
    "max_with_index": with_index(torch.max),
    "absmax_with_index": lambda x, *over: with_index(torch.max)(x.abs(), *over),
    "var": lambda x, dim, keepdim=False: x.var(dim, keepdim=keepdim),
    "std": lambda x, dim, keepdim=False: x.std(dim, keepdim=keepdim),
    "logsumexp": torch.logsumexp,
}
REFERENCES = DIFFERENTIABLE | {
    "any": torch.any,
    "all": torch.all,
    "count_nonzero": lambda x, *over: (x != 0).sum(*over),
    "count": lambda x, *over: torch.ones_like(x, dtype=torch.int64).sum(*over),
    "argmin": lambda x, *over: with_index(torch.min)(x, *over)[1],
    "argmax": lambda x, *over: with_index(torch.max)(x, *over)[1],
}
OP_NAMES = [*REFERENCES, "stats", "hash_xor", "hash_ordered"]
every_function = pytest.mark.parametrize("name", REFERENCES)
every_derivative = pytest.mark.parametrize("name", DIFFERENTIABLE)


def randn(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(5))


def as_tuple(results):
    return tuple(results) if isinstance(results, tuple) else (results,)


def scalar_of(results):
    """Gives each element of each result a weight of its own."""
    floats = [each for each in as_tuple(results) if each.is_floating_point()]
    return sum(
        (each * (torch.arange(each.numel()).view(each.shape) + 1 + 2 * i)).sum()
        for i, each in enumerate(floats)
    )


def gradient(function, x, *arguments, **options):
    x = x.clone().requires_grad_()
    return torch.autograd.grad(scalar_of(function(x, *arguments, **options)), x)[0]


def test_every_operation_is_covered():
    assert sorted(OP_NAMES) == sorted(tenfold._table.OPERATIONS)


@every_function
def test_values_shapes_and_types_are_torchs(name):
    compared = 0
    for dtype in (torch.bool, torch.uint8, torch.int32, torch.bfloat16, torch.float32):
        x = (randn(2, 3, 4).abs() * 2).to(dtype)
        for dim, keepdim in itertools.product([(1,), (-1, 0), (0, 1, 2)], [False, True]):
            try:
                want = as_tuple(REFERENCES[name](x, dim, keepdim))
            except (RuntimeError, NotImplementedError):
                continue
            if name.startswith("absmax") and dtype == torch.int32:
                want = (want[0].to(torch.uint32), *want[1:])
            loose = {"rtol": 0.05, "atol": 0} if dtype == torch.bfloat16 else {}
            assert_close(as_tuple(getattr(tt, name)(x, dim, keepdim)), want, **loose)
            compared += 1
    assert compared >= 12


@every_function
def test_bits_are_tenfolds_by_every_path_and_fake_results_match(name):
    op = getattr(torch.ops.tenfold, name)
    options = {"correction": 1} if name in ("var", "std") else {}
    for dtype in DTYPES:
        if name == "logsumexp" and dtype.kind == "c":
            continue
        x = sample(name, dtype, (3, 40))
        direct, dispatched = getattr(tt, name)(to_torch(x), 1), op(to_torch(x), 1)
        fake = op(to_torch(x).to("meta"), 1)
        got = [from_torch(each) for each in as_tuple(direct)]
        want = getattr(tenfold, name)(x, 1, dtype=got[0].dtype, **options)
        for each in zip(got, *map(as_tuple, (want, dispatched, fake)), strict=True):
            assert_same_bits(each[0], each[1], dtype)
            assert_same_bits(from_torch(each[2]), each[1], dtype)
            assert (each[3].dtype, each[3].shape) == (each[2].dtype, each[2].shape)


def test_torchs_defaults():
    x = torch.tensor([[1.0, 2.0], [0.0, 9.0]])
    assert_close(tt.var(x), x.var())
    assert_close(tt.std(x, 1, correction=0), x.std(1, correction=0))
    assert tt.sum(x, []).item() == tt.sum(x, ()).item() == 12
    assert_close(tt.any(x, []), x.any([]))
    assert tt.sum(x[0, 0], -1).item() == 1
    assert tt.max_with_index(x, 1).indices.tolist() == [1, 1]
    assert tt.minmax(x).max.item() == 9
    assert tt.mean(x.long()).dtype == torch.float32
    torch.set_default_dtype(torch.float64)
    try:
        assert_close(tt.logsumexp(x.long(), 1), x.long().logsumexp(1))
    finally:
        torch.set_default_dtype(torch.float32)
    assert pickle.loads(pickle.dumps(tt.norm2)) is tt.norm2


def test_stats_and_hashes_just_read():
    x = randn(3, 5).requires_grad_()
    want = tenfold.stats(x, 1, keepdims=True)
    assert_close(dataclasses.astuple(tt.stats(x, 1, True)), dataclasses.astuple(want))
    assert not torch.ops.tenfold.stats(x)[-1].requires_grad
    assert tt.hash_tensor(x, 0).tolist() == torch.hash_tensor(x.detach(), 0).tolist()
    assert tt.hash_tensor(x, mode="ordered").item() == tenfold.hash_tensor(x, mode="ordered").item()


@pytest.mark.parametrize("kind", ["plain", "recording", "meta"])
def test_errors_name_the_argument(kind):
    x = torch.ones(2, 3, device="meta" if kind == "meta" else "cpu")
    x.requires_grad_(kind == "recording")
    for error, argument, call in [
        (IndexError, "dim", lambda: tt.sum(x, 2)),
        (ValueError, "dim", lambda: tt.sum(x, (1, -1))),
        (TypeError, "dim", lambda: tt.sum(x, 1.0)),
        (TypeError, "dim", lambda: tt.var(x, True)),
        (ValueError, "x", lambda: tt.max(x[:0])),
        (TypeError, "dtype", lambda: tt.sum(x, dtype=torch.int32)),
        (TypeError, "dtype", lambda: tt.sum(x, dtype="float32")),
        (TypeError, "x", lambda: tt.logsumexp(x.cfloat())),
        (TypeError, "x", lambda: tt.sum([1.0])),
        (ValueError, "mode", lambda: tt.hash_tensor(x, mode="sum")),
    ]:
        with pytest.raises(error, match=rf"^{argument}: "):
            call()


def test_a_sparse_tensor_is_refused():
    with pytest.raises(TypeError, match="dense"):
        tt.sum(torch.eye(2).to_sparse())


def test_the_plain_functions_point_here():
    with pytest.raises(RuntimeError, match=r"tenfold\.torch"):
        tenfold.sum(torch.ones(2, requires_grad=True))


@every_derivative
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128], ids=["real", "complex"])
def test_gradcheck(name, dtype):
    if name == "logsumexp" and dtype.is_complex:
        dtype = torch.float64
    for shape, dim, keepdim in [((2, 2, 3), (2, 0), False), ((2, 3), 1, True), ((), None, False)]:
        options = {"correction": 0.5} if name in ("var", "std") else {}

        def function(x, dim=dim, keepdim=keepdim, options=options):
            return getattr(tt, name)(x, dim, keepdim, **options)

        x = randn(*shape, dtype=dtype).requires_grad_()
        assert torch.autograd.gradcheck(function, x, check_forward_ad=True, fast_mode=bool(shape))
        if len(shape) == 3:
            assert torch.autograd.gradgradcheck(
                function, x, check_fwd_over_rev=True, fast_mode=True
            )


@every_derivative
def test_gradients_at_ties_and_zeros_are_torchs(name):
    x = torch.tensor([[3, -3, 3, -3], [0, 2, 5, 1], [0, 0, 4, 7], [0, 0, 0, 0], [2, 2, 2, 2.0]])
    for dim in [(1,), (0,), (0, 1)]:
        assert_close(gradient(getattr(tt, name), x, dim), gradient(DIFFERENTIABLE[name], x, dim))


@every_derivative
def test_gradients_of_empty_tensors(name):
    assert gradient(getattr(tt, name), torch.ones(0, 3), 1).shape == (0, 3)
    if name == "absmax" or not ("min" in name or "max" in name):
        assert gradient(getattr(tt, name), torch.ones(0, 3), 0).shape == (0, 3)


def test_higher_derivatives_of_a_product_with_zeros():
    def third(function):
        return torch.func.jacrev(torch.func.jacrev(torch.func.jacrev(function)))

    for x in ([0.0, 2, 3], [0.0, 0, 3], [0.0, 0, 0]):
        x = torch.tensor(x)
        assert_close(torch.func.hessian(tt.prod)(x), torch.func.hessian(math.prod)(x))
        assert_close(third(tt.prod)(x), third(math.prod)(x))


def test_a_nan_takes_the_gradient_of_an_extreme():
    x = torch.tensor([1, math.nan, 5, math.nan])
    assert_close(gradient(tt.max, x), gradient(torch.max, x))


def test_gradients_keep_the_range_and_accuracy_of_the_values():
    assert_close(gradient(tt.norm2, torch.tensor([3e20, 4e20])), torch.tensor([0.6, 0.8]))
    x = torch.tensor([2.0**100, 2.0**100, 2.0**-100, 2.0**-100])
    assert torch.equal(gradient(tt.prod, x), 1 / x)
    x = (randn(50) + 1e6).float()
    assert_close(gradient(tt.std, x), gradient(torch.std, x.double()).float())


@every_derivative
def test_gradients_of_narrow_floats_are_rounded_once(name):
    for dtype, result in [
        (torch.bfloat16, None),
        (torch.float8_e4m3fn, torch.float32),
        (torch.float32, torch.float16),
        (torch.float32, torch.float64),
    ]:
        x = randn(2, 5).to(dtype)
        got = gradient(getattr(tt, name), x, 1, dtype=result)
        want = gradient(DIFFERENTIABLE[name], x.double(), (1,)).to(dtype)
        assert got.dtype == dtype
        assert_close(got.float(), want.float())


def test_a_sum_saves_nothing_and_a_norm_notices_a_changed_input():
    leaf = randn(4).requires_grad_()
    x = leaf * 1
    total, norm = tt.sum(x), tt.norm2(x)
    x.add_(1)
    total.backward()
    assert leaf.grad.tolist() == [1] * 4
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        norm.backward()


@every_derivative
def test_function_transforms(name):
    x = randn(3, 2, 4)
    func = torch.func
    for transform in [
        lambda f: func.vmap(func.grad(f), in_dims=1),
        lambda f: func.grad(lambda x: func.vmap(f)(x).square().sum()),
        func.hessian,
        lambda f: func.jacfwd(func.jacfwd(f)),
        lambda f: func.jacrev(func.jacfwd(f)),
    ]:
        got, want = (
            transform(lambda x, f=f: scalar_of(f(x.sin(), (-1,))))(x)
            for f in (getattr(tt, name), DIFFERENTIABLE[name])
        )
        assert_close(got, want)


@every_function
def test_vmap_equals_a_loop(name):
    function = getattr(tt, name)
    for x, dim, keepdim in [(randn(4, 3, 2), None, True), (randn(4, 3), 0, False)]:
        for batch in (x, x[0, :, 0] if x.ndim == 3 else x[0]):
            in_dim = min(1, batch.ndim - 1)
            got = torch.vmap(function, (in_dim, None, None))(batch, dim, keepdim)
            rows = [as_tuple(function(row, dim, keepdim)) for row in batch.unbind(in_dim)]
            want = tuple(map(torch.stack, zip(*rows, strict=True)))
            assert_close(as_tuple(got), want, rtol=0, atol=0, equal_nan=True)


def test_a_tensor_without_a_tangent_in_forward_mode():
    with forward_ad.dual_level():
        assert tuple(forward_ad.unpack_dual(tt.sum(torch.ones(3)))) == (3, None)


@pytest.mark.parametrize("name", OP_NAMES)
def test_opcheck(name):
    x = randn(3, 4, 5, dtype=torch.float32).transpose(0, 2).requires_grad_()
    results = torch.library.opcheck(
        getattr(torch.ops.tenfold, name), (x, [0, -1], len(name) % 2 > 0)
    )
    assert set(results.values()) == {"SUCCESS"}


def test_tracers_and_modes_see_the_op():
    assert "tenfold.norm2" in make_fx(lambda x: tt.norm2(x, 0))(torch.ones(3)).code

    class Tagged(torch.Tensor):
        pass

    assert type(tt.sum(torch.ones(3).as_subclass(Tagged))) is Tagged


def assert_compiles(function, backend, shapes):
    compiled = torch.compile(function, backend=backend, fullgraph=True, dynamic=True)
    for i, shape in enumerate(shapes):
        x = randn(*shape).requires_grad_()
        with torch.compiler.set_stance("fail_on_recompile" if i else "default"):
            got, want = compiled(x), function(x)
        assert_close(got, want)
        assert_close(*(torch.autograd.grad(scalar_of(each), x) for each in (got, want)))


def test_every_function_compiles_to_one_graph_for_all_sizes():
    functions = [getattr(tt, name) for name in REFERENCES]

    def everything(x):
        results = [tt.stats(x, 0).nan_count, tt.hash_tensor(x), tt.max_with_index(x).values]
        for function in functions:
            results += as_tuple(function(x, 1))
        return tuple(results)

    assert_compiles(everything, "aot_eager", [(3, 5), (4, 7)])


def test_inductor(monkeypatch):
    monkeypatch.setattr("torch._inductor.config.compile_threads", 1)
    # Finding the instruction set would take a dozen runs of the compiler.
    monkeypatch.setattr("torch._inductor.config.cpp.vec_isa_ok", False)
    monkeypatch.setattr("torch._inductor.config.cpp_cache_precompile_headers", False)
    monkeypatch.setattr("torch._inductor.config.force_disable_caches", True)
    assert_compiles(lambda x: x / tt.norm2(x.T, 0)[:, None], "inductor", [(3, 5), (4, 7)])
