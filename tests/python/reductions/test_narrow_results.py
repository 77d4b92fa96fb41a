"""A `dtype` that cannot hold an index, a count or an integer extreme is refused."""

import dask.array
import numpy as np
import pytest

import tenfold
from support import BFLOAT16, BOOL, FLOAT8, FLOAT16, FLOAT32, INTEGERS, call


def in_two_blocks(op, x, axis=None, *, dtype, where=True, **options):
    x = np.asarray(x)
    partial = tenfold.Partial(op, x.shape, x.dtype, axis, result_dtype=dtype, **options)
    where = np.broadcast_to(where, x.shape)
    for part in (slice(0, 1), slice(1, None)):
        partial.update(x[..., part], (0,) * (x.ndim - 1) + (part.start,), where=where[..., part])
    return tenfold.Partial.load(partial.save()).finish()


both_ways = pytest.mark.parametrize("run", [call, in_two_blocks])


def assert_refused(run, *arguments, **options):
    with pytest.raises(TypeError, match="dtype: expected a type that can hold"):
        run(*arguments, **options)


@both_ways
@pytest.mark.parametrize("source", INTEGERS, ids=str)
def test_extremes_at_the_ends_of_every_type(run, source):
    own = np.iinfo(source)
    for dtype in [BOOL, *INTEGERS]:
        least, greatest = (0, 1) if dtype == BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        for number in {least - 1, least, greatest, greatest + 1, own.min, own.max}:
            if not own.min <= number <= own.max:
                continue
            x = np.full(2, number, source)
            for op in ("min", "max", "minmax", "max_with_index", "absmax"):
                want = abs(number) if op == "absmax" else number
                if not least <= want <= greatest:
                    assert_refused(run, op, x, dtype=dtype)
                    continue
                got = run(op, x, dtype=dtype)
                got = got[0] if isinstance(got, tuple) else got
                assert (int(got), got.dtype) == (want, dtype)


@both_ways
def test_only_what_was_found_must_fit(run):
    x = np.arange(300)
    assert run("argmin", x, dtype=np.int8) == run("min", x, dtype=np.int8) == 0
    assert run("count_nonzero", x < 100, dtype=np.int8) == 100
    assert run("argmax", x[:256], dtype=np.uint8) == 255
    for op in ("argmax", "max", "minmax", "count", "count_nonzero"):
        assert_refused(run, op, x, dtype=np.int8)
    assert_refused(run, "argmax", x, dtype=BOOL)
    assert run("sum", x, dtype=np.int8) == x.sum().astype(np.int8)  # sums wrap


@both_ways
def test_the_index_of_nothing_needs_a_sign(run):
    assert run("argmax", [1, 2], where=False, dtype=np.int8) == -1
    assert_refused(run, "argmax", [1, 2], where=False, dtype=np.uint64)
    assert_refused(run, "argmin", [np.nan, np.nan], nan_policy="omit", dtype=np.uint8)


@both_ways
def test_an_empty_slice_gives_the_far_end_of_the_narrower_type(run):
    x, where = np.array([[5, 6], [1, 2]]), [[False], [True]]
    least, greatest = run("minmax", x, 1, where=where, dtype=np.int8)
    assert (least.tolist(), greatest.tolist()) == ([127, 1], [-128, 2])
    assert run("max", x, 1, where=where, dtype=np.uint8).tolist() == [0, 2]
    assert run("max", x, 1, where=where, dtype=FLOAT16).tolist() == [-np.inf, 2]
    assert run("max", x.astype(np.int8), 1, where=where, dtype=np.int64).tolist() == [-128, 2]
    assert_refused(run, "min", np.uint8([255, 1]), where=[True, False], dtype=np.int8)


@both_ways
def test_a_float_type_rounds_only_extremes(run):
    assert run("argmax", np.arange(2051), dtype=FLOAT16) == 2050
    assert_refused(run, "argmax", np.arange(2050), dtype=FLOAT16)
    assert_refused(run, "count", np.zeros(257), dtype=BFLOAT16)
    assert_refused(run, "count", np.broadcast_to(0, 2**24 + 1), dtype=np.complex64)
    assert run("max", [2**24 + 1, 0], dtype=FLOAT32) == 2**24
    for dtype in (FLOAT16, *FLOAT8):
        assert_refused(run, "max", [70000, 0], dtype=dtype)


def test_a_refused_call_writes_nothing():
    out = np.int8([7, 7]), np.int8([7, 7])
    assert_refused(tenfold.minmax, [[1, 2], [3, 300]], 1, dtype=np.int8, out=out)
    assert [each.tolist() for each in out] == [[7, 7], [7, 7]]
    strided = np.full(4, 7, np.int8)
    tenfold.min([[1, 2], [3, 300]], 1, dtype=np.int8, out=strided[::-2])
    assert strided.tolist() == [7, 3, 7, 1]


def test_dask():
    for chunks in (100, 300):
        lazy = tenfold.argmax(dask.array.arange(300, chunks=chunks), dtype=np.int8)
        assert_refused(lazy.compute)
