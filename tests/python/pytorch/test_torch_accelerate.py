"""accelerate(): which calls go to tenfold, and that nothing else can be told from torch."""

import math
import threading
import warnings

import pytest
import torch
from torch.autograd import forward_ad
from torch.nn import functional
from torch.testing import assert_close

import tenfold
from tenfold import _core
from tenfold.torch import _library, accelerate

INF = math.inf


@pytest.fixture
def shortcuts():
    """The names of the operations that tenfold has computed without running Python code."""
    tenfold.sum(torch.ones(1))  # the first tensor introduces torch to the extension
    names = []
    _core.watch_torch_shortcuts(names)
    yield names
    _core.watch_torch_shortcuts(None)


@pytest.fixture
def calls(shortcuts):
    """The names of the operations that tenfold has computed, by any way."""
    names = shortcuts

    def watched(op, reduce):
        def watching(*arguments, **options):
            results = reduce(*arguments, **options)
            names.append(op.name)
            return results

        return watching

    originals = {op: op.reduce for op in _library.OPERATIONS.values()}
    for op, reduce in originals.items():
        object.__setattr__(op, "reduce", watched(op, reduce))
    yield names
    for op, reduce in originals.items():
        object.__setattr__(op, "reduce", reduce)


def randn(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(9))


def empty(x, dtype=None):
    return torch.empty(0, dtype=dtype or x.dtype, device=x.device)


ROUTED = [
    ("sum", lambda x: x.sum()),
    ("sum", lambda x: torch.sum(input=x, axis=(0, -1), keepdims=True)),
    ("sum", lambda x: x.sum([])),
    ("sum", lambda x: x.sum(1, dtype=torch.float64)),
    ("mean", lambda x: torch.mean(x)),
    ("mean", lambda x: x.mean(-1, keepdim=True)),
    ("prod", lambda x: x.prod()),
    ("prod", lambda x: x.prod(1, True)),
    ("max", lambda x: x.amax()),
    ("max", lambda x: torch.max(x)),
    ("min", lambda x: torch.amin(x, (0, 1), True)),
    ("min", lambda x: x.min()),
    ("max_with_index", lambda x: x.max(1)),
    ("hash_xor", lambda x: torch.hash_tensor(x).view(torch.int64)),
    ("hash_xor", lambda x: x.hash_tensor((0, 1), keepdim=True).view(torch.int64)),
    ("min_with_index", lambda x: torch.min(x, dim=-1, keepdim=True)),
    ("minmax", lambda x: x.aminmax(dim=0, keepdim=True)),
    ("minmax", lambda x: torch.aminmax(x)),
    ("argmax", lambda x: x.argmax(keepdim=True)),
    ("argmin", lambda x: torch.argmin(x, 1)),
    ("any", lambda x: x.any()),
    ("any", lambda x: x.any([])),
    ("all", lambda x: x.all(1, True)),
    ("all", lambda x: torch.all(x, (0, 2))),
    ("count_nonzero", lambda x: x.count_nonzero()),
    ("count_nonzero", lambda x: torch.count_nonzero(x, (0, 1))),
    ("count_nonzero", lambda x: torch.count_nonzero(x, ())),
    ("var", lambda x: x.var()),
    ("var", lambda x: x.var(False)),
    ("var", lambda x: torch.var(x, 1, False, True)),
    ("std", lambda x: x.std((0, 2), correction=2.5, keepdim=True)),
    ("var mean", lambda x: torch.var_mean(x, -1, unbiased=False)),
    ("std mean", lambda x: torch.std_mean(x)),
    ("logsumexp", lambda x: x.logsumexp(1)),
    ("logsumexp", lambda x: torch.special.logsumexp(x, (0, 1), True)),
    ("norm2", lambda x: x.norm()),
    ("norm2", lambda x: torch.norm(x, "fro", (1, 2))),
    ("norm2", lambda x: torch.linalg.norm(x, dim=1, dtype=torch.float64)),
    ("norm2", lambda x: torch.ops.aten.norm(x, None, [1])),
    ("norm2", lambda x: functional.normalize(x)),
    ("norm1", lambda x: x.norm(p=1, dim=0, keepdim=True)),
    ("absmax", lambda x: torch.linalg.vector_norm(x, INF, (0, 2))),
]
INTO_OUT = [
    ("sum", lambda x: torch.sum(x, 1, out=empty(x))),
    ("mean", lambda x: torch.mean(x, (0, 1), out=x.new_zeros(5, 2)[:, 0])),
    ("max_with_index", lambda x: torch.max(x, 1, out=(empty(x), empty(x, torch.int64)))),
    ("minmax", lambda x: torch.aminmax(x, dim=1, out=(empty(x), empty(x)))),
    ("argmax", lambda x: torch.argmax(x, 1, out=empty(x, torch.int64))),
    ("any", lambda x: torch.any(x, out=empty(x, torch.bool))),
    ("std", lambda x: torch.std(x, 1, out=empty(x))),
    ("norm2", lambda x: torch.linalg.vector_norm(x, dim=1, out=empty(x))),
]
NOT_ROUTED = [
    lambda x: torch.max(x, x.flip(0)),
    lambda x: x.softmax(-1),
    lambda x: functional.layer_norm(x, x.shape[-1:]),
    lambda x: x.cumsum(1),
    lambda x: x.norm(3),
    lambda x: x.hash_tensor(mode=1),
    lambda x: x.norm(-INF, 1),
    lambda x: (x * 9).sum(dtype=torch.int32),
    lambda x: x.sum(dtype=torch.float8_e5m2),
    lambda x: x.sum(3),
    lambda x: x.amax((1, 1)),
    lambda x: x[:0].max(),
    lambda x: x[:0].sum(0),
    lambda x: x[:1].var(0),
    lambda x: x.long().mean(),
    lambda x: x.cfloat().amax(),
    lambda x: x.bool().argmax(),
    lambda x: x.to("meta").sum(1).shape,
]
EITHER_WAY = [
    lambda x: x.logsumexp([]),
    lambda x: x.var([]),
    lambda x: x.var(correction=-1),
    lambda x: x.sum(1, dtype=torch.float16),
    lambda x: x.sum(1, dtype=torch.float32),
    lambda x: x.sum(1, dtype=torch.int32),
    lambda x: x.prod(1, dtype=torch.int64),
    lambda x: x.mean(1, dtype=torch.complex128),
    lambda x: torch.linalg.vector_norm(x, dtype=torch.complex128),
    lambda x: x.flatten()[0].sum(-1, keepdim=True),
    lambda x: x.flatten()[0].max(0),
    lambda x: x.conj().sum(1),
    lambda x: torch.sum(x, 1, out=empty(x, torch.float64)),
    lambda x: torch.sum(x, 1, out=x.new_zeros(2)),
    lambda x: torch.amax(x, 1, out=empty(x, torch.int16)),
]


def outcome(call, x):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call(x)
        except Exception as error:
            return type(error), str(error), None
    return type(result), [str(each.message) for each in caught], result


def assert_same_outcome(call, x, **tolerances):
    outcome(call, x)  # some warnings come only once
    *want_kind, want = outcome(call, x)
    with accelerate():
        *got_kind, got = outcome(call, x)
    case = f"line {call.__code__.co_firstlineno}, {x.dtype}"
    assert got_kind == want_kind, case
    assert_close(got, want, equal_nan=True, msg=lambda text: f"{case}: {text}", **tolerances)


def test_every_spelling_is_routed(calls):
    for names, call in ROUTED + INTO_OUT:
        calls.clear()
        assert_same_outcome(call, randn(3, 4, 5))
        assert calls == names.split(), call.__code__.co_firstlineno


def test_the_rest_is_left_to_torch(calls):
    for call in NOT_ROUTED:
        assert_same_outcome(call, randn(3, 4, 5), rtol=0, atol=0)
        assert calls == [], call.__code__.co_firstlineno


@pytest.mark.parametrize(
    "dtype",
    ["bool", "uint8", "int8", "int64", "uint16", "float8_e5m2", "bfloat16", "float64", "complex64"],
)
def test_results_warnings_and_errors_are_torchs(dtype):
    x = (randn(3, 4, 5).abs() * 2).to(getattr(torch, dtype))
    tolerance = {"bfloat16": 0.05, "float8_e5m2": 0}.get(dtype, 1e-5)
    for call in [call for _, call in ROUTED + INTO_OUT] + EITHER_WAY:
        assert_same_outcome(call, x, rtol=tolerance, atol=tolerance)


def test_special_values_are_torchs():
    for special in (math.nan, INF, -INF):
        x = randn(3, 4, 5)
        x[1, 2, 3] = x[1, 3, 3] = special
        for names, call in ROUTED:
            if " " not in names:  # there torch's mean turns an infinity into NaN
                assert_same_outcome(call, x)


def test_gradients_are_torchs(calls):
    def with_gradient(call):
        def differentiated(x):
            x = x.clone().requires_grad_()
            results = call(x)
            results = results if isinstance(results, tuple) else (results,)
            recorded = [each for each in results if each.requires_grad]
            grads = [randn(*each.shape).to(each.dtype) for each in recorded]
            return torch.autograd.grad(recorded, x, grads) if recorded else None

        return differentiated

    for x in (randn(3, 4, 5), randn(3, 4, 5).round()):
        for names, call in ROUTED:
            calls.clear()
            assert_same_outcome(with_gradient(call), x)
            assert calls[0] == names.split()[0]
    for _, call in INTO_OUT:
        assert_same_outcome(call, randn(3, 4, 5).requires_grad_())


def test_a_row_has_tenfolds_bits_in_any_batch_and_mode():
    x = randn(70, 3000)
    want = tenfold.mean(x, 1)
    assert not torch.equal(x.mean(1), want)
    for mode in (torch.enable_grad, torch.no_grad, torch.inference_mode):
        with mode(), accelerate():
            for batch in (x, x[:1], torch.nn.Parameter(x[:9]), x.T.contiguous().T):
                assert torch.equal(batch.mean(1), want[: len(batch)])
            assert torch.equal(torch.vmap(torch.mean)(x), want)


def test_shortcuts_have_the_bits_of_the_python_routes(shortcuts):
    def results(x):
        with accelerate():
            return [outcome(call, x) for _, call in ROUTED]

    for dtype in ("bool", "uint8", "int32", "bfloat16", "float32", "float64"):
        x = (randn(3, 70, 50) * 3).to(getattr(torch, dtype)).permute(2, 0, 1)[1:, :, ::2]
        with torch.autograd.profiler.profile():  # only the Python routes show in a profile
            wanted = results(x)
        assert shortcuts == []
        for (*got_kind, got), (*want_kind, want) in zip(results(x), wanted, strict=True):
            assert got_kind == want_kind
            assert_close(got, want, rtol=0, atol=0, equal_nan=True, check_stride=True)
        assert {"max", "max_with_index", "count_nonzero"} <= set(shortcuts)
        shortcuts.clear()


def test_only_plain_calls_take_a_shortcut(shortcuts):
    class Tagged(torch.Tensor):
        pass

    x = randn(3, 4)
    for plain in (x, x.T, x[1:].expand(2, 2, 4), torch.nn.Parameter(x)):
        for mode in (torch.enable_grad, torch.no_grad, torch.inference_mode):
            with mode():
                assert_same_outcome(lambda x: (x.mean(-1, True), x.sum()), plain)
            assert shortcuts == ["mean", "sum"]
            shortcuts.clear()
    for other in (
        x.as_subclass(Tagged),
        x.to_sparse(),
        x.to_mkldnn() if torch.backends.mkldnn.is_available() else x[:0],
        torch.complex(x, x).conj(),
        torch.complex(x, x).conj().imag,  # negated lazily
        torch._efficientzerotensor(3, 4),
        x[:0],
        x.byte(),  # tenfold's own sum would be unsigned
    ):
        assert_same_outcome(lambda x: x.sum(1), other)
    assert_same_outcome(lambda x: x.sum(1, dtype=torch.float64), x)
    assert shortcuts == []


def test_it_nests_survives_an_error_and_keeps_to_its_thread(calls):
    x = torch.ones(3)
    with pytest.raises(KeyError), accelerate():
        with accelerate():
            x.sum()
        x.prod()
        other = threading.Thread(target=x.mean)
        other.start()
        other.join()
        raise KeyError
    x.amax()
    accelerate()(x.argmin)()
    assert calls == ["sum", "prod", "argmin"]


def test_other_kinds_of_tensor():
    class Tagged(torch.Tensor):
        pass

    x = randn(3, 4)
    nested = torch.nested.nested_tensor([x, x[:2]], layout=torch.jagged)
    assert_same_outcome(lambda x: x.as_subclass(Tagged).sum(1), x)
    assert_same_outcome(lambda x: x.to_sparse().sum(1), x)
    assert_same_outcome(lambda x: x.sum(-1).values(), nested)


def test_autocast_chooses_the_dtypes(calls):
    with torch.autocast("cpu"):
        assert_same_outcome(lambda x: (x.prod(1), x.amax(1)), randn(3, 4).bfloat16())
    assert calls == ["prod", "max"]


def normalised(x):
    return (x * x.pow(2).mean(-1, keepdim=True).rsqrt()).amax(0)


def test_transforms_and_higher_order_ops():
    class Doubled(torch.autograd.Function):
        forward = staticmethod(lambda x: 2 * x)
        setup_context = staticmethod(lambda ctx, inputs, output: None)
        backward = staticmethod(lambda ctx, grad: 2 * grad)

    x = randn(3, 4)
    for call in [
        torch.func.jacrev(normalised),
        torch.func.jacfwd(normalised),
        torch.func.functionalize(normalised),
        torch.func.grad(lambda x: Doubled.apply(x).sum()),
        lambda x: torch.ops.higher_order.cond(x.sum() > 0, normalised, normalised, (x,)),
    ]:
        with accelerate():
            got = call(x)
        assert_close(got, call(x))


def test_forward_mode(calls):
    def tangent(x):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(normalised(forward_ad.make_dual(x, x.cos()))).tangent

    assert_same_outcome(tangent, randn(3, 4))
    assert_same_outcome(tangent, randn(3, 4).requires_grad_())
    assert calls.count("max") == 2


def test_integers_do_not_wrap_under_a_float_dtype():
    for dtype in (torch.int16, torch.int64):
        x = torch.full((6,), torch.iinfo(dtype).max, dtype=dtype)
        assert_same_outcome(lambda x: (x.sum(dtype=torch.float64), x.prod(dtype=torch.float64)), x)
    assert_same_outcome(lambda x: x.prod(dtype=torch.int32), torch.full((9,), 99, dtype=torch.int8))


def test_compiling_and_exporting_within_the_block():
    class Model(torch.nn.Module):
        def forward(self, x):
            return normalised(x)

    x = randn(3, 4).requires_grad_()
    with accelerate():
        compiled = torch.compile(normalised, backend="aot_eager", fullgraph=True)
        got = compiled(x)
        (got_gradient,) = torch.autograd.grad(got.sum(), x)
        exported = torch.export.export(Model(), (x,))
    assert_close(got, normalised(x))
    assert_close(got_gradient, torch.autograd.grad(normalised(x).sum(), x)[0])
    assert_close(compiled(x), got)
    assert "tenfold" not in exported.graph_module.code


def test_a_block_within_a_compiled_function_runs_eagerly(calls):
    @torch.compile(backend="eager")
    def function(x):
        with accelerate():
            return x.sum(1) + 1

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert function(torch.ones(2, 3)).tolist() == [4, 4]
    assert calls == ["sum"]
    assert not [each for each in caught if "tenfold._core" in str(each.message)]


def test_the_profiler_names_the_ops():
    with torch.autograd.profiler.profile() as profile, accelerate():
        result = normalised(randn(3, 4).requires_grad_())
    assert result.grad_fn.name() == "AmaxBackward0"
    assert {"tenfold::mean", "tenfold::max"} <= {event.name for event in profile.function_events}


@pytest.mark.network
def test_t5_generates_the_same_tokens(calls):
    from transformers import AutoTokenizer, T5ForConditionalGeneration

    name = "google-t5/t5-small"
    model = T5ForConditionalGeneration.from_pretrained(name)
    prompts = ["translate English to German: The house is wonderful.", "cola sentence: He go home."]
    inputs = AutoTokenizer.from_pretrained(name)(prompts, padding=True, return_tensors="pt")
    want = model.generate(**inputs, max_new_tokens=12)
    assert calls == [] and want.shape[1] > 5

    norms = []
    for module in model.modules():
        if type(module).__name__ == "T5LayerNorm":
            module.register_forward_pre_hook(lambda *_: calls.clear())
            module.register_forward_hook(lambda *_: norms.append(calls.copy()))
    with accelerate():
        got = model.generate(**inputs, max_new_tokens=12)
    assert torch.equal(got, want)
    assert norms == [["mean"]] * (13 + 19 * (want.shape[1] - 1))  # the encoder's, and each token's
