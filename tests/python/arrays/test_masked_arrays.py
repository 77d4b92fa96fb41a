"""A mask acts as `where`, and a result is masked where nothing was left."""

import collections

import dask.array
import netCDF4
import numpy as np
import pytest

import tenfold
from support import DTYPES, FLOAT32, assert_same_bits, axis_subsets, call, layouts, sample
from tenfold import sparse
from tenfold._table import OPERATIONS

SKIPPING = [name for name, op in OPERATIONS.items() if "nan_policy" in op.options]


def gaps(shape, seed=0):
    """A mask with some slices along every axis that are missing whole."""
    mask = np.random.default_rng(seed).random(shape) < 0.4
    mask[1] = mask[..., 2] = True
    return mask


def each_result(results):
    return results if isinstance(results, tuple) else (results,)


def assert_masked_like(got, want, is_empty, case=""):
    for one, other in zip(each_result(got), each_result(want), strict=True):
        assert np.array_equal(np.ma.getmaskarray(one), is_empty), case
        if one is not np.ma.masked:
            assert_same_bits(np.ma.getdata(one), other, case)


@pytest.mark.parametrize("op", SKIPPING)
def test_the_mask_acts_as_where(op):
    for dtype in DTYPES:
        if op == "logsumexp" and dtype.kind == "c":
            continue
        for shape in ((4, 3, 5), (40, 1100)):
            x, mask = sample(op, dtype, shape), gaps(shape)
            for axis in axis_subsets(len(shape)):
                got = call(op, np.ma.MaskedArray(x, mask), axis)
                is_empty = mask.all(axis) & (op != "count")
                assert_masked_like(got, call(op, x, axis, where=~mask), is_empty, (dtype, axis))


@pytest.mark.parametrize("op", ["sum", "mean", "min", "max", "var", "std", "any", "all", "count"])
def test_it_agrees_with_numpy_in_any_layout(op):
    x, mask = sample(op, np.float64, (6, 7)), gaps((6, 7))
    x[mask] = np.nan  # what lies under the mask plays no part
    for name, stored in layouts(x):
        for axis in (None, 0, 1):
            got = call(op, np.ma.MaskedArray(stored, np.asfortranarray(mask)), axis, keepdims=True)
            want = getattr(np.ma.MaskedArray(x, mask), op)(axis, keepdims=True)
            assert np.array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(want)), name
            np.testing.assert_allclose(np.ma.filled(got, 0), np.ma.filled(want, 0), err_msg=name)


def test_a_full_reduction_is_a_scalar_or_the_masked_constant():
    assert type(tenfold.sum(np.ma.MaskedArray([1, 2], [0, 1]))) is np.int64
    assert tenfold.sum(np.ma.MaskedArray([1, 2], [1, 1])) is np.ma.masked
    assert tenfold.max(np.ma.masked) is np.ma.masked
    assert tenfold.count(np.ma.masked_all(3)) == 0
    assert tenfold.sum(np.ma.MaskedArray([[1, 2]]), 1).tolist() == [3]
    assert np.ma.isMaskedArray(tenfold.sum(np.ma.MaskedArray([[1, 2]]), 1))


def test_it_combines_with_the_other_options():
    x = np.ma.MaskedArray([[1, np.nan, 4], [np.nan, 2, 8], [3, 5, 7]], np.eye(3)[::-1])
    assert tenfold.sum(x, 1, nan_policy="omit").tolist() == [1, 8, 12]
    assert tenfold.sum(x, 1, nan_policy="omit", where=[0, 7, 1]).tolist() == [None, 8, 12]
    assert tenfold.sum(x[:, 2], nan_policy="raise", exact=True) == 15
    assert tenfold.argmax(x, 1, where=[False, False, True]).tolist() == [None, 2, 2]
    assert tenfold.reduce(x[2:], "MAX", out_shape=(1, 3)).tolist() == [[None, 5, 7]]
    assert tenfold.max(np.ma.masked_equal([[1], [2]], 1), 1, dtype=np.int8).tolist() == [None, 2]
    with pytest.raises(TypeError, match="where: expected a bool or integer"):
        tenfold.sum(x, where=np.ones(3))
    with pytest.raises(ValueError, match="where: expected a shape"):
        tenfold.sum(x, where=np.ones((2, 3, 3), bool))
    with pytest.raises(np.exceptions.AxisError):
        tenfold.sum(x, 2)


def test_stats():
    found = tenfold.stats(np.ma.MaskedArray([[2, np.inf, 4], [1, 1, 1]], [[0, 1, 0], [1, 1, 1]]), 1)
    assert (found.count.tolist(), found.mean.tolist()) == ([2, 0], [3, None])
    assert found.inf_count.tolist() == [0, None]


def test_out_takes_the_mask():
    x = np.ma.MaskedArray([[1, 2], [3, 4]], [[1, 1], [0, 1]])
    out = np.ma.MaskedArray([9, 9], [0, 1])
    assert tenfold.sum(x, 1, out=out) is out
    assert out.tolist() == [None, 3]
    assert tenfold.sum(x, 1, out=np.full(2, 9)).tolist() == [0, 3]
    pair = np.ma.zeros(2, int), np.ma.zeros(2, int)
    assert [each.tolist() for each in tenfold.max_with_index(x, 0, out=pair)] == [
        [3, None],
        [1, None],
    ]


def test_a_missing_flag_keeps_nothing():
    where = np.ma.MaskedArray([5, 1, 0], [1, 0, 0])
    assert tenfold.sum([1, 2, 4], where=where) == 2
    assert tenfold.sum(np.ma.MaskedArray([1, 2, 4], [0, 0, 1]), where=where) == 2
    assert tenfold.sum(dask.array.from_array([1, 2, 4], 2), where=where).compute() == 2


def test_the_blocks_of_a_partial():
    partial = tenfold.Partial("mean", (5,), np.float64)
    partial.update(np.ma.masked_equal([2.0, -999], -999), (0,))
    partial.update(np.ma.masked_equal([-999, 4.0, 50], -999), (2,), where=[1, 1, 0])
    assert partial.finish() == 3


def test_explain():
    x = np.ma.MaskedArray(np.ones((64, 4096), FLOAT32), gaps((64, 4096)))
    assert tenfold.explain("mean", x, 0) == tenfold.explain("mean", x.data, 0, where=~x.mask)


def test_a_function_without_where_refuses_it():
    x = np.ma.MaskedArray([1, 2, 3], [0, 1, 0])
    entries = sparse.COO([[0, 1, 2]], [1, 2, 3], (3,))
    lazy = dask.array.from_array(x, 2, asarray=False)
    for refused in (
        lambda: tenfold.hash_tensor(x),
        lambda: tenfold.fingerprint(x),
        lambda: tenfold.unique(x),
        lambda: tenfold.unique(lazy),
        lambda: tenfold.fingerprint(lazy),
        lambda: tenfold.fingerprint(
            dask.array.ones(3, dtype=int).map_blocks(lambda _: x, meta=x.data)
        ).compute(),
        lambda: tenfold.get_unique_indices(x, 9),
        lambda: tenfold.Fingerprint((3,), x.dtype).update(x, 0),
        lambda: sparse.multiply(entries, x),
        lambda: sparse.COO([[0, 1, 2]], x, (3,)),
        lambda: sparse.COO([x], [1, 2, 3], (4,)),
    ):
        with pytest.raises(TypeError, match="mask"):
            refused()


@pytest.mark.parametrize("kind", [list, tuple, collections.deque])
def test_a_sequence_does_not_drop_its_items_masks(kind):
    for items in ([np.ma.MaskedArray([1, 2], [0, 1])], [1.0, np.ma.masked]):
        with pytest.raises(TypeError, match=r"x(\[0\])?: expected an array"):
            tenfold.sum(kind(items))


def test_another_librarys_mask_is_not_dropped():
    class Subclass(np.ndarray):
        mask = np.array([False, True])

    class Wrapper:
        shape, mask = (2,), Subclass.mask

        def __dlpack__(self, **options):
            return np.ones(2).__dlpack__(**options)

    for x in (np.ones(2).view(Subclass), Wrapper()):
        with pytest.raises(TypeError, match="with elements masked"):
            tenfold.sum(x)
        x.mask = np.zeros(2, bool)
        assert tenfold.sum(x) == 2


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_a_netcdf_variable(tmp_path, dtype):
    with netCDF4.Dataset(tmp_path / "readings.nc", "w") as file:
        file.createDimension("time", 3)
        file.createVariable("gappy", dtype, "time")[:2] = [2, 4]
        file.createVariable("full", dtype, "time")[:] = [2, 4, 4]
    with netCDF4.Dataset(tmp_path / "readings.nc") as file:
        assert tenfold.mean(file["gappy"]) == tenfold.mean(file["gappy"][:]) == 3
        assert tenfold.max(file["gappy"], ()).tolist() == [2, 4, None]
        assert tenfold.unique(file["full"]).tolist() == [2, 4]
        with pytest.raises(TypeError, match="mask"):
            tenfold.unique(file["gappy"])
