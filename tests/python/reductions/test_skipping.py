"""`where` and `nan_policy`, on every reduction."""

import numpy as np
import pytest

import tenfold
from invariance import REPRESENTATIVE
from reference import as_rows, assert_close, assert_expected, expected, result_dtype
from statistics_support import (
    INDICES,
    MOMENTS,
    PAIRS,
    SEARCHES,
    accepted,
    expected_moment,
    expected_search,
    packed,
    parts,
)
from support import (
    BOOL,
    COMPLEX,
    CUDNN_MODES,
    FLOAT32,
    FLOAT64,
    INEXACT,
    INTEGERS,
    OPS,
    SUMS,
    assert_same_bits,
    axis_subsets,
    call,
    layouts,
    sample,
)

every_op = pytest.mark.parametrize("op", OPS + SEARCHES + MOMENTS)
NAN, INF = np.nan, np.inf


def random_mask(shape, share=0.6):
    return np.random.default_rng(1).random(shape) < share


def assert_nothing_was_found(op, dtype, got, case):
    if op in INDICES or "index" in op:
        assert got.pop() == -1, case
    for side, value in zip(["min", "max"] if op == "minmax" else [op[:3]], got, strict=False):
        if dtype in INEXACT:
            assert np.isnan(value), case
        else:
            low, high = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
            assert_same_bits(value, np.array(high if side == "min" else low, dtype), case)


def check_row(op, row, keep, got, case):
    """`got` lists the parts of the result for one row."""
    kept = row[keep][None]
    if op == "absmax_with_index" and not keep.any():
        assert got == [0, -1], case
    elif op in ("min", "max", *SEARCHES) and not keep.any():
        assert_nothing_was_found(op, row.dtype, got, case)
    elif op in SEARCHES:
        want = expected_search(op, kept)
        if op != "minmax":
            want[-1] = np.flatnonzero(keep)[want[-1]]
        for result, wanted in zip(got, want, strict=True):
            assert_same_bits(result, wanted[0], case)
    elif op in MOMENTS:
        assert_close(got[0].ravel(), *expected_moment(op, kept), case)
    elif op in SUMS:  # a skipped element keeps its place in the order of summation
        filled = row.copy()
        filled[~keep] = 0
        assert_expected(got[0], *expected(op, filled[None], count=keep.sum()), case)
    else:
        assert_expected(got[0], *expected(op, kept), case)


def check_skipping(op, x, axis, keep, **options):
    rows, shape = as_rows(x, axis)
    masks, _ = as_rows(np.broadcast_to(keep, x.shape), axis)
    got = parts(op, call(op, x, axis, **options))
    assert all(part.shape == shape for part in got)
    assert op in PAIRS or got[0].dtype == result_dtype(op, x.dtype)
    for i, (row, mask) in enumerate(zip(rows, masks, strict=True)):
        case = f"{op} of {x.dtype}{list(x.shape)}, axis={axis}, {list(options)}, result {i}"
        check_row(op, row, mask, [part.ravel()[i] for part in got], case)


@every_op
def test_where(op):
    for dtype in accepted(op):
        for length in (3, 70, 5001):
            x = sample(op, dtype, (4, length))
            keep = random_mask(x.shape, np.array([[0], [0.1], [0.6], [1]]))
            if dtype in INEXACT:  # what is skipped must leave no trace
                x[~keep] = np.resize([NAN, INF, -INF, 400], (~keep).sum())
            check_skipping(op, x, 1, keep, where=keep)
            by_column = packed(op, where=keep.T.copy())(x.T.copy(), 0)
            assert_same_bits(by_column, packed(op, where=keep)(x, 1), f"{length} {dtype}")


@every_op
def test_where_is_broadcast(op):
    x = sample(op, FLOAT32, (3, 20, 35))
    for shape in [(), (35,), (20, 1), (3, 20, 1), (3, 1, 35), (3, 1, 1)]:
        keep = np.array(random_mask(shape))
        full = np.broadcast_to(keep, x.shape).copy()
        for axes in axis_subsets(3):
            got = packed(op, where=keep)(x, axes)
            assert_same_bits(got, packed(op, where=full)(x, axes), f"{shape} {axes}")


@every_op
def test_the_layouts_of_where_and_x_are_independent(op):
    x = sample(op, FLOAT32, (3, 5, 37))
    keep = random_mask(x.shape)
    for axis in (None, 1, 2, (0, 2)):
        want = packed(op, where=keep)(x, axis)
        for name, view in layouts(keep):
            assert_same_bits(packed(op, where=view)(x, axis), want, f"where {name}, {axis}")
        for name, view in layouts(x):
            assert_same_bits(packed(op, where=keep)(view, axis), want, f"x {name}, {axis}")


@every_op
def test_skipping_nothing_changes_no_bits(op):
    for dtype in accepted(op):
        x = sample(op, dtype, (9, 300))
        everything = np.ones(x.shape, bool)
        for axis in (None, 0, 1):
            want = packed(op)(x, axis)
            for name, value in [
                ("where", True),
                ("where", everything),
                ("nan_policy", "omit"),
                ("nan_policy", "raise"),
            ]:
                assert_same_bits(packed(op, **{name: value})(x, axis), want, f"{dtype} {name}")


@every_op
def test_omit_skips_nans_as_where_would(op):
    for dtype in accepted(op, INEXACT):
        for length in (3, 300):
            x = sample(op, dtype, (4, length))
            keep = random_mask(x.shape, np.array([[0], [0.1], [0.6], [1]]))
            nans = [NAN, complex(1, NAN) if dtype in COMPLEX else -NAN]
            x[~keep] = np.resize(nans, (~keep).sum())
            check_skipping(op, x, 1, keep, nan_policy="omit")
            other = np.arange(length) % 3 > 0
            for axis in (None, 0, 1):
                got = packed(op, where=other, nan_policy="omit")(x, axis)
                want = packed(op, where=keep & other)(x, axis)
                assert_same_bits(got, want, f"{length} {dtype} {axis}")


def test_omit_keeps_infinities_and_the_nans_they_make():
    assert tenfold.sum(np.float32([INF, NAN, 1]), nan_policy="omit") == INF
    for policy in ("omit", "raise"):
        assert np.isnan(tenfold.sum(np.float32([INF, -INF]), nan_policy=policy))
        assert np.isnan(tenfold.prod(np.float32([INF, 0]), nan_policy=policy))


def test_a_kept_element_at_the_far_end_of_its_type_is_found():
    keep = np.arange(70) >= 40
    ends = [(dtype, np.iinfo(dtype).min, np.iinfo(dtype).max) for dtype in INTEGERS]
    for dtype, low, high in [*ends, (BOOL, False, True), (FLOAT32, -INF, INF)]:
        assert tenfold.max_with_index(np.full(70, low, dtype), where=keep) == (low, 40), dtype
        assert tenfold.min_with_index(np.full(70, high, dtype), where=keep) == (high, 40), dtype
        assert tenfold.max(np.full(70, low, dtype), where=keep) == low, dtype


def test_correction_counts_the_kept_elements():
    x, keep = np.float64([[1, 3, 50], [1, 3, 50]]), np.array([[1, 1, 0], [1, 0, 0]], bool)
    assert_close(tenfold.var(x, 1, where=keep, correction=1), [2, NAN], 1e-10)


def test_masked_mean_pooling():
    x = sample("mean", FLOAT32, (3, 40, 33))
    keep = (np.arange(40) < np.array([[40], [17], [0]]))[..., None]
    check_skipping("mean", x, 1, keep, where=keep)


@every_op
def test_raise_looks_at_every_kept_element_and_no_other(op):
    for dtype in accepted(op, [dtype for dtype in REPRESENTATIVE if dtype in INEXACT]):
        for shape in [(2, 3), (70, 65)]:
            for position in (0, shape[1] + 1, -1):
                x = sample(op, dtype, shape)
                x.flat[position] = NAN
                keep = ~np.isnan(x)
                for axis in (None, 0, 1):
                    with pytest.raises(ValueError, match=r"(?i)nan"):
                        call(op, x, axis, nan_policy="raise")
                    got = packed(op, where=keep, nan_policy="raise")(x, axis)
                    assert_same_bits(got, packed(op, where=keep)(x, axis), f"{dtype}{shape}")


@every_op
def test_raise_writes_nothing(op):
    x = np.ones((900, 700), FLOAT32)
    outs = [np.zeros_like(part) for part in parts(op, call(op, x, 1))]
    for out in outs:
        out.view(np.uint8)[:] = 7
    x[-1, -1] = NAN
    with pytest.raises(ValueError):
        call(op, x, 1, nan_policy="raise", out=tuple(outs) if op in PAIRS else outs[0])
    assert all((out.view(np.uint8) == 7).all() for out in outs)


def test_out_may_overlap_where():
    x, keep = random_mask((70, 70), 0.5), np.eye(70, dtype=bool)
    assert_same_bits(tenfold.any(x, 1, where=keep, out=keep[-1]), x.diagonal())


@every_op
def test_bad_options_are_refused(op):
    x = np.ones((3, 4))
    for dtype in (np.float16, FLOAT64, np.complex64):
        with pytest.raises(TypeError, match="where"):
            call(op, x, where=np.ones((3, 4), dtype))
    for shape in [(3,), (4, 3), (2, 3, 4), (0,)]:
        with pytest.raises(ValueError, match="where"):
            call(op, x, where=np.ones(shape, bool))
    with pytest.raises(ValueError, match="where"):
        call(op, x[:1], where=np.ones((3, 4), bool))
    with pytest.raises(ValueError, match="nan_policy"):
        call(op, x, nan_policy="ignore")


@pytest.mark.parametrize("mode", CUDNN_MODES)
def test_reduce_takes_both_options(mode):
    x = np.float32([2, NAN, -3, 100])
    got = tenfold.reduce(x, mode, where=[True, True, True, False], nan_policy="omit")
    assert_same_bits(got, call(CUDNN_MODES[mode], np.float32([2, -3])))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("length", [130, 1024, 1100, 70_001])
def test_all_counts_nothing_past_the_end_of_a_row(dtype, length):
    x = np.ones((3, length), dtype)
    x[:, 1::3] = np.nan
    x[1, -1] = x[2, 0] = 0
    keep = np.arange(3 * length).reshape(x.shape) != 2 * length
    assert tenfold.all(x, 1, nan_policy="omit").tolist() == [True, False, False]
    assert tenfold.all(x, 1, where=keep).tolist() == [True, False, True]
    got = tenfold.count_nonzero(x, 1, where=keep, nan_policy="omit")
    assert got.tolist() == (x == 1).sum(1).tolist()
