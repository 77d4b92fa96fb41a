"""Partial: any blocks in any order give the one-machine result, and misuse is refused."""

import copy
import functools
import itertools
import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import tenfold
from sharding_support import (
    EVERY_OP,
    assert_agrees,
    awkward,
    grid,
    random_options,
    with_random_groups,
)
from support import COMPLEX, DTYPES, assert_same_bits, stored_as
from tenfold import Partial


def random_boxes(shape, rng):
    """Cuts one box at a time, so that they are out of line with each other. Some are empty."""
    boxes = [tuple(slice(0, size) for size in shape)]
    for _ in range(rng.integers(12) if shape else 0):
        box, axis = boxes.pop(rng.integers(len(boxes))), rng.integers(len(shape))
        side = box[axis]
        cut = int(rng.integers(side.start, side.stop + 1))
        for half in (slice(side.start, cut), slice(cut, side.stop)):
            boxes.append((*box[:axis], half, *box[axis + 1 :]))
    return boxes


def in_pieces(op, x, boxes, rng=None, *, axis=None, where=None, dtype=None, **options):
    """Deals the boxes out, and merges in a random tree, with some partials saved on the way."""
    rng = rng or np.random.default_rng(0)
    by, offsets, weights = (options.pop(name, None) for name in ("by", "offsets", "weights"))
    if offsets is not None:
        options["groups"] = len(offsets) - 1
    if weights is not None:
        options["weights_dtype"] = weights.dtype
    blank = Partial(op, x.shape, x.dtype, axis, result_dtype=dtype, **options)
    partials = [copy.copy(blank) for _ in range(rng.integers(1, 6))]
    for number in rng.permutation(len(boxes)):
        box = boxes[number]
        block = stored_as(x[(*box, ...)], rng.permutation(x.ndim))
        mask, factors = (
            None if each is None else np.broadcast_to(each, x.shape)[box]
            for each in (where, weights)
        )
        ids = None if by is None else by[tuple(box[axis] for axis in blank.axes)]
        corner = [side.start for side in box]
        partials[rng.integers(len(partials))].update(
            block, corner, where=mask, weights=factors, by=ids, offsets=offsets
        )
    while len(partials) > 1:
        other = partials.pop(rng.integers(len(partials)))
        if rng.random() < 0.5:
            other = Partial.load(other.save())
        partials[rng.integers(len(partials))].merge(other)
    return partials[0].finish()


def in_runs(op, values, length, dtype=np.float64, **options):
    x = np.array(values, dtype)
    return in_pieces(op, x, grid([[length] * (len(x) // length)]), **options)


@pytest.mark.parametrize("op", EVERY_OP)
def test_any_sharding_and_order_gives_the_one_machine_result(op):
    rng = np.random.default_rng(EVERY_OP.index(op))
    for dtype in DTYPES * 12:
        if op == "logsumexp" and dtype in COMPLEX:
            continue
        shape = tuple(rng.choice([1, 2, 5, 9, 37], rng.integers(4), p=[0.1, 0.2, 0.3, 0.3, 0.1]))
        x = awkward(op, dtype, shape, rng)
        options = random_options(op, x, rng)
        assert_agrees(op, in_pieces(op, x, random_boxes(shape, rng), rng, **options), x, **options)


@pytest.mark.parametrize("op", [op for op in EVERY_OP if op != "hash_ordered"])
def test_groups_give_the_one_machine_result(op):
    rng = np.random.default_rng(EVERY_OP.index(op))
    for dtype in DTYPES * 6:
        if op == "logsumexp" and dtype in COMPLEX:
            continue
        shape = tuple(rng.choice([1, 2, 9, 40], rng.integers(1, 4)))
        x = awkward(op, dtype, shape, rng)
        options = with_random_groups(op, x, random_options(op, x, rng), rng)
        assert_agrees(op, in_pieces(op, x, random_boxes(shape, rng), rng, **options), x, **options)


@pytest.mark.parametrize("op", ["sum", "mean", "max", "argmin", "std", "stats", "prod", "any"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int64"])
def test_thin_blocks_of_many_outputs(op, dtype):
    """These are read in slabs, and a group at a time."""
    rng = np.random.default_rng(1)
    for shape, axis in [((6, 70, 250), 0), ((2, 9001, 6, 2), 2)]:
        x = awkward(op, np.dtype(dtype), shape, rng)
        boxes = grid([[1, 2, 3] if i == axis else [size] for i, size in enumerate(shape)])
        where = rng.random(shape[-2:]) < 0.8
        for options in ({}, {"by": np.array([3, 0, 3, -1, 0, 0]), "groups": 4, "fill_value": 1}):
            got = in_pieces(op, x, boxes, rng, axis=axis, where=where, **options)
            assert_agrees(op, got, x, axis, where=where, **options)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_many_short_means_break_their_ties_as_exact_ones_do(dtype):
    rng = np.random.default_rng(2)
    scales = 2.0 ** rng.integers(-12, 12, (7, 20_000))
    for x in (
        rng.integers(-999, 999, scales.shape) * scales / 256,
        rng.standard_normal(scales.shape) * 1e-40,
    ):
        for rows, result in itertools.product((2, 3, 7), (None, "float16", "float32", "float64")):
            part = x[:rows].astype(dtype)
            got = in_pieces("mean", part, grid([[1] * rows, [x.shape[1]]]), axis=0, dtype=result)
            assert_agrees("mean", got, part, 0, dtype=result)


@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64", "complex128"])
def test_weights_agree_within_rounding(op, dtype):
    rng = np.random.default_rng(3)
    for trial in range(40):
        shape = tuple(rng.choice([1, 5, 40], rng.integers(1, 4)))
        x = (1 + 9 * rng.random(shape) * (1 + 1j if dtype == "complex128" else 1)).astype(dtype)
        options = random_options(op, x, rng) | {"dtype": None}  # weights give floats
        options = with_random_groups(op, x, options, rng) if trial % 2 else options
        options["weights"] = rng.integers(0, 4, shape[rng.integers(2) :]).astype(
            rng.choice(["f4", "f8", "u1"])
        )
        got, want = (
            in_pieces(op, x, random_boxes(shape, rng), rng, **options),
            getattr(tenfold, op)(x, **options),
        )
        assert got.dtype == want.dtype
        np.testing.assert_allclose(got, want, 8 * np.finfo(want.dtype).eps)


@pytest.mark.parametrize(
    ("values", "weights", "want"),
    [
        ([1e300, 3e300], [1e300, 1e300], 2e300),
        ([1e-300, 3e-300], [1e-300, 1e-300], 2e-300),
        ([1.0, 3, 2, 2], [1.5e308] * 4, 2),
        ([1e308, 1e308, -1e308, 3], [1.0, 1, 2, -3], -9),
        ([2.0, 5, 1], [1.0, -1, 0], np.nan),
        ([np.inf, 1e300], [1.0, 1e300], np.inf),
    ],
)
def test_weighted_means_do_not_leave_the_range_on_the_way(values, weights, want):
    partial = Partial("mean", (len(values),), "float64", weights_dtype="float64")
    for i, (value, weight) in enumerate(zip(values, weights, strict=True)):
        partial.update(np.float64([value]), (i,), weights=weight)
    np.testing.assert_allclose(partial.finish(), want, 1e-15)


def test_a_block_holds_only_its_own_groups():
    partial = Partial("mean", (1000, 500), "float32", 0, groups=10**6)
    partial.update(np.ones((2, 500), np.float32), (0, 0), by=[999_999, 0])
    assert sys.getsizeof(partial) < 30_000


def test_groups_and_weights_must_be_announced():
    x = np.ones(2)
    plain, grouped = (Partial("sum", (4,), x.dtype, **options) for options in ({}, {"groups": 2}))
    for error, message, call in [
        (ValueError, "by: expected none", lambda: plain.update(x, (0,), by=[0, 0])),
        (ValueError, "weights: expected none", lambda: plain.update(x, (0,), weights=x)),
        (ValueError, "by: expected it", lambda: grouped.update(x, (0,))),
        (
            ValueError,
            "ids below groups, which is 2, got 2",
            lambda: grouped.update(x, (0,), by=[0, 2]),
        ),
        (ValueError, r"by: expected shape \(2,\)", lambda: grouped.update(x, (0,), by=[0] * 4)),
        (TypeError, "by: expected an integer", lambda: grouped.update(x, (0,), by=x)),
        (
            ValueError,
            "offsets: expected positions",
            lambda: grouped.update(x, (0,), offsets=[0, 1, 5]),
        ),
        (ValueError, "groups: expected 1", lambda: grouped.update(x, (0,), offsets=[0, 4])),
        (ValueError, "the same groups", lambda: grouped.merge(plain)),
        (TypeError, r"by: expected it in update\(\)", lambda: Partial("sum", (1,), "i1", by=[0])),
        (ValueError, "ordered hash", lambda: Partial("hash_ordered", (1,), "i1", groups=1)),
    ]:
        with pytest.raises(error, match=message):
            call()
    grouped.update(x, (2,), offsets=[0, 3, 4])
    assert grouped.so_far().tolist() == [1, 1]


@pytest.mark.parametrize("op", EVERY_OP)
def test_blocks_large_enough_for_threads_and_streams(op):
    rng = np.random.default_rng(5)
    for dtype, axis in [("float32", None), ("float64", 0), ("int16", 1)]:
        x = awkward(op, np.dtype(dtype), (700, 900), rng)
        assert_agrees(op, in_pieces(op, x, grid([[1, 699], [850, 50]]), axis=axis), x, axis)


@pytest.mark.parametrize("op", EVERY_OP)
@pytest.mark.parametrize("dtype", ["int8", "float32", "complex64"])
def test_of_nothing(op, dtype):
    for shape, axis in [((2, 0), 1), ((0, 3), 1), ((0,), None)]:
        x = np.zeros(shape, dtype)
        try:
            result = Partial(op, shape, dtype, axis).finish()
        except (ValueError, TypeError) as error:
            with pytest.raises(type(error), match=str(error)[:20]):
                getattr(tenfold, op)(x, axis)
        else:
            assert_agrees(op, result, x, axis)


def test_sums_and_means_are_rounded_once():
    rng = np.random.default_rng(1)
    large = rng.standard_normal(300) * np.exp2(rng.integers(-900, 1020, 300))
    values = rng.permutation([*large, *-large, *rng.standard_normal(40) * 1e-300])
    exact = sum(map(Fraction, values))
    assert in_runs("sum", values, 8) == float(exact)
    assert in_runs("mean", values, 5) == float(exact / len(values))
    assert in_runs("mean", [1.7e308] * 6, 2) == 1.7e308
    assert in_runs("sum", [1, 2**-24, 2**-80], 1, np.float32) == 1 + 2**-23
    assert in_runs("mean", [2**63 - 1, 3, -(2**63), 2], 1, np.int64) == 1


@pytest.mark.parametrize(
    ("op", "values", "length", "want"),
    [
        ("prod", [2.0**1000] * 4 + [2.0**-1000] * 4, 4, 1),
        ("prod", [1e-300, 1e-300, np.inf, 1], 2, np.inf),
        ("prod", [1e300, 1e300, 0, 1], 2, 0),
        ("prod_nonzero", [1e-300, 0, 1e-300, 1e300, 0, 1e300], 3, 1),
        ("norm1", [8e307, -8e307], 1, 1.6e308),
        ("norm2", [3e300, 0, 4e300, 1e-300], 1, 5e300),
        ("norm2", [3e-300, 0, 4e-300], 1, 5e-300),
        ("norm2", [5e-324] * 400, 2, 20 * 5e-324),
        ("norm2", [1e-300, np.inf], 1, np.inf),
        ("std", [1.5e308, 1.5e308, -1.5e308, -1.5e308], 2, 1.5e308),
        ("std", [1e-300, 1e-300, 3e-300, 3e-300], 2, 1e-300),
        ("std", [1000.1] * 300, 3, 0),
        ("var", [3e154, -3e154] + [0] * 98, 2, 1.8e307),
        ("var", [1, 2, np.inf, 3], 2, np.nan),
        ("logsumexp", [0, -50], 1, math.exp(-50)),
        ("logsumexp", [1e308, 1e308, -1e308], 1, 1e308),
        ("logsumexp", [-np.inf] * 4, 2, -np.inf),
        ("logsumexp", [-np.inf, -np.inf, 2, -np.inf], 2, 2),
        ("logsumexp", [np.inf, 1, np.inf, -np.inf], 1, np.inf),
        ("logsumexp", [np.inf, np.nan], 1, np.nan),
    ],
)
def test_nothing_leaves_the_range_on_the_way(op, values, length, want):
    for seed in range(5):
        got = in_runs(op, values, length, rng=np.random.default_rng(seed))
        assert got == pytest.approx(want, rel=1e-14, abs=0, nan_ok=True)


def test_complex_and_narrow_products_carry_an_exponent():
    assert in_runs("prod", [2.0**1000 * 1j] * 2 + [2.0**-1000] * 2, 2, np.complex128) == -1
    assert in_runs("prod", [2.0**100] * 20 + [2.0**-100] * 20, 20, np.float32) == 1


@pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_variance_with_a_mean_a_million_times_the_spread(dtype, bound):
    x = (1e6 + np.sort(np.random.default_rng(2).standard_normal(3000))).astype(dtype)
    exact = [Fraction(float(value)) for value in x]
    mean = sum(exact) / len(x)
    want = float(sum((value - mean) ** 2 for value in exact) / len(x))
    for length in (1, 30, 1500):
        assert in_runs("var", x, length, dtype) == pytest.approx(want, rel=bound)
        assert in_runs("stats", x, length, dtype).std == pytest.approx(want**0.5, rel=bound)


def test_order_of_zeros_nans_and_ties():
    assert_same_bits(in_runs("minmax", [0.0, -0.0, 0.0], 1), [-0.0, 0.0])
    assert in_runs("argmin", [0.0, -0.0], 1) == 0
    assert in_runs("argmax", [4, 9, 9, 9], 1) == 1
    assert in_runs("argmax", [9, 2, np.nan, np.nan], 1) == 2
    assert in_runs("argmax", [np.nan, -np.inf], 1, nan_policy="omit") == 1
    assert in_runs("argmax", [1, 2], 1, where=np.array(False)) == -1
    assert in_runs("max", [5, 1], 1, where=np.array([False, True])) == 1
    assert np.isnan(in_runs("max", [np.nan, 1, 7], 1, where=np.array([True, False, True])))


def test_a_shard_holds_only_its_own_outputs():
    partial = Partial("argmax", (2**28, 2**29), "float32", 1)
    partial.update(np.ones((3, 4), np.float32), (2**27, 2**29 - 4))
    partial.update(np.ones((3, 4), np.float32), (5, 0))
    assert len(partial.save()) < 500
    assert sys.getsizeof(partial) < 4000


def test_blocks_out_of_line_do_not_pile_up():
    x = np.arange(200 * 200).reshape(200, 200)
    partial = Partial("sum", x.shape, x.dtype, 0)
    for row in range(200):
        partial.update(x[row : row + 1, :row], (row, 0))
        partial.update(x[row : row + 1, row:], (row, row))
        assert len(partial.save()) < 4 * 200 * 8
    assert_same_bits(partial.finish(), x.sum(0))


def test_results_are_those_of_the_functions():
    x = np.arange(6.0).reshape(2, 3)
    for op, kind in [("sum", np.float64), ("minmax", tuple), ("stats", tenfold.Stats)]:
        assert type(in_pieces(op, x, grid([[1, 1], [3]]))) is kind
    assert in_pieces("max", x, grid([[2], [1, 2]]), out_shape=(2, 1)).tolist() == [[2], [5]]
    partial = Partial("max_with_index", x.shape, np.float32, (-1, 0), result_dtype="float64")
    assert (partial.op, partial.shape, partial.dtype) == ("max_with_index", (2, 3), "float32")
    assert (partial.axes, partial.result_dtypes) == ((0, 1), ("float64", "int64"))


def test_finish_refuses_missing_and_doubled_blocks():
    partial = Partial("sum", (2, 4), "int64", 1)
    half = np.ones((2, 2), np.int64)
    with pytest.raises(ValueError, match="each of 8 elements once, but the blocks held 0"):
        partial.finish()
    partial.update(half, (0, 0))
    overlapping, doubled = copy.copy(partial), copy.deepcopy(partial)
    overlapping.update(half, (0, 1))
    doubled.merge(doubled)
    for wrong in (overlapping, doubled):
        with pytest.raises(ValueError, match="overlap and leave a gap"):
            wrong.finish()
    partial.update(half, (0, 2))
    assert partial.finish().tolist() == pickle.loads(pickle.dumps(partial)).finish().tolist()
    assert partial.finish().tolist() == [4, 4]
    partial.update(half, (0, 2))
    with pytest.raises(ValueError, match="the blocks held 12"):
        partial.finish()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"op": "std"}, "operation"),
        ({"shape": (3, 2)}, "shape"),
        ({"dtype": "float16"}, "dtype"),
        ({"axis": 1}, "axes"),
        ({"keepdims": True}, "keepdims"),
        ({"result_dtype": "float64"}, "result dtype"),
        ({"nan_policy": "omit"}, "nan_policy"),
        ({"correction": 1}, "correction"),
    ],
)
def test_merge_refuses_another_reduction(change, named):
    make = functools.partial(Partial, op="var", shape=(2, 3), dtype="float32", axis=0)
    make().merge(make(axis=[-2], result_dtype=np.float32))
    with pytest.raises(ValueError, match=f"other: .* the same {named}$"):
        make().merge(make(**change))


@pytest.mark.parametrize(
    ("error", "message", "arguments", "options"),
    [
        (ValueError, "op: expected one of sum,", ("median", (2,), "int8"), {}),
        (ValueError, "op: expected one of sum,", (tenfold.sum, (2,), "int8"), {}),
        (TypeError, "shape: expected a tuple", ("sum", 2, "int8"), {}),
        (ValueError, "shape: expected no negative", ("sum", (-2,), "int8"), {}),
        (ValueError, "shape: expected at most 2", ("sum", (2**30, 2**30), "int8"), {}),
        (TypeError, "dtype: expected one of", ("sum", (2,), object), {}),
        (np.exceptions.AxisError, "axis 1", ("sum", (2,), "int8", 1), {}),
        (TypeError, "dtype: expected a float", ("mean", (2,), "int8"), {"result_dtype": "int8"}),
        (ValueError, "correction: sum does not take", ("sum", (2,), "int8"), {"correction": 1}),
        (ValueError, "does not take", ("stats", (2,), "int8"), {"nan_policy": "omit"}),
        (TypeError, "unexpected keyword argument 'where'", ("sum", (2,), "int8"), {"where": True}),
        (TypeError, "unexpected keyword argument 'ddof'", ("var", (2,), "int8"), {"ddof": 1}),
    ],
)
def test_bad_reductions_are_refused(error, message, arguments, options):
    with pytest.raises(error, match=message):
        Partial(*arguments, **options)


@pytest.mark.parametrize("op", ["sum", "max", "var"])
def test_a_refused_call_changes_nothing(op):
    x = np.array([[1.0, 2], [3, 4]])
    partial = Partial(op, x.shape, x.dtype, nan_policy="raise")
    partial.update(x[:1], (0, 0))
    before = partial.save()
    for error, message, block, offset, where in [
        (TypeError, "block: expected dtype float64, got float32", np.float32(x[1:]), (1, 0), None),
        (ValueError, "offset: .* does not fit", x, (1, 0), None),
        (ValueError, "offset: .* does not fit", x[1:], (-1, 0), None),
        (ValueError, "offset: .* does not fit", x[1], (1, 0), None),
        (TypeError, "offset: expected a tuple", x[1:], 2, None),
        (TypeError, "where: expected a bool or integer", x[1:], (1, 0), [1.0, 1.0]),
        (ValueError, "where: expected a shape", x[1:], (1, 0), x > 0),
        (ValueError, "expected no NaN", x[1:] * np.nan, (1, 0), None),
    ]:
        with pytest.raises(error, match=message):
            partial.update(block, offset, where=where)
    with pytest.raises(TypeError, match="other: expected a Partial"):
        partial.merge(before)
    assert partial.save() == before
    partial.update([[3, np.nan]], (1, 0), where=[True, False])
    assert_agrees(op, partial.finish(), x, where=x < 4)


def test_a_hash_takes_no_mask():
    with pytest.raises(ValueError, match="where: hash_xor does not take"):
        Partial("hash_xor", (1,), "float64").update([1.0], (0,), where=[True])


def test_torch_blocks_and_gradients():
    import torch

    block = torch.tensor([1.0, 3.0], dtype=torch.bfloat16, requires_grad=True)
    search, total = (Partial(op, block.shape, block.dtype) for op in ("argmax", "sum"))
    search.update(block, (0,))
    with pytest.raises(RuntimeError, match="block: this tensor is recording a gradient"):
        total.update(block, (0,))
    total.update(block.detach(), (0,))
    assert (search.finish(), total.finish(), total.finish().dtype.name) == (1, 4, "bfloat16")


def test_threads_may_share_one():
    x = np.random.default_rng(4).standard_normal((200, 300))
    partial = Partial("mean", x.shape, x.dtype, 0)

    def add(row):
        partial.update(x[row : row + 1], (row, 0))
        Partial.load(partial.save())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(len(x))))
    assert_agrees("mean", partial.finish(), x, 0)
