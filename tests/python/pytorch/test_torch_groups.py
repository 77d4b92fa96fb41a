"""tenfold.torch with masks, groups and weights, and the grouped calls that accelerate() routes."""

import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.nn import functional
from torch.testing import assert_close

import tenfold
import tenfold.torch
from tenfold._table import OPERATIONS
from tenfold.torch import accelerate

DIFFERENTIABLE = [name for name, op in OPERATIONS.items() if op.differentiable]
IDS = torch.tensor([2, 0, 2, -1, 2, 0, 0, 2])
OFFSETS = torch.tensor([1, 4, 4, 7])
MASK = torch.tensor([[1, 1], [1, 0], [0, 0], [1, 0], [1, 0], [1, 0], [1, 0], [1, 0]])
REGIONS = torch.arange(16).reshape(8, 2) % 3 - 1
SELECTIONS = {
    "where": {"dim": 0, "where": MASK.bool() | (torch.arange(8)[:, None] == 5)},
    "by": {"dim": 0, "by": IDS, "fill_value": 0},
    "offsets": {"dim": 0, "offsets": OFFSETS, "fill_value": 0, "where": torch.tensor([1, 0])},
    "regions": {"by": REGIONS, "groups": 3, "fill_value": 0, "keepdim": True},
}


def randn(*shape, dtype=torch.float64, seed=0):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))


def values_of(name, x, **options):
    got = getattr(tenfold.torch, name)(x, **options)
    return got[0] if name.endswith("_index") else tuple(got) if name == "minmax" else got


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives_match_finite_differences(name, selection):
    def function(x):
        return values_of(name, x, **SELECTIONS[selection])

    x = randn(8, 2).requires_grad_()
    assert gradcheck(function, x, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(function, x, fast_mode=True)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_a_group_has_the_plain_gradient_and_a_skipped_nan_has_none(name):
    x = torch.tensor([2, 0, 2, torch.nan, -3, 4, 1e-30, 1e30], requires_grad=True)
    got = values_of(name, x, by=IDS)
    (gradient,) = torch.autograd.grad((got[1] if name == "minmax" else got)[[0, 2]].sum(), x)
    for group in (0, 2):
        part = x[group == IDS].detach().requires_grad_()
        plain = values_of(name, part)
        (plain[1] if name == "minmax" else plain).backward()
        assert_close(gradient[group == IDS], part.grad, atol=0, rtol=1e-5)
    assert gradient[3] == 0


def test_the_product_of_long_interleaved_groups_stays_in_range():
    x = torch.tensor([1.4, 1 / 1.4]).repeat_interleave(2).repeat(4000).requires_grad_()
    tenfold.torch.prod(x, by=torch.arange(len(x)) % 2).sum().backward()
    assert_close(x.grad, 1 / x.detach(), rtol=1e-3, atol=0)


@pytest.mark.parametrize("selection", [{"dim": 1}, *SELECTIONS.values()], ids=["none", *SELECTIONS])
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("name", ["sum", "mean"])
def test_derivatives_of_weights(name, dtype, selection):
    def function(x, weights):
        return values_of(name, x, weights=weights, **selection)

    inputs = randn(8, 2, dtype=dtype).requires_grad_(), (randn(8, 1).abs() + 1).requires_grad_()
    assert gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(function, inputs, fast_mode=True)
    assert gradcheck(
        lambda weights: function(inputs[0].detach(), weights), inputs[1], fast_mode=True
    )


def test_weighted_gradients_stay_in_range_and_ignore_what_is_skipped():
    x = torch.tensor([1.0, 3.0, torch.nan], requires_grad=True)
    weights = torch.tensor([3e38, 3e38, torch.inf], requires_grad=True)
    (1e30 * tenfold.torch.mean(x, weights=weights, where=~x.isnan())).backward()
    assert_close(x.grad, torch.tensor([5e29, 5e29, 0]))
    assert_close(weights.grad, torch.tensor([-1e30 / 6e38, 1e30 / 6e38, 0]), atol=0, rtol=1e-5)


def test_weighted_results_have_torchs_types():
    ints, halves = torch.ones(3, dtype=torch.int64), torch.ones(3, dtype=torch.bfloat16)
    assert tenfold.torch.sum(halves, weights=ints).dtype == torch.bfloat16
    assert tenfold.torch.sum(halves, weights=ints.float()).dtype == torch.float32
    assert tenfold.torch.mean(ints, weights=ints).dtype == torch.get_default_dtype()


@pytest.mark.parametrize("name", ["mean", "var", "max_with_index", "argmin", "stats", "hash_xor"])
def test_the_ops_are_well_formed(name):
    overload = getattr(torch.ops.tenfold, f"{name}_general")
    x = randn(8, 2, dtype=torch.float32).requires_grad_(OPERATIONS[name].differentiable)
    where = None if name == "hash_xor" else MASK
    weights = randn(8, 1, dtype=torch.float32).requires_grad_() if name == "mean" else None
    for grouping in ((IDS, 3, None, 0), (IDS, None, None, 0), (None, None, OFFSETS, 0)):
        checks = ["test_schema", "test_autograd_registration", "test_faketensor"]
        torch.library.opcheck(
            overload, (x, [0], False, where, weights, *grouping), test_utils=checks
        )


def test_compiles_whole_with_dynamic_shapes():
    def pool(x, weights, offsets, ids):
        means = tenfold.torch.mean(x, 0, offsets=offsets, weights=weights, fill_value=0)
        return means.sum() + tenfold.torch.std(x, 0, by=ids, groups=2, where=x < 2).sum()

    compiled = torch.compile(pool, fullgraph=True, dynamic=True, backend="aot_eager")
    for length in (9, 14):
        x, weights = randn(length, 3).requires_grad_(), randn(length, 1).exp().requires_grad_()
        inputs = x, weights, torch.tensor([0, 4, 4, length]), torch.arange(length) % 2
        got, want = (torch.autograd.grad(f(*inputs), (x, weights)) for f in (compiled, pool))
        assert_close(got, want)


def test_vmap_over_any_argument():
    x, weights = randn(3, 8), randn(3, 8, seed=1)
    ids = torch.stack([IDS, IDS.flip(0), IDS.roll(1)])

    def total(x, weights, ids):
        return tenfold.torch.sum(x, 0, weights=weights, by=ids, groups=3)

    for dims in ((0, None, None), (None, 0, None), (0, 0, 0)):
        given = [
            each if d == 0 else each[0] for each, d in zip((x, weights, ids), dims, strict=True)
        ]
        want = [
            total(*(each[i] if d == 0 else each for each, d in zip(given, dims, strict=True)))
            for i in range(3)
        ]
        assert torch.equal(torch.vmap(total, dims)(*given), torch.stack(want))
    per_sample = torch.vmap(torch.func.grad(lambda x: tenfold.torch.norm2(x, by=IDS)[0]))(x)
    assert_close(per_sample, functional.normalize(x * (IDS == 0), dim=1))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"by": [0] * 8}, TypeError, "by: expected a tensor"),
        ({"by": IDS, "groups": 2}, ValueError, "by: expected ids below"),
        ({"by": IDS, "groups": 2.0}, TypeError, "groups: expected an int"),
        ({"by": IDS, "fill_value": "0"}, TypeError, "fill_value: expected a number"),
        ({"offsets": OFFSETS.flip(0)}, ValueError, "never fall"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        tenfold.torch.max(randn(8), **options)


def routed_names(function):
    with accelerate(), torch.profiler.profile() as profile:
        function()
    return {event.name for event in profile.events() if event.name.startswith("tenfold::")}


ROWS = IDS.abs()
SPREAD = ROWS[:, None].expand(8, 3)
BAGS = torch.tensor([0, 3, 3, 7])
ROUTED = {
    "index_add": lambda old, x: old.index_add(0, ROWS, x),
    "index_add_": lambda old, x: old.clone().index_add_(0, ROWS.int(), x, alpha=-2),
    "columns": lambda old, x: old.T.index_add(-1, ROWS, x.T),
    "few rows": lambda old, x: old.repeat(9, 1).index_add_(0, ROWS * 9, x),
    "scatter_add": lambda old, x: old.scatter_add(0, SPREAD, x),
    "scatter_add_": lambda old, x: old[:, 0].clone().scatter_add_(0, ROWS, x[:, 0]),
    **{
        f"scatter_reduce {how} {own}": lambda old, x, how=how, own=own: old.scatter_reduce(
            0, SPREAD, x, how, include_self=own
        )
        for how in ("sum", "mean", "prod", "amax", "amin")
        for own in (False, True)
    },
    **{
        f"segment_reduce {how}": lambda old, x, how=how: torch.segment_reduce(
            x, how, offsets=OFFSETS
        )
        for how in ("sum", "mean", "prod", "max", "min")
    },
    "lengths": lambda old, x: torch.segment_reduce(x, "mean", lengths=torch.tensor([5, 3])),
    "bag mean": lambda old, x: functional.embedding_bag(ROWS, old, BAGS, padding_idx=0),
    "bag of 2d": lambda old, x: functional.embedding_bag(ROWS.reshape(2, 4), old, mode="sum"),
    "bag weights": lambda old, x: functional.embedding_bag(
        ROWS, old, BAGS, mode="sum", per_sample_weights=x[:, 0]
    ),
}


@pytest.mark.parametrize("name", ROUTED)
def test_a_routed_call_has_torchs_values_and_gradients(name):
    def outcome():
        old, x = randn(4, 3).requires_grad_(), randn(8, 3, seed=1).requires_grad_()
        result = ROUTED[name](old, x)
        gradients = torch.autograd.grad(
            result, (old, x), randn(*result.shape), materialize_grads=True
        )
        with torch.no_grad():
            return (
                result,
                result.stride(),
                gradients,
                ROUTED[name](old.bfloat16(), x.bfloat16()).dtype,
            )

    (*want, want_dtype) = outcome()
    with accelerate():
        (*got, dtype) = outcome()
    assert_close(got, want, equal_nan=True)
    assert dtype == want_dtype
    assert routed_names(outcome)


def test_routed_sums_do_not_stall():
    x, zeros = torch.ones(2**24 + 64), torch.zeros(1, dtype=torch.int64).expand(2**24 + 64)
    with accelerate():
        assert torch.zeros(1).index_add_(0, zeros, x) == len(x)
        assert torch.segment_reduce(x, "sum", offsets=torch.tensor([0, len(x)])) == len(x)


def test_bags_are_gathered_a_few_at_a_time():
    table, rows = randn(50, 2048, dtype=torch.float32), torch.arange(3000) % 50
    offsets = torch.tensor([0, 0, 5, 1500, 1500, 1501, 2990, 3000, 3000])
    with accelerate():
        got = functional.embedding_bag(rows, table, offsets, mode="sum", include_last_offset=True)
    assert torch.equal(got, tenfold.sum(table[rows], 0, offsets=offsets))


@pytest.mark.parametrize(
    "call",
    [
        lambda: randn(4, 3).scatter_add(0, torch.arange(24).reshape(8, 3) % 4, randn(8, 3)),
        lambda: torch.zeros(4, dtype=torch.int64).index_add(0, ROWS, IDS),
        lambda: torch.segment_reduce(randn(8), "sum", offsets=OFFSETS, initial=1),
        lambda: functional.embedding_bag(ROWS, randn(4, 3), BAGS, mode="max"),
    ],
)
def test_torch_keeps_the_rest(call):
    assert not routed_names(call)


@pytest.mark.parametrize(
    "call",
    [
        lambda: randn(4, 3).index_add(0, IDS, randn(8, 3)),
        lambda: randn(2, 3).index_add(0, ROWS, randn(8, 3)),
        lambda: randn(4, 3).index_add(0, ROWS, randn(8, 3).float()),
        lambda: randn(4, 3).scatter_reduce(0, SPREAD, randn(8, 3), "median"),
        lambda: randn(1, 3).expand(4, 3).index_add_(0, ROWS, randn(8, 3)),
        lambda: torch.segment_reduce(randn(8), "sum", lengths=torch.tensor([5, 4])),
        lambda: functional.embedding_bag(ROWS + 9, randn(4, 3), BAGS),
        lambda: functional.embedding_bag(
            ROWS, randn(4, 3), BAGS, mode="sum", per_sample_weights=randn(8).float()
        ),
    ],
)
def test_errors_stay_torchs(call):
    with pytest.raises((RuntimeError, IndexError)) as plain:
        call()
    with accelerate(), pytest.raises(plain.type) as routed:
        call()
    assert str(routed.value) == str(plain.value)
