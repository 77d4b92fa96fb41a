"""`count`, `stats` under a mask, and integer masks, for each kind of array."""

import dask.array as da
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import tenfold
import tenfold.torch as tt
from reference import as_rows, assert_close
from sharding_support import EVERY_OP, as_list, grid
from statistics_support import expected_stats
from support import (
    BOOL,
    DTYPES,
    FLOAT32,
    INEXACT,
    INTEGERS,
    assert_same_bits,
    axis_subsets,
    call,
    layouts,
    sample,
    threads,
)
from tenfold._table import OPERATIONS


def unhealthy(dtype, shape):
    x = sample("count_nonzero", dtype, shape)
    if dtype in INEXACT:
        rng = np.random.default_rng(1)
        spots = rng.random(shape) < 0.1
        x[spots] = rng.choice([np.nan, -np.nan, np.inf, -np.inf], spots.sum())
    return x


def random_mask(shape, dtype=BOOL):
    """An integer that keeps an element has one bit set, and any byte may hold it."""
    rng = np.random.default_rng(2)
    keep = np.asarray(rng.random(shape) < 0.6)
    if dtype == BOOL:
        return keep
    bit = rng.integers(8 * np.dtype(dtype).itemsize, size=shape, dtype=np.uint64)
    return np.asarray(keep.astype(np.uint64) << bit).astype(dtype)


def expected_count(x, axis, where=True, nan_policy="propagate"):
    keep = np.broadcast_to(np.asarray(where) != 0, x.shape)
    return (keep & (x == x) if nan_policy == "omit" else keep).sum(axis, np.int64)


def assert_stats(results, x, axis, where):
    """Each slice must have the statistics of the elements that it keeps."""
    rows, shape = as_rows(x, axis)
    kept, _ = as_rows(np.broadcast_to(where != 0, x.shape), axis)
    results = [np.asarray(each) for each in as_list(results)]
    assert {each.shape for each in results} == {shape}
    for i, (row, keep) in enumerate(zip(rows, kept, strict=True)):
        expected = expected_stats(row[keep][None]).items()
        for result, (name, (want, allowed)) in zip(results, expected, strict=True):
            got = result.ravel()[i : i + 1]
            if name == "first_nonfinite" and want[0] >= 0:
                want = np.flatnonzero(keep)[want]  # a skipped element keeps its position
            if got.dtype.kind == "i":
                assert got.tolist() == want.tolist(), f"{name} over {axis}"
            else:
                assert_close(got, want, allowed, f"{name} over {axis}")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_count_on_every_layout(dtype):
    x = unhealthy(dtype, (5, 3, 70))
    omit, where = {"nan_policy": "omit"}, {"where": random_mask((5, 1, 70))}
    for name, view in layouts(x):
        for axes in axis_subsets(3):
            for options in ({}, omit, where, omit | where):
                want = expected_count(x, axes, **options)
                assert_same_bits(tenfold.count(view, axes, **options), want, f"{name} {axes}")


def test_count_takes_the_usual_options():
    x = np.float32([[1, np.nan, 0], [np.inf, 2, 3]])
    assert_same_bits(tenfold.count(x[:0]), np.int64(0))
    assert_same_bits(tenfold.count(x, 1, keepdims=True, dtype="int32"), np.int32([[3], [3]]))
    out = np.empty(3, np.int64)
    assert tenfold.count(x, 0, nan_policy="omit", out=out) is out
    assert out.tolist() == [2, 1, 2]
    with pytest.raises(ValueError, match="expected no NaN"):
        tenfold.count(x, nan_policy="raise")
    assert tenfold.count(x, where=x == x, nan_policy="raise") == 5
    assert tenfold.count(torch.ones(3, requires_grad=True)).item() == 3


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_stats_under_a_mask(dtype):
    x = unhealthy(dtype, (4, 3, 70))
    for mask in map(random_mask, [x.shape, (4, 3, 1), (70,), ()]):
        for axis in (None, 2, (0, 1)):
            assert_stats(tenfold.stats(x, axis, where=mask), x, axis, mask)
    mask = random_mask(x.shape)
    for axis in (None, 0, 2):
        want = as_list(tenfold.stats(x, axis, where=mask))
        for name, view in layouts(x):
            for pair in zip(as_list(tenfold.stats(view, axis, where=mask)), want, strict=True):
                assert_same_bits(*pair, name)


def test_long_slices_on_several_threads():
    x, mask = unhealthy(FLOAT32, (3, 200_001)), random_mask((3, 200_001))
    with threads(3):
        for axis in (None, 1):
            assert_stats(tenfold.stats(x, axis, where=mask), x, axis, mask)
            got = tenfold.count(x, axis, where=mask, nan_policy="omit")
            assert_same_bits(got, expected_count(x, axis, mask, "omit"))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_an_integer_mask_on_every_layout(dtype):
    x = sample("sum", np.int32, (5, 3, 70))
    for shape in [x.shape, (5, 3, 1), (70,)]:
        mask = random_mask(shape, dtype)
        for name, view in layouts(mask):
            for axes in axis_subsets(3):
                got = tenfold.sum(x, axes, where=view)
                assert_same_bits(got, x.sum(axes, where=mask != 0), f"{name} {shape} {axes}")


@pytest.mark.parametrize("op", [op for op in EVERY_OP if "where" in OPERATIONS[op].options])
def test_an_integer_mask_gives_the_bits_of_a_bool_one(op):
    for shape, mask_shape in [((2, 3), (2, 3)), ((70, 300), (70, 300)), ((70, 300), (70, 1))]:
        x, mask = sample(op, FLOAT32, shape), random_mask(mask_shape, np.int64)
        for axis in (None, 0, 1):
            got, want = (as_list(call(op, x, axis, where=each)) for each in (mask, mask != 0))
            for pair in zip(got, want, strict=True):
                assert_same_bits(*pair, f"{shape} {mask_shape} {axis}")


def by_partial(op, x, axis, where, **options):
    partial = tenfold.Partial(op, x.shape, x.dtype, axis, **options)
    for box in grid([(2, 3), (3,), (30, 40)]):
        alone = tenfold.Partial(op, x.shape, x.dtype, axis, **options)
        corner = [side.start for side in box]
        alone.update(x[box], corner, where=np.broadcast_to(where, x.shape)[box])
        partial.merge(tenfold.Partial.load(alone.save()))
    return partial.finish()


def converted_by(convert):
    return lambda op, x, axis, where, **options: call(
        op, convert(x), axis, where=convert(where), **options
    )


FRONT_ENDS = {
    "torch": converted_by(torch.from_numpy),
    "jax": converted_by(jnp.asarray),
    "dask": converted_by(lambda x: da.from_array(x, (2, 3, 40))),
    "partial": by_partial,
}


@pytest.mark.parametrize("dtype", [BOOL, np.int32], ids=["bool", "integer"])
@pytest.mark.parametrize("reduce", FRONT_ENDS.values(), ids=FRONT_ENDS)
def test_other_front_ends(reduce, dtype):
    x, mask = unhealthy(FLOAT32, (5, 3, 70)), random_mask((5, 1, 70), dtype)
    for axis in (None, 1, (0, 2)):
        assert_stats(reduce("stats", x, axis, mask), x, axis, mask)
        got = reduce("count", x, axis, mask, nan_policy="omit")
        assert np.asarray(got).tolist() == expected_count(x, axis, mask, "omit").tolist()
    with pytest.raises(TypeError, match="where: expected"):
        reduce("stats", x, None, np.float32(mask))


def test_an_attention_mask_pools_tokens():
    tokens = torch.arange(24.0).reshape(2, 3, 4)
    attention_mask = torch.tensor([[1, 1, 0], [1, 0, 0]])
    pooled = tenfold.mean(tokens, 1, where=attention_mask[..., None])
    assert pooled.tolist() == [[2, 3, 4, 5], [12, 13, 14, 15]]


@pytest.mark.parametrize("dtype", [BOOL, np.int64], ids=["bool", "integer"])
def test_the_torch_op_for_stats_takes_a_mask(dtype):
    x, mask = unhealthy(FLOAT32, (3, 3, 20)), random_mask((3, 20), dtype)
    t, m = torch.from_numpy(x), torch.from_numpy(mask)

    def stats(t, m):
        return tuple(as_list(tt.stats(t, -1, where=m)))

    def traced(t, m):
        record = tt.stats(t, -1, where=m)
        return [getattr(record, name) for name in OPERATIONS["stats"].results]

    assert_stats(stats(t, m), x, -1, mask)
    assert_stats(torch.ops.tenfold.stats(t, [-1], where=m), x, -1, mask)
    assert_stats(torch.compile(traced, backend="aot_eager", fullgraph=True)(t, m), x, -1, mask)
    assert_stats(torch.vmap(stats, (0, None))(t, m), x, -1, mask)
    assert_stats(torch.vmap(stats, (0, 1))(t, m.T), x, -1, mask[:, None])
    repeated = np.broadcast_to(x[0], x.shape)
    assert_stats(torch.vmap(stats, (None, 0))(t[0], m), repeated, -1, mask[:, None])
    with pytest.raises(TypeError, match="where: expected a tensor"):
        tt.stats(t, where=mask)
