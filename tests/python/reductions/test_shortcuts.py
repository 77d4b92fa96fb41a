"""Work that is left out changes no result: repeats along broadcast axes, and what follows the
element that decides `any` or `all`, or the first NaN."""

import itertools

import numpy as np
import pytest

import tenfold
from support import (
    BOOL,
    DTYPES,
    FLOATS,
    OPS,
    assert_same_bits,
    axis_subsets,
    call,
    layouts,
    sample,
    threads,
)

SHAPE = (6, 7, 40)
EVERY_OP = [*OPS, "argmin", "argmax", "minmax", "max_with_index", "var", "logsumexp"]


def assert_same_results(got, want, case):
    for one, other in zip(*[r if isinstance(r, tuple) else [r] for r in (got, want)], strict=True):
        assert_same_bits(one, other, case)


def broadcasts(values):
    for sizes in itertools.product(*[(1, size) for size in values.shape]):
        yield np.broadcast_to(values[tuple(map(slice, sizes))], values.shape)


@pytest.mark.parametrize("op", EVERY_OP)
def test_a_broadcast_input_gives_the_results_of_its_copy(op):
    values = sample(op, np.float32, SHAPE)
    values[0, 3, 0] = np.nan
    masks = list(broadcasts(np.random.default_rng(0).random(SHAPE) < 0.7))
    for i, (x, axes) in enumerate(itertools.product(broadcasts(values), axis_subsets(3))):
        mask = masks[i // 3 % len(masks)]
        for options in ({}, {"keepdims": True, "nan_policy": "omit"}, {"where": mask}):
            copied = {k: v.copy() if k == "where" else v for k, v in options.items()}
            want = call(op, x.copy(), axes, **copied)
            assert_same_results(call(op, x, axes, **options), want, f"{x.strides} {axes} {options}")


def test_repeats_reach_any_out_and_every_field():
    x = np.broadcast_to(sample("sum", np.float64, (1, 300, 4)), (501, 300, 4))
    out = np.zeros((300, 1002)).T[::2]
    with threads(7):
        assert_same_bits(tenfold.sum(x, 2, out=out), tenfold.sum(x.copy(), 2))
    by_shape = tenfold.reduce(x, "MAX", out_shape=(1, 300, 1))
    assert_same_bits(by_shape, x.max((0, 2), keepdims=True))
    assert_same_bits(tenfold.stats(x, 2).std, tenfold.stats(x.copy(), 2).std)
    ordered = [tenfold.hash_tensor(y, 1, mode="ordered") for y in (x, x.copy())]
    assert_same_bits(*ordered)


def test_a_vast_broadcast_takes_no_time():
    x = np.broadcast_to(np.float32([3, 9, 5]), (2**50, 3))
    assert (tenfold.max(x), tenfold.argmax(x), tenfold.all(x)) == (9, 1, True)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("op", ["any", "all"])
def test_the_deciding_element_counts_wherever_it_is(op, dtype):
    deciding = op == "any"
    for position in (0, 63, 64, 2047, 2048, 19_999, None):
        x = np.full((3, 20_000), not deciding, dtype)
        x[:2, 0] = deciding
        if position is not None:
            x[2, position] = deciding
        want = np.array([deciding, deciding, deciding == (position is not None)])
        assert_same_bits(call(op, x, 1), want, f"rows, {position}")
        assert_same_bits(call(op, x.T.copy()[:, ::-1], 0), want[::-1], f"columns, {position}")
        assert call(op, x[2]) == want[2]


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_first_nan_decides_wherever_it_is(dtype):
    for position in (0, 311, 312, 936, 937, 4684, 4685, 39_999, None):
        x = np.ones((3, 40_000), dtype)
        x[:, -2], x[:2, 5], x[:2, 9] = -4, np.nan, np.nan
        if position is not None:
            x[2, position] = np.nan
        wide = x.astype(np.float64)
        for name, y in layouts(x):
            case = f"{name}, {position}"
            assert tenfold.argmin(y, 1).tolist() == wide.argmin(1).tolist(), case
            assert tenfold.argmax(y[2]) == wide[2].argmax(), case
            assert tenfold.argmax(y[::-1]) == wide[::-1].argmax(), case
            want = wide.min(1).astype(dtype), wide.argmin(1)
            assert_same_results(tenfold.min_with_index(y, 1), want, case)
            assert_same_results(tenfold.minmax(y, 1), (want[0], wide.max(1).astype(dtype)), case)
            assert tenfold.min(y, nan_policy="omit") == -4, case
            assert tenfold.min(y, where=wide < 0) == -4, case


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    "op", ["sum", "mean", "prod", "prod_nonzero", "norm1", "norm2", "var", "std", "logsumexp"]
)
def test_an_early_nan_gives_what_a_late_one_does(op, dtype):
    early = np.ones((3, 40_000), dtype)
    early[:, 700], early[:, 800] = 0, np.float32(np.inf).astype(dtype)
    late = early.copy()
    early[:, 3], late[:, -1] = -np.nan, np.nan
    assert "stops early" in tenfold.explain(op, early, 1)
    assert_same_bits(call(op, early, 1), call(op, late, 1))
    assert_same_bits(call(op, early), call(op, late))
    # The other outputs are still wanted, and so is what follows a NaN that is skipped.
    early[2], late[2] = 1, 1
    assert_same_bits(call(op, early, 1), call(op, late, 1))
    assert not np.isnan(call(op, early, 1)[2].astype(np.float64))
    if op == "sum":
        early[:, 800] = 1
        assert tenfold.sum(early[0], nan_policy="omit", dtype=np.float32) == 39_998


def test_an_early_answer_heeds_the_options():
    x = np.ones((2, 3, 4000), np.float32)
    for name, y in layouts(x):
        out = np.zeros((2, 6), BOOL)
        tenfold.any(y, 2, out=out[:, ::2])
        assert out.tolist() == [[True, False] * 3] * 2, name
    assert tenfold.any(x, 2, where=np.bool_([1, 0, 1])[:, None]).tolist() == [[1, 0, 1]] * 2
    assert_same_bits(tenfold.any(x, dtype=np.float32), np.float32(1))
    x[-1, -1, -1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        tenfold.any(x, nan_policy="raise")
