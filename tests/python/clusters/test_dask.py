"""Dask arrays, on the calling thread and on a cluster of two worker processes."""

import os
import signal
from functools import partial

import dask
import dask.array as da
import numpy as np
import pytest

import tenfold
from sharding_support import (
    EVERY_OP,
    apply,
    as_list,
    assert_agrees,
    assert_same_result,
    awkward,
    one_machine,
    random_chunks,
    random_options,
    with_random_groups,
)
from support import COMPLEX, DTYPES, assert_same_bits, run_python

X = np.arange(24.0).reshape(4, 6) - 7
LAZY = da.from_array(X, (2, 3))


@pytest.fixture(autouse=True)
def on_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("op", EVERY_OP)
def test_any_chunking_gives_the_one_machine_result(op):
    rng = np.random.default_rng(EVERY_OP.index(op))
    for number in rng.permutation(len(DTYPES))[:8]:
        if op == "logsumexp" and DTYPES[number] in COMPLEX:
            continue
        x = awkward(op, DTYPES[number], (7, 1, 12)[: rng.choice([0, 1, 2, 3, 3, 3])], rng)
        options = random_options(op, x, rng)
        given = dict(options)
        if "where" in given and rng.random() < 0.5:
            given["where"] = da.from_array(given["where"], random_chunks(given["where"].shape, rng))
        lazy = as_list(apply(tenfold, op, da.from_array(x, random_chunks(x.shape, rng)), **given))
        results = dask.compute(*lazy)
        for promised, result in zip(lazy, results, strict=True):
            assert isinstance(promised, da.Array)
            assert (promised.shape, promised.dtype) == (result.shape, result.dtype)
        assert_agrees(op, results, x, **options)


@pytest.mark.parametrize("op", EVERY_OP)
@pytest.mark.parametrize("cohort_bytes", [1, 500, 2**24])
def test_groups(op, cohort_bytes, monkeypatch):
    monkeypatch.setattr("tenfold._dask.reductions._COHORT_BYTES", cohort_bytes)
    rng = np.random.default_rng([EVERY_OP.index(op), cohort_bytes])
    for dtype in ("float32", "int16", "float64"):
        x = awkward(op, np.dtype(dtype), (11, 4, 6), rng)
        options = with_random_groups(op, x, random_options(op, x, rng), rng)
        given = dict(options)
        if "by" in given and rng.random() < 0.3:
            given["by"] = da.from_array(given["by"], 3)
        lazy = as_list(apply(tenfold, op, da.from_array(x, random_chunks(x.shape, rng)), **given))
        results = dask.compute(*lazy)
        assert [(y.shape, y.dtype) for y in lazy] == [(y.shape, y.dtype) for y in results]
        assert_agrees(op, results, x, **options)


@pytest.mark.parametrize("chunks", [(1, 6), (3, 2), (4, 1)])
def test_weights(chunks):
    x = np.float32(X + 10)
    for weights in (2.5, np.float32([1, 2, 0, 4])[:, None], da.from_array(abs(X), 3)):
        for options in ({}, {"axis": 0, "by": [1, 0, 1, 1]}):
            got = tenfold.mean(da.from_array(x, chunks), weights=weights, **options)
            want = tenfold.mean(x, weights=dask.compute(weights)[0], **options)
            assert got.dtype == got.compute().dtype == want.dtype
            np.testing.assert_allclose(got, want, 1e-6)


@pytest.mark.parametrize("chunks", [(1, 4), (4, 2)])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: tenfold.mean(x, 0),
        lambda x: tenfold.max_with_index(x, 0, where=X != 14),
        lambda x: tenfold.count(x, 0),
        lambda x: tenfold.sum(x, 0, by=[0, 2, 2, 0]),
        lambda x: tenfold.sum(x, 0, by=[0, 2, 2, 0], fill_value=-1),
        lambda x: tenfold.top_k(x, 3, 0),
        lambda x: tenfold.median(x, 0),
    ],
)
def test_masked_chunks_give_what_a_masked_array_does(call, chunks):
    x = np.ma.masked_where((X % 6 == 0) | (X % 5 == 0), X)
    got = dask.compute(*as_list(call(da.from_array(x, chunks, asarray=False))))
    assert [each.tolist() for each in got] == [each.tolist() for each in as_list(call(x))]


@pytest.mark.parametrize("dtype", ["float32", "int8", "bool"])
def test_selection(dtype):
    rng = np.random.default_rng(4)
    for _ in range(25):
        x = rng.choice([-0.0, 0, 1, 2, np.nan if dtype == "float32" else 3], (9, 3, 40)).astype(
            dtype
        )
        lazy, axis = da.from_array(x, random_chunks(x.shape, rng)), int(rng.integers(-1, 2))
        options = {
            "where": rng.random(40) < rng.random(),
            "nan_policy": str(rng.choice(["omit", "propagate"])),
        }
        k, mode = int(rng.integers(x.shape[axis] + 1)), str(rng.choice(["largest", "smallest"]))
        for call in (
            partial(tenfold.top_k, k=k, axis=axis, mode=mode),
            partial(
                tenfold.quantile,
                q=[0.1, 0.5],
                axis=(axis, 1)[: 1 + (axis != 1)],
                keepdims=k % 2 == 0,
            ),
            tenfold.median,
        ):
            with dask.config.set(split_every=2):
                found = as_list(call(lazy, **options))
            for promised, want in zip(found, as_list(call(x, **options)), strict=True):
                assert (promised.shape, promised.dtype) == (want.shape, want.dtype)
                assert_same_bits(promised.compute(), want)


def test_one_chunking_gives_one_result_under_any_scheduler():
    x = da.from_array(np.random.default_rng(5).standard_normal((300, 50)), (7, 20))
    lazy = tenfold.std(x, 0), tenfold.mean(x, 0, weights=abs(x)), tenfold.prod(x)
    want = dask.compute(*lazy)
    for workers in (2, 9):
        got = dask.compute(*lazy, scheduler="threads", num_workers=workers)
        for each in zip(got, want, strict=True):
            assert_same_bits(*each)


def test_a_task_folds_several_chunks_of_many_outputs_on_one_thread(monkeypatch):
    threads, update = [], tenfold.Partial.update

    def noting(self, *arguments, **options):
        threads.append((self, tenfold.get_num_threads()))
        update(self, *arguments, **options)

    monkeypatch.setattr(tenfold.Partial, "update", noting)
    before = tenfold.get_num_threads()
    tenfold.mean(da.ones((96, 1000), chunks=(3, -1)), 0).compute(scheduler="threads")
    assert len(threads) == 32 and len(set(threads)) == 4 and {n for _, n in threads} == {1}
    threads.clear()
    tenfold.mean(LAZY, 0).compute()
    assert {n for _, n in threads} == {before}


@pytest.mark.parametrize("steps", [1, 2, (0, 1, 1, 2, 0, 2, 2, 2, 2)])
@pytest.mark.parametrize("width", [-1, (0, 5), 2])
def test_thin_chunks_keep_what_goes_with_them(steps, width):
    rng = np.random.default_rng(5)
    x = rng.integers(9, size=(12, 5)).astype("float32")
    for options in [
        {"where": rng.random(5) < 0.7},
        {"weights": rng.integers(1, 4, (12, 1)), "where": x > 2},
        {"by": rng.integers(3, size=12), "groups": 3, "weights": 2.0},
    ]:
        for whole in (x, np.ma.masked_equal(x, 4)):
            got = tenfold.sum(da.from_array(whole, (steps, width), asarray=False), 0, **options)
            assert got.compute().tolist() == tenfold.sum(whole, 0, **options).tolist()
    got = tenfold.argmax(da.from_array(x, (steps, width)), 0)
    assert got.compute().tolist() == x.argmax(0).tolist()


def test_fingerprints():
    rng = np.random.default_rng(0)
    arrays = [awkward("sum", dtype, (5, 9), rng) for dtype in DTYPES[::3]]
    for x in [*arrays, np.array(2.5), np.zeros((0, 3)), np.arange(5).astype("datetime64[s]")]:
        lazy = tenfold.fingerprint(da.from_array(x, random_chunks(x.shape, rng)), seed=3)
        assert lazy.compute() == tenfold.fingerprint(x, seed=3)


def test_results_are_ordinary_dask_objects():
    rows = tenfold.sum(LAZY, 1, keepdims=True)
    assert rows.chunks == ((2, 2), (1,))
    assert_same_bits((LAZY - rows)[1:].compute(), (X - X.sum(1, keepdims=True))[1:])
    assert tenfold.max(tenfold.mean(LAZY, 0)).compute() == 7
    assert type(tenfold.sum(LAZY, exact=True).compute()) is np.float64
    (stats,) = dask.compute(tenfold.stats(LAZY))
    assert (type(stats), stats.count, stats.max) == (tenfold.Stats, 24, 16)
    assert tenfold.reduce(LAZY, "amax", out_shape=(4, 1)).compute().tolist() == [
        [7],
        [4],
        [10],
        [16],
    ]
    assert tenfold.prod(da.zeros((0, 3), chunks=2), 0).compute().tolist() == [1, 1, 1]


def test_nothing_is_computed_until_asked_and_each_chunk_once():
    seen = []

    def note(block):
        seen.append(block.shape)
        return block

    x = LAZY.map_blocks(note, meta=LAZY._meta)
    lazy = tenfold.stats(x), tenfold.fingerprint(x), tenfold.minmax(x, 0, where=x > 0)
    assert not seen
    dask.compute(lazy[0], lazy[2])
    assert seen == [(2, 3)] * 4


def test_merges_form_a_tree():
    x = np.random.default_rng(1).standard_normal(100)
    lazy = tenfold.sum(da.from_array(x, 1))
    needs = lazy.dask.get_all_dependencies().values()
    assert 8 < max(map(len, needs)) <= 16
    assert_agrees("sum", lazy.compute(), x)


def test_names_depend_on_the_call_alone():
    def names():
        x = da.from_array(X.copy(), (2, 3))
        return [
            tenfold.sum(x).name,
            tenfold.sum(x, 0).name,
            tenfold.sum(x, 0, keepdims=True).name,
            tenfold.sum(x, dtype="complex64").name,
            tenfold.sum(x, where=X > 0).name,
            tenfold.sum(x, where=X > 1).name,
            tenfold.sum(x, nan_policy="omit").name,
            tenfold.sum(x + 1).name,
            tenfold.var(x).name,
            tenfold.var(x, correction=1).name,
            *(end.name for end in tenfold.minmax(x)),
            tenfold.fingerprint(x).key,
            tenfold.fingerprint(x, seed=1).key,
        ]

    with dask.config.set({"tokenize.ensure-deterministic": True}):
        first = names()
        assert names() == first
    assert len(set(first)) == len(first)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, r"x.compute_chunk_sizes\(\)", lambda: tenfold.sum(LAZY[LAZY > 0])),
        (ValueError, r"x.compute_chunk_sizes\(\)", lambda: tenfold.fingerprint(LAZY[LAZY > 0])),
        (TypeError, "out: expected None", lambda: tenfold.sum(LAZY, out=np.empty(()))),
        (np.exceptions.AxisError, "axis 2", lambda: tenfold.sum(LAZY, 2)),
        (TypeError, "where: expected a bool or integer", lambda: tenfold.sum(LAZY, where=LAZY)),
        (ValueError, "where: expected a shape", lambda: tenfold.sum(LAZY, where=[True] * 3)),
        (TypeError, "masked", lambda: tenfold.hash_tensor(da.ma.masked_less(LAZY, 0))),
        (ValueError, "by: expected shape", lambda: tenfold.sum(LAZY, 0, by=[0, 1])),
        (ValueError, "ids below groups", lambda: tenfold.sum(LAZY, 0, by=[0, 1, 2, 3], groups=3)),
        (ValueError, "groups: expected a number", lambda: tenfold.sum(LAZY, 0, by=da.arange(4))),
        (
            TypeError,
            "by: expected an integer",
            lambda: tenfold.sum(LAZY, 0, by=da.ones(4), groups=2),
        ),
        (ValueError, "groups: expected by", lambda: tenfold.sum(LAZY, 0, groups=2)),
        (ValueError, "weights: expected a shape", lambda: tenfold.sum(LAZY, weights=[1, 2])),
        (
            ValueError,
            "exact: expected no weights",
            lambda: tenfold.sum(LAZY, weights=2, exact=True),
        ),
        (ValueError, "k: expected", lambda: tenfold.top_k(LAZY, 7)),
        (ValueError, "q: expected", lambda: tenfold.quantile(LAZY, 2)),
        (TypeError, "dtype: expected one of", lambda: tenfold.sum(LAZY.astype(object))),
        (ValueError, "at least one element", lambda: tenfold.min(LAZY[:0])),
        (ValueError, "exact: max does not", lambda: tenfold.reduce(LAZY, "max", exact=True)),
        (ValueError, "seed: expected", lambda: tenfold.fingerprint(LAZY, seed=-1)),
    ],
)
def test_bad_calls_are_refused_at_once(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_query_planning_is_refused():
    with (
        dask.config.set({"array.query-planning": True}),
        pytest.raises(NotImplementedError, match="query-planning"),
    ):
        tenfold.sum(LAZY)


def test_bad_chunks_are_refused_when_computed():
    with pytest.raises(ValueError, match="expected no NaN"):
        tenfold.sum(LAZY * np.nan, nan_policy="raise").compute()
    # Dask takes the caller's word for the dtype and shape of a chunk.
    for x in (LAZY, LAZY.rechunk(-1)):
        with pytest.raises(TypeError, match="expected dtype float64, got float32"):
            tenfold.sum(x.map_blocks(np.float32, dtype=float)).compute()
        with pytest.raises(ValueError, match="expected a chunk of shape"):
            tenfold.sum(x.map_blocks(lambda block: block[1:], dtype=float), 1).compute()


def test_dask_is_not_imported_for_other_arrays():
    code = """
        import sys, tenfold
        tenfold.sum([1, 2]), tenfold.fingerprint(3), tenfold.Partial("sum", (), "int8")
        print("dask" in sys.modules)
    """
    assert run_python(code) == "False"


WORKER_BYTES = 384 * 2**20
SHAPE = (13_000, 16_001)
CHUNKINGS = [(500, -1), (-1, 601), (2700, 3100), (2000, 4001)]  # a worker dies in the last
CLUSTER_CALLS = [
    ("sum", None),
    ("mean", 0),
    ("minmax", 1),
    ("argmax", None),
    ("stats", None),
]


def factors():
    """Their outer product has zeros, and its extremes many times over."""
    rng = np.random.default_rng(9)
    return [np.round(rng.standard_normal(size), 2).clip(-3, 3).astype("f4") for size in SHAPE]


def make_chunk(fuse, block_info=None):
    """It needs no other task, or Dask would make chunks faster than anything reduces them."""
    chunk = block_info[None]
    if fuse is not None and chunk["chunk-location"] == (3, 2) and not fuse.exists():
        fuse.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    rows, columns = factors()
    down, across = (slice(*span) for span in chunk["array-location"])
    return np.outer(rows[down], columns[across])


@pytest.mark.large
def test_a_cluster_reduces_more_than_its_memory_and_survives_a_killed_worker(tmp_path):
    from distributed import Client, LocalCluster

    whole = np.outer(*factors())
    assert whole.nbytes > 2 * WORKER_BYTES
    fuse = tmp_path / "killed"
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=WORKER_BYTES,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    )
    runs = []
    with cluster, Client(cluster, set_as_default=False, timeout=120) as client:
        workers = client.run(os.getpid).values()
        assert len({os.getpid(), *workers}) == 3
        for chunks in CHUNKINGS:
            x = da.map_blocks(
                make_chunk,
                fuse if chunks == CHUNKINGS[-1] else None,
                chunks=da.core.normalize_chunks(chunks, SHAPE),
                meta=whole[:0, :0],
            )
            lazy = [as_list(apply(tenfold, op, x, axis)) for op, axis in CLUSTER_CALLS]
            runs.append(dask.compute(tenfold.fingerprint(x), *lazy, scheduler=client))
    assert int(fuse.read_text()) in workers
    assert {run[0] for run in runs} == {tenfold.fingerprint(whole)}
    for number, (op, axis) in enumerate(CLUSTER_CALLS, 1):
        want = one_machine(op, whole, axis)
        for chunks, run in zip(CHUNKINGS, runs, strict=True):
            assert_same_result(op, run[number], want, whole.dtype, f"{op} in chunks of {chunks}")
