"""Any framework's device arrays go in, and come back with the CPU's bits.

The C++ suite covers the kernels; this covers what the extension does around them.
"""

import dataclasses

import numpy as np
import pytest

import tenfold

X = np.random.default_rng(1).standard_normal((6, 35, 300)).astype(np.float32)


def assert_same(framework, got, want):
    if isinstance(want, tenfold.Stats):
        fields = [field.name for field in dataclasses.fields(want)]
        got, want = (tuple(getattr(stats, name) for name in fields) for stats in (got, want))
    if not isinstance(want, tuple):
        got, want = (got,), (want,)
    for on_device, expected in zip(got, want, strict=True):
        assert framework.holds(on_device)
        found = framework.get(on_device)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert found.tobytes() == expected.tobytes()


def test_the_build_imports_and_names_its_back_end(back_end):
    assert tenfold.info()["devices"] == ["cpu", back_end]
    assert tenfold.sum(np.float32([1, 2])) == 3


@pytest.mark.parametrize("op", ["sum", "count", "max_with_index", "argmax", "stats", "hash_tensor"])
@pytest.mark.parametrize("axis", [None, 0, (1, 2)], ids=str)
def test_results_are_the_frameworks(framework, op, axis):
    reduce = getattr(tenfold, op)
    assert_same(framework, reduce(framework.put(X), axis), reduce(X, axis))


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float16", "float64", "complex64"])
def test_dtypes(framework, dtype):
    x = (X * 20).astype(dtype)
    got = tenfold.sum(framework.put(x), 1, keepdims=True)
    assert_same(framework, got, tenfold.sum(x, 1, keepdims=True))


def test_views(framework):
    x = framework.put(X)
    for view in (lambda a: a[1:, ::2, 5:], lambda a: a[2].T, lambda a: a[3, 4, 5], lambda a: a[:0]):
        assert_same(framework, tenfold.norm2(view(x)), tenfold.norm2(view(X)))
        assert tenfold.fingerprint(view(x)) == tenfold.fingerprint(view(X))


def test_where_out_and_nan_policy(framework):
    x, keep = np.where(X > 2, np.nan, X), X[0] > -1
    table = framework.put(np.zeros((6, 35, 2), np.float32))
    out = table[..., 1]
    options = {"where": framework.put(keep), "nan_policy": "omit", "out": out}
    assert tenfold.mean(framework.put(x), 2, **options) is out
    want = tenfold.mean(x, 2, where=keep, nan_policy="omit")
    assert_same(framework, table, np.stack([np.zeros_like(want), want], -1))
    with pytest.raises(ValueError, match="expected no NaN"):
        tenfold.sum(framework.put(x), nan_policy="raise")


@pytest.mark.parametrize("op", ["mean", "count", "stats"])
def test_an_integer_mask(framework, op):
    reduce, keep = getattr(tenfold, op), X[0] > -1
    x, where = framework.put(X), framework.put(keep.astype(np.int64) << 40)
    assert_same(framework, reduce(x, 2, where=where), reduce(X, 2, where=keep))
    assert "route" in tenfold.explain(op, x, 2, where=where)


def test_groups(framework, back_end):
    x, offsets, ids = framework.put(X), np.int32([2, 2, 9, 35]), np.arange(35) % 4 - 1
    got = tenfold.max_with_index(x, 1, offsets=framework.put(offsets), fill_value=0)
    assert_same(framework, got, tenfold.max_with_index(X, 1, offsets=offsets, fill_value=0))
    assert "by groups" in tenfold.explain("sum", x, 1, offsets=framework.put(offsets))
    with pytest.raises(ValueError, match="weights: expected data on the CPU"):
        tenfold.sum(x, weights=x)
    if back_end == "cuda":
        assert_same(framework, tenfold.var(x, 1, by=framework.put(ids)), tenfold.var(X, 1, by=ids))
    else:
        with pytest.raises(ValueError, match="by: expected data on the CPU or a CUDA device"):
            tenfold.var(x, 1, by=framework.put(ids))


def test_selection_names_the_device_that_it_refuses(framework, back_end):
    for call in (tenfold.median, lambda x: tenfold.top_k(x, 1)):
        with pytest.raises(
            ValueError, match=f"x: expected data on the CPU, got data on {back_end}"
        ):
            call(framework.put(X))


def test_shards_on_the_device_and_the_cpu(framework):
    shards = tenfold.Fingerprint(X.shape, X.dtype)
    shards.update(framework.put(X)[:, :, 7:], (0, 0, 7))
    shards.update(X[:, :, :7], (0, 0, 0))
    assert shards.hexdigest() == tenfold.fingerprint(X)


def test_collections(framework):
    arrays = [X, X[0].astype(np.float16), X[1, 2] > 0]
    placed = list(map(framework.put, arrays))
    for function in (tenfold.norm2, tenfold.mean, tenfold.max, tenfold.count_nonzero):
        assert_same(framework, function(placed), function(arrays))
    for op in ("std", "minmax"):
        for got, want in zip(tenfold.each(op, placed), tenfold.each(op, arrays), strict=True):
            assert_same(framework, got, want)
    assert tenfold.fingerprint({"x": placed[0]}) == tenfold.fingerprint({"x": X})
    assert tenfold.stats(placed[0], (1, 2)).to_dict() == tenfold.stats(X, (1, 2)).to_dict()
    tenfold.testing.assert_close(placed, arrays)
    with pytest.raises(ValueError, match=r"x\[1\]: expected data on (cuda|sycl):0, as the first"):
        tenfold.sum([placed[0], X])


def test_operands_must_share_a_device(framework):
    x = framework.put(X)
    with pytest.raises(ValueError, match=r"where: expected data on (cuda|sycl):0, got data on cpu"):
        tenfold.sum(x, where=X > 0)
    with pytest.raises(ValueError, match=r"out: expected data on cpu, got data on (cuda|sycl)"):
        tenfold.sum(X, 0, out=x[0])


def test_follows_the_frameworks_own_work_and_outlives_its_input(framework):
    x = framework.put(np.ones((500, 2000), np.float32))
    totals = [tenfold.sum(x[:, : 2000 - i] + x[:, i:], 1) for i in range(20)]
    for i, total in enumerate(totals):
        assert framework.get(total + total).tolist() == [4 * (2000 - i)] * 500
