"""The accessor and accelerate(), against xarray's own results, labels and dtypes."""

import contextlib
import threading
from functools import partial

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import tenfold
import tenfold.xarray as tx

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SHARED = ["sum", "prod", "min", "max", "mean", "var", "std", "median", "count", "any", "all"]
DIMS = [None, "time", ["lat", "lon"], ("lon", "time")]


@pytest.fixture(autouse=True)
def plainly(monkeypatch):
    # numbagg takes seconds to compile, and it and Bottleneck have dtypes of their own.
    for module in ("flox.core", "dask.array.reductions"):
        monkeypatch.setattr(f"{module}.HAS_NUMBAGG", False, raising=False)
    with (
        xr.set_options(use_numbagg=False, use_bottleneck=False),
        dask.config.set(scheduler="synchronous"),
    ):
        yield


def maps(dtype="float32"):
    rng = np.random.default_rng(0)
    values = 0.5 + rng.random((20, 3, 4))
    if np.dtype(dtype).kind in "fc":
        values[:, 0, 0] = values[::3, 1] = np.nan
    coords = {
        "time": ("time", pd.date_range("2024-10-01", periods=20, freq="9D"), {"axis": "T"}),
        "lat": [-30, 0, 60],
        "lon": np.arange(4.0),
        "region": (("lat", "lon"), np.array([list("aabb"), list("cabb"), list("ccca")])),
        "height": 2,
    }
    return xr.DataArray(values.astype(dtype), coords, ["time", "lat", "lon"], "air", {"units": "K"})


def dataset():
    air = maps()
    others = {
        "rain": maps("int32").drop_vars("region").isel(lat=0, drop=True).T,
        "depth": maps("float64").isel(time=1, drop=True),
        "note": ("time", np.array(list("abcdefghijklmnopqrst"))),
        "seen": ("time", air.time.data),
        "station": ("lon", list("wxyz")),
    }
    return xr.Dataset({"air": air, **others}, attrs={"source": "made up"})


def bare(x):
    """`keep_attrs=False` in arithmetic would strip the coordinates too."""
    return x.drop_attrs(deep=False)


def assert_same(got, want):
    xr.testing.assert_allclose(got, want, rtol=2e-6, atol=1e-6)
    assert got.attrs == want.attrs and set(got.xindexes) == set(want.xindexes)
    if isinstance(want, xr.DataArray):
        assert got.name == want.name
        got, want = (each.to_dataset(name="result") for each in (got, want))
    assert list(got.data_vars) == list(want.data_vars)
    for name, variable in want.variables.items():
        assert (got[name].dtype, got[name].attrs) == (variable.dtype, variable.attrs), name
        assert got[name].compute().dtype == variable.compute().dtype


def skipping(op, skipna=None):
    return {} if op in ("count", "any", "all") else {"skipna": skipna}


@pytest.mark.parametrize("op", SHARED)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "bool"])
def test_reductions_of_an_array(op, dtype):
    x = maps(dtype)
    for dim, skipna, keep in zip(DIMS, [None, False, None, None], [False, True] * 2, strict=True):
        want = getattr(x, op)(dim, keep_attrs=keep, **skipping(op, skipna))
        for given in (x, x.chunk(time=7, lon=3)):
            got = getattr(given.tenfold, op)(dim, keep_attrs=keep, **skipping(op, skipna))
            assert (got.chunks is None) == (given.chunks is None)
            assert_same(got, want)


@pytest.mark.parametrize("op", ["sum", "mean", "std", "max", "median", "count"])
@pytest.mark.parametrize("dim", [None, "time", "lat"])
def test_a_dataset_treats_what_is_no_number_as_xarray_does(op, dim):
    x = dataset()
    if op in ("sum", "std", "median"):  # xarray raises for dates, and for the std of strings
        x = x.drop_vars(["seen", "note", "station"] if op == "std" else "seen")
    for keep in (False, True):
        assert_same(
            getattr(x.tenfold, op)(dim, keep_attrs=keep), getattr(x, op)(dim, keep_attrs=keep)
        )
    assert list(dataset().tenfold.norm2("time")) == ["air", "rain", "depth", "station"]


@pytest.mark.parametrize("op", ["sum", "mean", "std", "min", "count", "median"])
@pytest.mark.parametrize("by", ["time.month", "time.season", "region"])
def test_groups(op, by):
    x = maps().transpose("lat", "time", "lon")
    with xr.set_options(use_flox=False):
        want = getattr(x.groupby(by), op)(keep_attrs=False)
        whole = getattr(x.groupby(by), op)(..., keep_attrs=False)
    for given in (x, x.chunk(time=7, lon=3)):
        assert_same(getattr(given.tenfold, op)(by=by), want.transpose(...))
        assert_same(getattr(given.tenfold, op)(..., by=x[by]), whole)


def test_groups_of_a_dataset_and_missing_labels():
    x = dataset().drop_vars(["seen", "station"])
    with xr.set_options(use_flox=False):
        assert_same(x.tenfold.mean(by="time.month"), x.groupby("time.month").mean(keep_attrs=False))
        labels = xr.DataArray([2.5, np.nan, 2.5], dims="lat", name="band")
        assert_same(x.air.tenfold.sum(by=labels), x.air.groupby(labels).sum(keep_attrs=False))


@pytest.mark.parametrize("op", ["sum", "mean"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_weights_and_masks_are_aligned_by_name(op, dtype):
    x = maps()
    weights = (np.cos(np.deg2rad(x.lat)) * (1 + x.lon)).T.astype(dtype)
    for given in (x, x.chunk(lat=2, time=9)):
        for dim in (["lat", "lon"], "lat", None):
            want = bare(getattr(x.weighted(weights), op)(dim))
            assert_same(getattr(given.tenfold, op)(dim, weights=weights), want)
        kept = x.region.T != "b"
        want = getattr(x.where(kept), op)("lon", keep_attrs=False)
        assert_same(getattr(given.tenfold, op)("lon", where=kept), want)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_searches_and_quantiles(dtype):
    x = maps(dtype)
    for given in (x, x.chunk(time=7)):
        for op, dim in [("idxmax", "time"), ("idxmin", "lat")]:
            found = getattr(given.tenfold, op)(dim)
            assert_same(found, bare(getattr(x, op)(dim)).astype(found.dtype))
        assert_same(given[:, 1:].tenfold.argmax("time"), x[:, 1:].argmax("time", keep_attrs=False))
        for q in (0.3, [0.1, 0.9]):
            # Of xarray's reductions, this alone drops a scalar coordinate.
            want = bare(x.quantile(q, "time")).assign_coords(height=2).astype("float64")
            assert_same(given.tenfold.quantile(q, "time"), want)
        assert_same(given.tenfold.std("time", ddof=1), x.std("time", ddof=1, keep_attrs=False))
    assert_same(x.time.tenfold.max(), x.time.max(keep_attrs=False))


def test_integer_labels_stay_integers_unless_one_may_be_missing():
    x = xr.DataArray([[1.0, 2.0], [np.nan, np.nan]], {"y": [0, 1], "id": [7, 2**60 + 1]})
    assert x[0].tenfold.idxmax("id").item() == 2**60 + 1
    assert x.tenfold.idxmax("id").dtype == x[0].chunk().tenfold.idxmax("id").dtype == np.float64


def test_a_quantile_leaves_variables_that_lack_the_dimension():
    x = dataset()[["rain", "depth"]].drop_vars("height")
    assert_same(
        x.tenfold.quantile([0.2], "time", keep_attrs=True),
        x.quantile([0.2], "time", keep_attrs=True),
    )


def test_reductions_that_xarray_lacks():
    x = maps()
    assert_same(x.tenfold.norm2("time"), bare(np.sqrt((x**2).sum("time"))))
    assert_same(x.tenfold.absmax("time"), bare(abs(x).max("time").fillna(0)))


def test_errors_name_what_is_wrong():
    x = maps()
    for error, message, call in [
        (ValueError, r"dim: .*got \['depth'\]", lambda: x.tenfold.mean(["time", "depth"])),
        (ValueError, r"dim: .*got \['level'\]", lambda: dataset().tenfold.mean("level")),
        (ValueError, "weights: .* labels along 'lat'", lambda: x.tenfold.mean(weights=x.lat[::-1])),
        (
            ValueError,
            "weights: expected 3 entries along 'lat'",
            lambda: x.tenfold.mean(weights=x.lat[1:]),
        ),
        (
            ValueError,
            r"weights: .*got \['dim_0'\]",
            lambda: x.tenfold.mean(weights=xr.DataArray([1])),
        ),
        (
            ValueError,
            "by: .* labels along 'lon'",
            lambda: x.tenfold.sum(by=x.region.assign_coords(lon=x.lon + 1)),
        ),
        (ValueError, r"lacks \['time'\]", lambda: x.tenfold.sum("lat", by="time.month")),
        (KeyError, "by: .*'time.age'", lambda: x.tenfold.sum(by="time.age")),
        (TypeError, "weights: expected a DataArray", lambda: x.tenfold.sum(weights=[1, 2, 3, 4])),
        (TypeError, "weights: expected none for std", lambda: x.tenfold.std(weights=x.lon)),
        (TypeError, "axis: the accessor", lambda: x.tenfold.sum(axis=0)),
        (TypeError, "region: expected numbers", lambda: x.region.tenfold.norm2()),
        (ValueError, "one dimension for idxmax", x.tenfold.idxmax),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.fixture
def calls(monkeypatch):
    names = []

    def noting(name, plain, *arguments, **options):
        names.append(name)
        return plain(*arguments, **options)

    for name in [*SHARED, "argmin", "argmax", "quantile"]:
        monkeypatch.setattr(tenfold, name, partial(noting, name, getattr(tenfold, name)))
    return names


def latitudes(x):
    return np.cos(np.deg2rad(x.lat))


ROUTED = {
    **{op: lambda x, op=op: getattr(x, op)("time") for op in SHARED},
    **{
        f"{op} by month": lambda x, op=op: getattr(x.groupby("time.month"), op)()
        for op in [*SHARED[:7], "count"]
    },
    "sum of all": lambda x: x.sum(),
    "sum with min_count": lambda x: x.sum("time", min_count=15),
    "mean with NaNs": lambda x: x.mean(["lon", "time"], skipna=False),
    "std with ddof": lambda x: x.std("time", ddof=1, keep_attrs=True),
    "argmax": lambda x: x.argmax("time", skipna=False),
    # NumPy's dtype would be another if the first slice had only NaNs.
    "quantile": lambda x: x[:, ::-1].quantile([0.2, 0.5], "time"),
    "quantile, lower": lambda x: x.quantile(0.4, ["time", "lon"], method="lower", keep_attrs=True),
    "mean by region": lambda x: x.groupby("region").mean(),
    "var by season": lambda x: x.groupby("time.season").var(ddof=1),
    "mean by week": lambda x: x.resample(time="W").mean(),
    "sum by week": lambda x: x.resample(time="W").sum(),
    "mean by latitude": lambda x: x.weighted(latitudes(x)).mean(["lat", "lon"]),
    "mean by bools": lambda x: x.weighted(x.lat > 0).mean("lat"),
    "mean with attributes": lambda x: x.weighted(latitudes(x)).mean("lat", keep_attrs=True),
    "sum by latitude": lambda x: x.weighted(latitudes(x)).sum(
        "lat", skipna=False, keep_attrs=False
    ),
    "mean of a dataset": lambda x: dataset().assign(air=x).mean("time"),
}


@pytest.mark.parametrize("name", ROUTED)
@pytest.mark.parametrize(("is_lazy", "use_flox"), [(False, True), (True, True), (False, False)])
def test_accelerate_keeps_xarrays_results(name, is_lazy, use_flox, calls):
    x = maps().copy(data=maps().chunk(time=7).data) if is_lazy else maps()
    with xr.set_options(use_flox=use_flox):
        want = ROUTED[name](x)
        assert not calls
        with tx.accelerate():
            got = ROUTED[name](x)
    assert name.split()[0].strip(",") in calls
    assert_same(got, want)


@pytest.mark.parametrize(
    "dtype", ["float16", "float64", "complex64", "int8", "uint16", "bool", "m8[s]"]
)
def test_accelerate_keeps_dtypes_and_errors(dtype):
    x = maps(dtype)
    others = [
        lambda x: x.argmin("time"),
        lambda x: x.idxmax("time"),
        lambda x: x[:0].max("time"),
        lambda x: x[:0].sum("time"),
        lambda x: x[:1].var("time", ddof=1, skipna=False),
        lambda x: x.mean("level"),
        lambda x: x.sum("time", dtype="complex128"),
        lambda x: x.sum("time", skipna=True, min_count=1),
        lambda x: x.quantile(2),
        lambda x: x.weighted(latitudes(x)[1:]).mean("lat"),
        lambda x: x.weighted(x.lat).sum("lat"),
        lambda x: x.rolling(time=3).mean(),
        lambda x: x.coarsen(time=5).mean(),
    ]
    for call in [*ROUTED.values(), *others]:
        outcomes = []
        for block in (contextlib.nullcontext(), tx.accelerate()):
            try:
                with block:
                    outcomes.append(call(x))
            except (ValueError, TypeError) as error:
                outcomes.append(type(error))
        want, got = outcomes
        if isinstance(want, type):
            assert got is want
        elif dtype == "float16":  # in which NumPy adds too
            assert getattr(got, "dtype", None) == getattr(want, "dtype", None)
        else:
            assert_same(got, want)


def test_a_block_covers_its_own_thread_and_leaves_nothing_behind(calls):
    x, before = maps(), xr.Variable.quantile
    with tx.accelerate(), tx.accelerate():
        other = threading.Thread(target=x.mean)
        other.start()
        other.join()
    x.mean()
    assert not calls and xr.Variable.quantile is before
    tx.accelerate()(x.mean)()
    assert calls == ["mean"]


def test_an_xarray_without_a_hook_is_refused(monkeypatch):
    before = xr.core.duck_array_ops.sum
    monkeypatch.delattr("xarray.computation.weighted.Weighted._weighted_mean")
    with pytest.raises(RuntimeError, match=r"finds no .*_weighted_mean"), tx.accelerate():
        pass
    assert xr.core.duck_array_ops.sum is before
