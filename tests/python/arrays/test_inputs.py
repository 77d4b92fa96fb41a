"""What is accepted as an input or an axis, and what is refused."""

import array
import ctypes
import sys
import types

import numpy as np
import pytest

import tenfold
from support import DTYPES, FLOAT32, OPS, assert_same_bits, call, sample

every_op = pytest.mark.parametrize("op", OPS)
NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype.type.__module__ == "numpy"]


class Exporter:
    """An array that offers nothing but DLPack."""

    def __init__(self, values):
        self._values = values

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._values.__dlpack_device__()


class OldExporter(Exporter):
    """One from before DLPack had versions."""

    def __dlpack__(self, stream=None):
        return self._values.__dlpack__(stream=stream)


class LibraryArray(Exporter):
    def __array_namespace__(self, api_version=None):
        return types.SimpleNamespace(from_dlpack=lambda x, **_: LibraryArray(np.from_dlpack(x)))


@every_op
def test_scalars_and_nested_lists(op):
    for value in [True, -3, 2.5, 1 - 2j, np.float16(-2), np.uint8(9), [1, -2], [1, 2.5], [True]]:
        assert_same_bits(call(op, value), call(op, np.asarray(value)), value)
    for value in ([[1, 2, 3], [4, 0, -6]], ((1.5, 2), (3, 4)), [[np.float32(1), np.float32(2)]]):
        assert_same_bits(call(op, value, 1), call(op, np.asarray(value), 1), value)


def test_an_empty_list_is_float64():
    assert_same_bits(tenfold.sum([]), np.float64(0))


def test_the_buffer_protocol():
    assert_same_bits(tenfold.sum(array.array("f", [1, 2, 3.5])), np.float32(6.5))
    assert_same_bits(tenfold.min(array.array("h", [1, -2])), np.int16(-2))
    assert_same_bits(tenfold.max(bytearray([1, 200])), np.uint8(200))
    assert_same_bits(tenfold.sum(memoryview(b"\x01\x02\x04")[::-2]), np.uint64(5))
    assert_same_bits(tenfold.sum((ctypes.c_double * 2)(1, 2)), np.float64(3))
    for dtype in NUMPY_DTYPES:
        x = sample("sum", dtype, (6, 8))[::2, ::-1]
        assert_same_bits(tenfold.sum(memoryview(x), 1), tenfold.sum(x, 1), dtype)


@pytest.mark.parametrize("wrap", [Exporter, OldExporter])
def test_a_dlpack_object_gets_a_numpy_result(wrap):
    for dtype in NUMPY_DTYPES:
        x = sample("sum", dtype, (6, 8))
        for view in (x, x.T, x[1::2, 3:]):
            got = tenfold.sum(wrap(view), 1)
            assert type(got) is np.ndarray
            assert_same_bits(got, tenfold.sum(view, 1), f"{dtype} {view.strides}")


def test_a_read_only_dlpack_object():
    assert tenfold.sum(Exporter(np.broadcast_to(2.0, (3, 4)))) == 24


@every_op
def test_a_dlpack_object_with_a_namespace_gets_its_own_kind(op):
    x = sample(op, FLOAT32, (6, 8))
    for axis in (None, 0):
        got = call(op, LibraryArray(x), axis)
        assert type(got) is LibraryArray
        assert_same_bits(np.from_dlpack(got), call(op, x, axis), axis)


def test_no_reference_to_an_argument_is_kept():
    x, out = np.ones((3, 4)), np.zeros(3)
    before = sys.getrefcount(x), sys.getrefcount(out)
    for wrap in (np.asarray, Exporter, OldExporter, memoryview):
        tenfold.sum(wrap(x), 1)
        with pytest.raises(np.exceptions.AxisError):
            tenfold.sum(wrap(x), 5)
    tenfold.sum(x, 1, out=out)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before


@every_op
def test_the_input_is_not_changed(op):
    for dtype in DTYPES:
        x = sample(op, dtype, (9, 70))
        for axis in (None, 0, 1, ()):
            call(op, x, axis)
        assert_same_bits(x, sample(op, dtype, (9, 70)), dtype)


REFUSED = {
    "object": np.array([1, 2], object),
    "unicode": np.array(["1", "2"]),
    "byte strings": np.array([b"1", b"2"]),
    "datetime": np.zeros(2, "datetime64[s]"),
    "record": np.zeros(2, "f4,f4"),
    "void": np.zeros(2, "V2"),
    "nested list of arrays": [[np.ones(2)], [np.ones(2)]],
    "list of strings": ["1"],
    "str": "12",
    "None": None,
    "dict": {1: 2},
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_refused_input(kind):
    for op in OPS:
        with pytest.raises(TypeError, match=r"\bx\b"):
            call(op, REFUSED[kind])


def test_a_ragged_list_is_refused():
    with pytest.raises(ValueError):
        tenfold.sum([[1, 2], [3]])


@every_op
def test_a_bad_axis_is_refused(op):
    x = np.ones((2, 3))
    for error, axes in [
        (np.exceptions.AxisError, [2, -3, (0, 2), 64, 2**32, -(2**40)]),
        (ValueError, [(0, 0), (1, -1), (0, 1, 0), (0,) * 70]),
        (TypeError, [1.0, "0", True, np.True_, (0, 1.0), (False,), (None,), ((0,),)]),
    ]:
        for axis in axes:
            with pytest.raises(error, match="axis"):
                call(op, x, axis)
    with pytest.raises(np.exceptions.AxisError):
        call(op, np.array(1.0), 1)


@pytest.mark.parametrize("dtype", [object, "U3", "datetime64[s]", "no such type", 3], ids=str)
def test_an_unsupported_dtype_is_refused(dtype):
    with pytest.raises(TypeError):
        tenfold.sum(np.ones(3), dtype=dtype)


@every_op
def test_options_after_axis_are_keyword_only(op):
    x = np.ones((2, 3))
    assert call(op, x=x, axis=0).shape == (3,)
    with pytest.raises(TypeError):
        call(op, x, 0, True)
    with pytest.raises(TypeError):
        call(op, x, dim=0)
