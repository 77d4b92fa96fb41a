"""tenfold.distributed on gloo. Each test starts its ranks, which all run its checks."""

import datetime
import itertools
import multiprocessing
import os

import numpy as np
import pytest
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.distributed.tensor.placement_types import _StridedShard

import tenfold
import tenfold.distributed as td
import tenfold.torch
from sharding_support import (
    EVERY_OP,
    apply,
    as_list,
    assert_agrees,
    awkward,
    random_options,
    with_random_groups,
)
from support import COMPLEX, DTYPES, FLOAT32, from_torch, sample, to_torch


def rank_main(rank, ranks, store, checks):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    patience = datetime.timedelta(seconds=240)
    dist.init_process_group("gloo", f"file://{store}", patience, ranks, rank)
    for check in checks:
        check()
    dist.barrier()
    dist.destroy_process_group()


def launch(ranks, tmp_path, *checks):
    # They are slow to import, so the ranks inherit them.
    multiprocessing.set_forkserver_preload(["torch.distributed.tensor", "pytest", "ml_dtypes"])
    arguments = (ranks, tmp_path / "store", checks)
    torch.multiprocessing.start_processes(rank_main, arguments, ranks, start_method="forkserver")


def line():
    return init_device_mesh("cpu", (dist.get_world_size(),))


def placed(x, mesh, placements):
    """Cut by torch itself, and without a collective, which gloo lacks for many dtypes."""
    return distribute_tensor(to_torch(x), mesh, placements, src_data_rank=None)


def assembled(results):
    """By torch's own account of where each shard belongs."""
    first = results[0]
    assert all(isinstance(result, DTensor) for result in results)
    assert {(result.shape, result.placements) for result in results} == {
        (first.shape, first.placements)
    }
    numbers = torch.arange(first.numel()).reshape(first.shape)
    own = distribute_tensor(numbers, first.device_mesh, first.placements, src_data_rank=None)
    values = [from_torch(result.to_local()).ravel() for result in results]
    shards = [None] * dist.get_world_size()
    dist.all_gather_object(shards, (own.to_local().numpy().ravel(), values))
    wholes = [np.empty(first.numel(), each.dtype) for each in values]
    for number, whole in enumerate(wholes):
        for where, found in shards:
            whole[where] = found[number]
        for where, found in shards:
            assert whole[where].tobytes() == found[number].tobytes(), "replicas differ"
    return [whole.reshape(first.shape) for whole in wholes]


def check_every_op(mesh, layouts):
    """Each operation takes two of the layouts, in turn."""
    rng = np.random.default_rng(mesh.size())
    turns = itertools.cycle(layouts)
    for op in EVERY_OP:
        for shape, placements in itertools.islice(turns, 2):
            dtype = DTYPES[rng.integers(len(DTYPES) - len(COMPLEX) * (op == "logsumexp"))]
            x = awkward(op, dtype, shape, rng)
            options = random_options(op, x, rng)
            results = as_list(apply(td, op, placed(x, mesh, placements), **options))
            assert_agrees(op, assembled(results), x, **options)
    for shape, placements in layouts:
        x = sample("sum", FLOAT32, shape)
        shards = placed(x, mesh, placements)
        assert td.fingerprint(shards, seed=2) == tenfold.fingerprint(x, seed=2)
        for op in ("mean", "stats", "argmax"):
            assert_agrees(op, assembled(as_list(apply(td, op, shards))), x)


def check_even_uneven_and_empty_shards():
    check_every_op(
        line(),
        [
            ((6, 12), [Shard(0)]),
            ((5, 7, 3), [Shard(1)]),
            ((9, 1), [Shard(1)]),
            ((4, 5), [Replicate()]),
        ],
    )


def check_groups_and_weights():
    rng = np.random.default_rng(7)
    for op, axis in itertools.product(["mean", "max_with_index", "var", "stats", "count"], [0, 1]):
        x = awkward(op, FLOAT32, (7, 5, 3), rng)
        options = with_random_groups(op, x, random_options(op, x, rng), rng)
        results = as_list(apply(td, op, placed(x, line(), [Shard(axis)]), **options))
        assert_agrees(op, assembled(results), x, **options)
    x, ids = 1 + rng.random((7, 4), np.float32), np.array([0, 2, 2, -1, 0, 1, 2])
    for weights, axis in itertools.product([2, x[:, :1], x], [0, 1]):
        given = placed(x, line(), [Shard(0)]) if weights is x else weights
        got = td.mean(
            placed(x, line(), [Shard(axis)]), 0, weights=given, by=placed(ids, line(), [Shard(0)])
        )
        np.testing.assert_allclose(
            assembled([got])[0], tenfold.mean(x, 0, weights=weights, by=ids), 1e-6, strict=True
        )
    with pytest.raises(ValueError, match="by: expected shape"):
        td.sum(placed(x, line(), [Shard(0)]), 0, by=ids[1:])


def check_meshes_of_two_dimensions():
    mesh = init_device_mesh("cpu", (2, 2))
    strided = _StridedShard(0, split_factor=2)
    layouts = [
        ((5, 7), [Shard(1), Shard(0)]),
        ((5, 3), [Shard(0), Shard(0)]),
        ((3, 9), [Replicate(), Shard(1)]),
        ((8, 3), [strided, Shard(0)]),
        ((11, 3), [strided, Shard(1)]),
    ]
    check_every_op(mesh, layouts)

    # The failure must cross both dimensions to reach rank 0.
    x = placed(np.array([[1, 2], [3, np.nan]]), mesh, [Shard(0), Shard(1)])
    with pytest.raises(ValueError, match=r"expected no NaN.*\(on rank 3\)"):
        td.sum(x, 1, nan_policy="raise")

    x = placed(np.array([[1, 2], [3, 300]]), mesh, [Shard(0), Shard(1)])
    with pytest.raises(TypeError, match="can hold 300"):
        td.max(x, 1, dtype="int8")

    weights = placed(np.arange(8.0), mesh, [Replicate(), Shard(0)])
    td.assert_in_sync({"weights": weights})
    weights.to_local()[0] += dist.get_rank() == 3
    with pytest.raises(td.OutOfSyncError, match=r"weights: rank 3 differs from rank 1$"):
        td.assert_in_sync({"weights": weights})


def check_kept_axes_stay_sharded():
    values = np.arange(70.0).reshape(2, 7, 5)
    x = placed(values, line(), [Shard(1)])
    assert td.sum(x, 0).placements == (Shard(0),)
    assert td.sum(x, 0, keepdims=True).placements == (Shard(1),)
    assert td.sum(x, 1).placements == (Replicate(),)
    assert torch.equal((td.sum(x, 0) + 1).full_tensor(), torch.tensor(values.sum(0) + 1))
    assert td.reduce(x, "max", out_shape=(2, 1, 1)).to_local().tolist() == [[[34]], [[69]]]
    assert td.mean(x, exact=True).item() == 34.5


def check_masks():
    mesh, values = line(), np.arange(35.0).reshape(7, 5)
    x = placed(values, mesh, [Shard(0)])
    for mask, placement in [
        (values % 3 == 0, Shard(0)),
        (values > 9, Replicate()),
        (values[0] > 1, Shard(0)),
        (np.int64(values % 3) << 40, Shard(1)),
        (np.uint16(values % 2), Shard(1)),
        (np.int16(values % 4), Shard(0)),
    ]:
        keep = np.broadcast_to(mask != 0, values.shape)
        for where in (placed(mask, mesh, [placement]), mask):
            assert td.sum(x, 0, where=where).to_local().tolist() == (values * keep).sum(0).tolist()
            assert td.count(x, where=where).item() == keep.sum()
            record = td.stats(x, where=where)
            assert (record.count.item(), record.min.item()) == (keep.sum(), values[keep].min())
    with pytest.raises(TypeError, match="where: expected"):
        td.sum(x, where=x)


def check_refusals_reach_every_rank():
    mesh, last = line(), dist.get_world_size() - 1
    values = np.ones((6, 2))
    values[-1, 0] = np.nan
    x = placed(values, mesh, [Shard(0)])
    for axis in (None, 1):
        with pytest.raises(ValueError, match=rf"expected no NaN.*\(on rank {last}\)"):
            td.max(x, axis, nan_policy="raise")
    with pytest.raises(np.exceptions.AxisError, match=r"axis 5 .*\(on rank 1\)"):
        td.sum(x, 5 if dist.get_rank() == 1 else 0)
    ragged = DTensor.from_local(
        torch.ones(2 + dist.get_rank()), mesh, [Shard(0)], shape=(2 * mesh.size(),), stride=(1,)
    )
    for function in (td.sum, td.fingerprint):
        with pytest.raises(ValueError, match=r"x: expected a local shard of shape \(2,\)"):
            function(ragged)
        with pytest.raises(ValueError, match=r"x.redistribute\(\)"):
            function(DTensor.from_local(torch.ones(2), mesh, [Partial()]))
        with pytest.raises(TypeError, match="x: expected a DTensor, got Tensor"):
            function(torch.ones(2))
    with pytest.raises(TypeError, match="out: expected None"):
        td.sum(x, out=torch.ones(()))
    learning = torch.nn.Parameter(x)
    with pytest.raises(RuntimeError, match="recording a gradient"):
        td.sum(learning)
    assert td.argmax(learning).item() == 10
    assert td.sum(x, nan_policy="omit").item() == 11

    alone = distribute_tensor(torch.ones(3), DeviceMesh("cpu", [0]), [Shard(0)], src_data_rank=None)
    if dist.get_rank() == 0:
        assert td.sum(alone).item() == 3
    else:
        with pytest.raises(ValueError, match="whose mesh includes this rank"):
            td.sum(alone)


def check_one_flipped_bit_is_named():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(30, 20), torch.nn.BatchNorm1d(20))
    state = {"model": model, "groups": [{"lr": 0.1, "fused": None}], "seen": np.arange(3)}
    for same in (model, model.parameters(), model[0].weight, state):
        td.assert_in_sync(same)

    if dist.get_rank() == 1:
        model[0].weight.detach().view(torch.int32)[7, 11] ^= 1
    others = "rank 0" if dist.get_world_size() == 2 else "ranks 0, 2"
    for tensors, name in [
        (model, "0.weight"),
        (model.named_parameters(), "0.weight"),
        (list(model.parameters()), "0"),
        (state, "model.0.weight"),
    ]:
        with pytest.raises(AssertionError) as caught:
            td.assert_in_sync(tensors)
        assert (
            str(caught.value)
            == f"replicas are out of sync:\n  {name}: rank 1 differs from {others}"
        )
        assert caught.value.differences == {name: [1]}

    model[1].running_mean[3] = -0.0 if dist.get_rank() == 1 else 0.0
    with pytest.raises(td.OutOfSyncError, match="running_mean: rank 1 differs"):
        td.assert_in_sync(model[1])
    with pytest.raises(td.OutOfSyncError, match=r"extra: missing on rank 0$"):
        td.assert_in_sync({"extra": torch.ones(1)} if dist.get_rank() > 0 else {})
    with pytest.raises(TypeError, match=r"cannot compare odd: .*\(on rank 1\)"):
        td.assert_in_sync({"odd": object() if dist.get_rank() == 1 else 1})


def check_sets_and_nothing_at_all():
    names = [f"layer{i}" for i in range(40)]
    own = names[:: 1 if dist.get_rank() == 0 else -1]
    td.assert_in_sync({"frozen": set(own), "pairs": {(name, 1) for name in own}, frozenset(own): 1})
    td.assert_in_sync({torch.tensor(i) for i in range(9)})
    with pytest.raises(td.OutOfSyncError, match="frozen: rank 1 differs"):
        td.assert_in_sync({"frozen": set(own[1:] if dist.get_rank() == 1 else own)})

    spent = torch.nn.Linear(2, 2).parameters()
    list(spent)
    unreplicated = placed(np.arange(8.0), line(), [Shard(0)])
    for nothing in (spent, [], {"empty": set()}, torch.nn.ReLU(), unreplicated):
        with pytest.raises(ValueError, match="nothing to compare"):
            td.assert_in_sync(nothing)


def check_majorities_and_subgroups():
    rank = dist.get_rank()
    with pytest.raises(td.OutOfSyncError, match="rank 0 differs from ranks 1, 2"):
        td.assert_in_sync(torch.tensor(rank == 0))
    group = dist.new_group([1, 2])
    if rank == 0:
        with pytest.raises(ValueError, match="group: expected"):
            td.assert_in_sync(torch.ones(1), group)
    else:
        td.assert_in_sync(torch.tensor(rank == 0), group)
        with pytest.raises(td.OutOfSyncError, match="rank 2 differs from rank 1"):
            td.assert_in_sync(torch.tensor(rank), group)


def clipped(gradients, place, order):
    """The norm, and the gradients afterwards."""
    parameters = [
        torch.nn.Parameter(place(i, torch.zeros_like(x))) for i, x in enumerate(gradients)
    ]
    for i, (parameter, x) in enumerate(zip(parameters, gradients, strict=True)):
        parameter.grad = place(i, x.clone())
    norm = tenfold.torch.clip_grad_norm_(parameters, 1e-3, order)
    return norm, [each.grad for each in parameters]


def check_clipping(mesh, layouts):
    torch.manual_seed(0)
    noise = [
        torch.randn(shape) * 10.0**i for i, shape in enumerate([(7, 300), (1, 5), (40, 2), (5, 5)])
    ]
    tie = [torch.tensor([[2.0**24, 2**12], [2**12, 1], [0.5, 0]])]  # which the bounds cannot settle

    def cut(i, x):
        placements = layouts[i % len(layouts)]
        return distribute_tensor(x, mesh, placements, src_data_rank=None) if placements else x

    for gradients in (noise, tie, [noise[0].bfloat16(), noise[1].double()]):
        for order in (2, 1, "inf", 3, 0, "-inf"):
            want, scaled = clipped(gradients, lambda _, x: x, order)
            got, shards = clipped(gradients, cut, order)
            assert (type(got), got.dtype, got.item()) == (torch.Tensor, want.dtype, want.item())
            for shard, whole in zip(shards, scaled, strict=True):
                assert torch.equal(
                    shard.full_tensor() if isinstance(shard, DTensor) else shard, whole
                )
    assert clipped(tie, cut, 2)[0] == 2**24 + 2


def check_the_gradient_norm_ignores_the_sharding():
    mesh = line()
    check_clipping(mesh, [[Shard(0)], [Shard(1)], [Replicate()], None])

    parameter = torch.nn.Parameter(distribute_tensor(torch.zeros(4), mesh, [Replicate()]))
    parameter.grad = DTensor.from_local(torch.ones(4), mesh, [Partial()])
    assert tenfold.torch.clip_grad_norm_(parameter, 100) == 2 * mesh.size()

    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(5, 7), torch.nn.Tanh(), torch.nn.Linear(7, 1))
    fully_shard(model, mesh=mesh)
    with tenfold.torch.watch(model) as log:
        model(torch.randn(3, 5)).sum().backward()
    assert {each.name for each in log} >= {"", "0", "0.weight", "2.bias"}
    whole = [each.grad.full_tensor() for each in model.parameters()]
    assert tenfold.torch.clip_grad_norm_(model.parameters(), 0.1) == tenfold.norm2(whole)


def check_the_gradient_norm_in_a_square():
    mesh = init_device_mesh("cpu", (2, 2))
    check_clipping(mesh, [[Replicate(), Shard(0)], [Shard(0), Shard(1)], [Shard(0), Shard(0)]])


def check_sums_and_norms_of_a_collection_keep_their_bits():
    tensors = [sample("sum", FLOAT32, size, seed) for seed, size in enumerate([1000, 1, 77])]
    whole = placed(np.concatenate(tensors), line(), [Shard(0)])
    for op in ("sum", "norm1", "norm2"):
        got = getattr(td, op)(whole, exact=True).to_local().item()
        assert got == getattr(tenfold, op)(tensors)


ON_A_LINE = [
    check_the_gradient_norm_ignores_the_sharding,
    check_sums_and_norms_of_a_collection_keep_their_bits,
    check_even_uneven_and_empty_shards,
    check_kept_axes_stay_sharded,
    check_masks,
    check_groups_and_weights,
    check_refusals_reach_every_rank,
    check_one_flipped_bit_is_named,
    check_sets_and_nothing_at_all,
]


def test_two_ranks(tmp_path):
    launch(2, tmp_path, *ON_A_LINE)


def test_three_ranks(tmp_path):
    launch(3, tmp_path, *ON_A_LINE, check_majorities_and_subgroups)


def test_four_ranks_in_a_square(tmp_path):
    launch(4, tmp_path, check_meshes_of_two_dimensions, check_the_gradient_norm_in_a_square)
