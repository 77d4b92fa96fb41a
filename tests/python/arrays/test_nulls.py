"""A null in pandas, polars or Arrow acts as a NaN, and no conversion rounds an integer."""

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute
import pytest
import xarray

import tenfold
from support import assert_same_bits, call
from tenfold import sparse

BIG = 2**53

# Each makes a column of an Arrow array.
COLUMNS = {
    "Arrow": lambda x: x,
    "sliced Arrow": lambda x: pa.concat_arrays([x, x])[len(x) :],
    "chunked Arrow": lambda x: pa.chunked_array([x[:1], x[1:]]),
    "Arrow dictionary": lambda x: pa.chunked_array([x.dictionary_encode()]),
    "Arrow dictionary of nulls": lambda x: x.dictionary_encode("encode"),
    "Arrow runs": pyarrow.compute.run_end_encode,
    "polars": pl.from_arrow,
    "pandas on Arrow": lambda x: x.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas": lambda x: pd.Series(masked(x)),
    "pandas array": lambda x: masked(x),
    "pandas index": lambda x: pd.Index(masked(x)),
    "pandas categories": lambda x: pd.Series(masked(x)).astype("category"),
    "xarray": lambda x: xarray.DataArray(pd.Series(masked(x))),
}
FRAMES = {
    "Arrow table": pa.table,
    "Arrow batch": pa.record_batch,
    "polars": lambda columns: pl.from_arrow(pa.table(columns)),
    "pandas": lambda columns: pd.DataFrame({name: masked(x) for name, x in columns.items()}),
}
every_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
every_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def masked(x):
    names = {"bool": "boolean", "double": "Float64", "float": "Float32", "uint64": "UInt64"}
    return pd.array(x.to_pylist(), names.get(str(x.type), str(x.type).title()))


@every_column
@pytest.mark.parametrize("kind", ["bool", "int32", "int64", "uint64", "float32", "float64"])
def test_a_null_is_a_nan(column, kind):
    x = column(pa.array([1, None, 0, 1]).cast(kind))
    same = np.array([1, np.nan, 0, 1], np.float32 if kind == "float32" else np.float64)
    for op in ("sum", "mean", "min", "argmax", "count", "all", "std"):
        for policy in ("propagate", "omit"):
            assert_same_bits(call(op, x, nan_policy=policy), call(op, same, nan_policy=policy), op)
    with pytest.raises(ValueError, match="expected no NaN"):
        tenfold.sum(x, nan_policy="raise")
    assert tenfold.stats(x).nan_count == 1
    assert_same_bits(tenfold.unique(x), tenfold.unique(same))


@every_column
@pytest.mark.parametrize("kind", ["bool", "int8", "int64", "float32"])
def test_without_nulls_the_type_stays(column, kind):
    x = column(pa.array([1, 0, 1]).cast(kind))
    assert_same_bits(tenfold.max(x, ()), np.array([1, 0, 1], kind))


@every_column
def test_omit_keeps_integers_that_floats_would_round(column):
    x = column(pa.array([BIG, BIG + 1, None]))
    assert tenfold.argmax(x, nan_policy="omit") == 1
    assert_same_bits(tenfold.max(x, nan_policy="omit"), np.int64(BIG + 1))
    assert_same_bits(tenfold.sum(x, nan_policy="omit", where=[0, 1, 1]), np.int64(BIG + 1))
    assert tenfold.std(x, nan_policy="omit") == 0.5
    for kind, far in (("int64", 2**63 - 1), ("int64", 1 - 2**63), ("uint64", 2**64 - 1)):
        assert int(tenfold.min(column(pa.array([None, far], kind)), nan_policy="omit")) == far


@every_column
def test_otherwise_they_give_a_nan_or_are_refused(column):
    x = column(pa.array([BIG + 1, None, BIG]))
    assert np.isnan(tenfold.max(x))
    assert tenfold.argmin(x) == 1
    with pytest.raises(ValueError, match="expected no NaN"):
        tenfold.sum(x, nan_policy="raise")
    for refused in (
        lambda: tenfold.max(x, ()),
        lambda: tenfold.max(x, where=[1, 0, 1]),
        lambda: tenfold.max(x, where=[1, 0, 1], nan_policy="raise"),
        lambda: tenfold.stats(x),
        lambda: tenfold.unique(x),
        lambda: tenfold.fingerprint(x),
        lambda: tenfold.hash_tensor(x),
        lambda: sparse.COO([[0, 1, 2]], x, (3,)),
    ):
        with pytest.raises(TypeError, match=f"float64 can hold.* got {BIG + 1}"):
            refused()


@every_column
def test_a_null_flag_keeps_nothing(column):
    assert tenfold.sum([1, 2, 4], where=column(pa.array([True, None, False]))) == 1


@every_frame
def test_frames(frame):
    x = frame(
        {"a": pa.array([1, None, 3]), "b": pa.array([0.5, 1, None]), "c": pa.array([True] * 3)}
    )
    assert tenfold.sum(x, 0, nan_policy="omit").tolist() == [4, 1.5, 3]
    assert_same_bits(tenfold.sum(x, 1), np.array([2.5, np.nan, np.nan]))

    large = frame({"a": pa.array([BIG + 1, None]), "b": pa.array([7, 8])})
    assert tenfold.max(large, 0, nan_policy="omit").tolist() == [BIG + 1, 8]
    assert_same_bits(tenfold.max(large, 0), np.array([np.nan, 8]))
    with pytest.raises(TypeError, match="float64 can hold"):
        tenfold.max(large, 1)


@every_frame
def test_columns_with_no_exact_common_type_are_refused(frame):
    for other in (pa.array([0.5]), pa.array([1], "uint64")):
        assert tenfold.max(frame({"a": pa.array([BIG]), "b": other})) == BIG
        with pytest.raises(TypeError, match="float64 can hold"):
            tenfold.max(frame({"a": pa.array([BIG + 1]), "b": other}))


def test_plain_pandas():
    with pytest.raises(TypeError, match="float64 can hold"):
        tenfold.max(pd.DataFrame({"id": [BIG + 1], "score": [0.5]}), 0)
    with pytest.raises(TypeError, match="x: expected"):
        tenfold.max(pd.DataFrame({"id": [1], "name": ["one"]}))
    x = pd.DataFrame(np.eye(3, dtype=np.float32))
    assert_same_bits(tenfold.sum(x, 0), np.ones(3, np.float32))
    assert tenfold.sum(pd.Series([1, np.nan, 2], dtype="Sparse[float]"), nan_policy="omit") == 3
    times = pd.Series(pd.to_datetime([1, 2]))
    assert tenfold.fingerprint(times) == tenfold.fingerprint(times.to_numpy())


def test_a_dask_frame():
    x = dask.dataframe.from_pandas(pd.Series([BIG, BIG + 1, None], dtype="Int64"), 2)
    assert tenfold.argmax(x, nan_policy="omit") == 1


def test_polars_own_types():
    assert tenfold.sum(pl.Series([1, None], dtype=pl.Int8), nan_policy="omit").dtype == np.float32
    pairs = pl.Series([[BIG + 1, None], None, [1, 2]], dtype=pl.Array(pl.Int64, 2))
    assert tenfold.sum(pairs, 1, nan_policy="omit").tolist() == [BIG + 1, 0, 3]
    records = pl.Series([{"a": BIG + 1, "b": None}, {"a": 1, "b": 2}])
    assert tenfold.max(records, 0, nan_policy="omit").tolist() == [BIG + 1, 2]


def test_nothing_but_nulls():
    for x in (pa.nulls(2), pl.Series([None, None]), pd.Series([None, None], dtype="Int64")):
        assert tenfold.count(x, nan_policy="omit") == 0
        assert np.isnan(tenfold.max(x))


def test_an_arrow_array_of_tensors():
    x = np.arange(12.0).reshape(2, 2, 3)
    assert_same_bits(tenfold.sum(pa.FixedShapeTensorArray.from_numpy_ndarray(x), 1), x.sum(1))


def test_a_label_named_mask_is_no_mask():
    x = xarray.DataArray([1, 2], {"mask": ("time", [True, False])}, "time")
    assert tenfold.sum(x) == tenfold.sum(pd.Series([1, 2], ["mask", "other"])) == 3


def test_lists_of_integers_are_not_rounded():
    for mixed in ([2**63 + 1, -1], [[np.uint64(BIG + 1)], [np.int64(0)]]):
        with pytest.raises(TypeError, match="which would round"):
            tenfold.max(mixed)
    with pytest.raises(MemoryError):
        tenfold.max([range(2**60)])
    assert tenfold.max([2**63, -1]) == 2**63
    assert tenfold.max([BIG + 1, 0.5]) == BIG  # a float in it asks for NumPy's conversion
