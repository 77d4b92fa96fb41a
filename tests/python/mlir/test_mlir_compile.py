"""The functions that `compile` returns. test_mlir_rules.py tests their results."""

import iree.compiler
import numpy as np
import pytest
import torch

from mlir_support import DTYPES, assert_native, in_parallel
from support import assert_same_bits, call, layouts, placed, run_python
from tenfold import mlir
from tenfold.mlir._iree import Program

SHAPE = (2, 3, 4, 5)
NHWC = (0, 2, 3, 1)


def noise(shape):
    return np.random.default_rng(0).normal(size=shape).astype(DTYPES[1])


def test_edges():
    def check_edge(case):
        op, x, axis = case
        got = mlir.compile(op, x.shape, x.dtype, axis)(x)
        assert_native(got, op, x, f"{op} of {x.dtype}{x.shape}", axis=axis)

    ties = np.random.default_rng(0).integers(3, size=(4, 5, 128, 128)).astype(np.float32)
    cases = [
        ("absmax", np.int32([[5, -(2**31)], [0, 0]]), 1),
        ("absmax", np.int64([5, -(2**63), 2**63 - 1]), None),
        ("absmax", np.zeros((0, 2), np.int32), 0),
        ("absmax", np.zeros((0, 2), np.float32), 0),
        ("sum", np.ones((2500, 2), np.float16), 0),
        ("norm1", np.float32([[-1, 2], [3, -4]]), ()),
        ("argmin", np.float32(3), None),
        ("argmin", np.zeros((2, 0, 4), np.float32), 2),
        ("max_with_index", np.zeros((0, 4), np.uint8), 1),
        ("max_with_index", np.float64(-0.0), None),
        ("mean", np.zeros((0, 2), np.float16), 0),
        ("prod", np.zeros((2, 0), np.float64), 1),
        ("prod", np.zeros(0, np.uint8), 0),
        ("argmax", ties, 1),
        ("argmin", ties.reshape(64, -1), 1),
    ]
    in_parallel(check_edge, cases)


@pytest.fixture(scope="module")
def row_max():
    return mlir.compile("MAX", (None, None), "bfloat16", 1)


def test_any_layout_is_read(row_max):
    x = noise((6, 7))
    for name, view in [*layouts(x), ("aligned, so not copied", placed(x, 0))]:
        assert_same_bits(row_max(view), x.max(1), name)


def test_a_large_copy_outlives_the_call(row_max):
    row = noise(5000)
    x = np.broadcast_to(row, (4000, 5000))  # so large that malloc unmaps it when it is freed
    assert_same_bits(row_max(x), call("max", x, 1))


def test_a_tensor_gives_a_tensor(row_max):
    x = torch.tensor([[1, -2], [3, 4]], dtype=torch.bfloat16)
    torch.testing.assert_close(row_max(x.T), x.amax(0), rtol=0, atol=0)
    with pytest.raises(RuntimeError, match="recording a gradient"):
        row_max(x.requires_grad_())


def test_nothing_has_no_maximum(row_max):
    assert row_max(np.ones((0, 2), DTYPES[1])).shape == (0,)
    with pytest.raises(ValueError, match="max has no result"):
        row_max(np.ones((2, 0), DTYPES[1]))


@pytest.mark.parametrize(
    ("op", "dtype"),
    [("mean", "int64"), ("norm2", "float64"), ("prod", "float32"), ("absmax", "f2")],
)
def test_a_dynamic_size_of_zero(op, dtype):
    function = mlir.compile(op, (None, None), dtype, 1)
    for x in (np.zeros((2, 0), dtype), np.zeros((0, 2), dtype)):
        assert_same_bits(function(x), call(op, x, 1))


def test_the_module_itself_refuses_what_the_native_call_does():
    options = {"op": "argmax", "shape": [None], "dtype": "int16", "result_dtype": "int8"}
    x, program = np.arange(129, dtype=np.int16), Program(mlir.emit(**options), "cpu")
    assert mlir.compile(**options)(x[:128]) == 127
    with pytest.raises(TypeError, match="int8 cannot hold every index"):
        mlir.compile(**options)(x)
    for length, message in [(0, "argmax has no result"), (129, "cannot hold every index")]:
        with pytest.raises(RuntimeError, match=message):
            program(x[:length], "int16")


@pytest.mark.parametrize("size", [2, None])
def test_a_module_that_is_compiled_without_float64_gives_no_result(size):
    text = mlir.emit("sum", [size, 2], "float32", 1).replace("-to-f32=false", "-to-f32=true")
    with pytest.raises(RuntimeError, match="cannot compile" if size else "flags in its first line"):
        Program(text, "cpu")(np.ones((2, 2), np.uint32), "float32")


def test_threads_share_a_function(row_max):
    inputs = [np.full((50, 50), i, DTYPES[1]) for i in range(100)]
    assert [int(result[0]) for result in in_parallel(row_max, inputs)] == list(range(100))


def test_the_argument_is_checked():
    function = mlir.compile("sum", SHAPE, "float64", (2, 3), permutation=NHWC)
    with pytest.raises(TypeError, match="x: expected dtype float64, got int64"):
        function(np.ones((2, 4, 5, 3), np.int64))
    for shape in (SHAPE, (2, 4, 5), ()):
        with pytest.raises(ValueError, match=r"x: expected shape \(2, 4, 5, 3\), got"):
            function(np.ones(shape))


def test_a_module_is_compiled_once(row_max, monkeypatch):
    monkeypatch.delattr(iree.compiler, "compile_str")
    again = mlir.compile("max", [None, None], torch.bfloat16, -1)
    assert again(np.ones((1, 2), DTYPES[1])).tolist() == [1]


def test_an_unknown_target():
    with pytest.raises(ValueError, match=r"target: expected one of cpu, .* got 'abacus'"):
        mlir.compile("sum", (2,), "float32", target="abacus")


def test_a_forked_child_can_call():
    printed = run_python("""
        import os, signal, tenfold
        total = tenfold.mlir.compile("sum", (None,), "float64")
        total([1.0])
        if os.fork() == 0:
            signal.alarm(20)
            print(total([1.0, 2.0]), flush=True)
            os._exit(0)
        os.wait()
    """)
    assert printed == "3.0"
