"""top_k against a stable sort, and quantiles against NumPy's."""

import numpy as np
import pandas as pd
import pytest

import selection_reference as reference
import tenfold
from selection_reference import KINDS, METHODS, REALS, values_of
from support import FLOATS, ISAS, assert_same_bits, finfo, layouts, run_python, threads

NAN, INF = np.nan, np.inf


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def draw(rng, dtype):
    """An array in some layout, an axis, and the options that skip."""
    length = int(pick(rng, [6, 70, 300, 3000, 20000, 150000]) * rng.random()) + 1
    others = [
        int(rng.integers(1, 2 + min(40, (3e5 / length) ** 0.5))) for _ in range(rng.integers(3))
    ]
    axis = int(rng.integers(len(others) + 1))
    shape = (*others[:axis], length, *others[axis:])
    x = values_of(pick(rng, KINDS), dtype, shape, rng)
    skipping = {"nan_policy": pick(rng, ["propagate", "omit"])}
    if rng.random() < 0.4:
        mask_shape = [size if rng.random() < 0.8 else 1 for size in shape]
        flags = rng.random(mask_shape) < pick(rng, [0.001, 0.5, 0.95])
        skipping["where"] = flags if rng.random() < 0.7 else flags * np.int32(256)
    return x, x if rng.random() < 0.4 else pick(rng, list(layouts(x)))[1], axis, skipping


def check_top_k(dtype, seed):
    rng = np.random.default_rng([seed, dtype.num])
    x, stored, axis, options = draw(rng, dtype)
    k = min(pick(rng, [1, 3, 8, 50, 300, 5000, x.size]), x.shape[axis])
    options["mode"] = pick(rng, ["largest", "smallest"])
    with threads(pick(rng, [1, 2, 7])):
        found = tenfold.top_k(stored, k, axis, **options)
    for got, want in zip(found, reference.top_k(x, k, axis, **options), strict=True):
        assert_same_bits(got, want, f"{dtype} {x.shape} {axis=} {k=} {seed=}")


def check_quantile(dtype, seed):
    rng = np.random.default_rng([seed, dtype.num])
    x, stored, axis, options = draw(rng, dtype)
    axes = tuple(i for i in range(x.ndim) if i == axis or rng.random() < 0.3)
    q = pick(rng, [[0.5], [0.999, 0.001], [1, 0, 0.25, 0.25], list(rng.random(40)), [rng.random()]])
    options["method"] = pick(rng, METHODS)
    with threads(pick(rng, [1, 2, 7])):
        got = tenfold.quantile(stored, q, axes, **options)
    want, bound = reference.quantiles(x, q, axes, **options)
    case = f"{dtype} {x.shape} {axes=} {seed=}"
    assert got.dtype == reference.quantile_dtype(dtype, options["method"]), case
    if got.dtype not in FLOATS:
        return assert_same_bits(got, want, case)
    info, got = finfo(got.dtype), got.astype(np.float64)
    with np.errstate(invalid="ignore"):
        rounding = np.maximum(abs(want) * float(info.eps), float(info.smallest_subnormal)) / 2
        is_near = (abs(got - want) <= bound + rounding) & (bound > 0) & np.isfinite(want)
    assert (is_near | (got == want) | (np.isnan(got) & np.isnan(want))).all(), case
    assert_same_bits(tenfold.quantile(x, q, axes, **options).astype(np.float64), got, case)


@pytest.mark.parametrize("check", [check_top_k, check_quantile])
@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_random_cases(check, dtype):
    for seed in range(30):
        check(dtype, seed)


@pytest.mark.parametrize("isa", ISAS[:2])
def test_narrower_instruction_sets(isa):
    code = """
        from test_select import REALS, check_quantile, check_top_k
        for dtype in REALS:
            for seed in range(100, 108):
                check_top_k(dtype, seed)
                check_quantile(dtype, seed)
    """
    run_python(code, TENFOLD_ISA=isa)


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("nan_policy", ["propagate", "omit"])
def test_the_best_one_is_the_search(dtype, nan_policy):
    rng = np.random.default_rng(0)
    for kind in ("bits", "ties", "ends"):
        x = values_of(kind, dtype, (50, 70), rng)
        options = {"where": rng.random(x.shape) < np.linspace(0, 1, 70), "nan_policy": nan_policy}
        for mode, search in (
            ("largest", tenfold.max_with_index),
            ("smallest", tenfold.min_with_index),
        ):
            found = tenfold.top_k(x, 1, 0, mode=mode, **options)
            for got, want in zip(found, search(x, 0, keepdims=True, **options), strict=True):
                assert_same_bits(got, want, f"{kind} {mode}")


@pytest.mark.parametrize("length", [5, 100, 1000, 100_000])
def test_a_bool_is_any_byte_but_zero(length):
    raw = np.random.default_rng(0).choice(np.uint8([0, 1, 2, 255]), (40, length))
    for mode in ("largest", "smallest"):
        got, want = (tenfold.top_k(x, 4, mode=mode) for x in (raw.view(bool), raw != 0))
        assert_same_bits(got[0], want[0])
        assert_same_bits(got[1], want[1])
    q = [0.1, 0.26, 0.9]
    assert_same_bits(tenfold.quantile(raw.view(bool), q, 1), tenfold.quantile(raw != 0, q, 1))


@pytest.mark.parametrize(
    ("x", "q", "want"),
    [
        (np.float32([3e38, 3e38]), 0.5, 3e38),
        (np.float32([-3e38, 3e38]), 0.75, 1.5e38),
        (np.float16([65504, 65504 - 64]), 0.5, 65504 - 32),
        (np.float64([2.0**1023, 1.5 * 2.0**1023]), 0.5, 1.25 * 2.0**1023),
        (np.float64([-(2.0**1023), 2.0**1023]), 0.25, -(2.0**1022)),
        (np.float64([5e-324, 5e-324]), 0.5, 5e-324),
        (np.float64([INF, INF]), 0.3, INF),
        (np.float64([-INF, -INF]), 0.5, -INF),
        (np.float64([1, INF]), 0, 1),
        (np.float64([1, INF]), 0.7, INF),
        (np.float64([-INF, 1]), 0.2, -INF),
        (np.float64([-INF, INF]), 0.5, NAN),
        (np.float64([-0.0, -0.0]), 0.3, -0.0),
        (np.float64([0.0, -0.0]), 0, -0.0),
        (np.float32([1, -NAN]), 0, NAN),
        (np.float32([]), 0.5, NAN),
    ],
)
def test_interpolation_at_the_edges(x, q, want):
    assert_same_bits(tenfold.quantile(x, q), x.dtype.type(want))


def test_shapes_are_numpys():
    x = np.random.default_rng(0).random((3, 4, 5))
    for q in (0.3, 1, [0.3], [], [[0.1, 0.2]], np.float32([0, 0.5])):
        for axis in (None, 1, (0, -1), ()):
            for keepdims in (False, True):
                got = tenfold.quantile(x, q, axis, keepdims=keepdims)
                want = np.quantile(x, q, axis, keepdims=keepdims)
                assert type(got) is type(want)
                np.testing.assert_allclose(got, want, rtol=1e-15, strict=True)
    assert_same_bits(tenfold.median(x, (0, 1)), np.median(x, (0, 1)))
    assert_same_bits(tenfold.median(7), np.float64(7))
    assert_same_bits(tenfold.median(np.zeros((2, 0), int), 1), np.float64([NAN, NAN]))
    assert tenfold.median(np.zeros((0, 2), int), 1, method="lower").shape == (0,)
    assert [each.shape for each in tenfold.top_k(x, 0, 1)] == [(3, 0, 5)] * 2
    assert [each.shape for each in tenfold.top_k(x[:0], 2)] == [(0, 4, 2)] * 2


def test_a_broadcast_input():
    row = np.random.default_rng(0).random(20_000)
    x = np.broadcast_to(row, (30, row.size))
    assert_same_bits(tenfold.median(x, 0), row)
    assert_same_bits(tenfold.median(x), np.median(row))
    assert_same_bits(tenfold.top_k(x, 2, 0)[1], np.repeat([[0], [1]], row.size, 1))


@pytest.mark.parametrize("shape", [(1, 3), (100, 9), (3, 2000), (2, 50_000)])
def test_raising_on_a_nan_that_is_kept(shape):
    x = np.ones(shape, np.float32)
    x[-1, 1] = NAN
    for call in (lambda **o: tenfold.top_k(x, 2, **o)[0], lambda **o: tenfold.median(x, 1, **o)):
        with pytest.raises(ValueError, match="x: expected no NaN"):
            call(nan_policy="raise")
        assert (call(nan_policy="raise", where=x == 1) == 1).all()


def test_a_masked_array_gives_masked_results():
    x = np.ma.array([[5, 9, 7], [1, 2, 3]], mask=[[0, 1, 0], [1, 1, 1]])
    values, indices = tenfold.top_k(x, 3)
    assert values.tolist() == [[7, 5, None], [None] * 3]
    assert indices.tolist() == [[2, 0, None], [None] * 3]
    assert tenfold.quantile(x, [0, 0.5], 1).tolist() == [[5, None], [6, None]]
    assert tenfold.median(x, where=[False, True, True]) == 7
    assert tenfold.median(x[1]) is np.ma.masked


def test_a_null_is_a_nan():
    x = pd.Series([4, None, 1], dtype="Int64")
    assert np.isnan(tenfold.median(x))
    assert tenfold.median(x, nan_policy="omit") == 2.5
    huge = pd.Series([2**62 + 1, None, 1], dtype="Int64")
    assert tenfold.top_k(huge, 1, nan_policy="omit")[0].tolist() == [2**62 + 1]
    with pytest.raises(TypeError, match="expected integers that float64 can hold"):
        tenfold.top_k(huge, 1)


def test_a_dask_array_stays_lazy():
    dask_array = pytest.importorskip("dask.array")
    assert tenfold.median(dask_array.arange(9, chunks=2)).compute() == 4


X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: tenfold.top_k(X, 4), ValueError, "k: expected 0 to 3, .* got 4"),
        (lambda: tenfold.top_k(X, -1), ValueError, "k: expected 0 to 3"),
        (lambda: tenfold.top_k(X, 2**70), ValueError, "k: expected 0 to 3"),
        (lambda: tenfold.top_k(X, 1.0), TypeError, "k: expected an int"),
        (lambda: tenfold.top_k(X, 1, 2), np.exceptions.AxisError, "axis"),
        (lambda: tenfold.top_k(X, 1, None), TypeError, "axis: expected an int"),
        (lambda: tenfold.top_k(X[0, 0], 1), ValueError, "x: expected at least one axis"),
        (lambda: tenfold.top_k(X, 1, mode="max"), ValueError, "'largest' or 'smallest', got 'max'"),
        (lambda: tenfold.top_k(X * 1j, 1), TypeError, "x: expected a real dtype, got complex64"),
        (lambda: tenfold.top_k(X, 1, where=X), TypeError, "where: expected a bool"),
        (lambda: tenfold.top_k(X, 1, where=[True] * 2), ValueError, "where: "),
        (lambda: tenfold.median(X * 1j), TypeError, "x: expected a real dtype"),
        (lambda: tenfold.median(X, (0, 0)), ValueError, "axis: expected each axis once"),
        (lambda: tenfold.median(X, nan_policy="skip"), ValueError, "nan_policy: expected"),
        (lambda: tenfold.median(X, method="hazen"), ValueError, "method: expected 'linear', "),
        (lambda: tenfold.median(np.int8([]), method="lower"), ValueError, "at least one integer"),
        (lambda: tenfold.quantile(X, 50), ValueError, "q: expected numbers from 0 to 1, got 50"),
        (lambda: tenfold.quantile(X, [0.5, -1e-9]), ValueError, "from 0 to 1, got -1e-09"),
        (lambda: tenfold.quantile(X[:0], NAN), ValueError, "from 0 to 1, got nan"),
        (lambda: tenfold.quantile(X, 0.5j), TypeError, "q: expected a real dtype"),
        (lambda: tenfold.quantile(X, "half"), TypeError, "q: "),
        (lambda: tenfold.quantile(X, None), TypeError, "q: "),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
