"""Modules that IREE compiles and runs. Each takes a second to compile, so the cases are few."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import iree.compiler
import numpy as np
import pytest
import torch

from support import (
    CUDNN_MODES,
    PRODUCTS,
    assert_same_bits,
    call,
    dtypes,
    finfo,
    layouts,
    placed,
    run_python,
)
from tenfold import mlir

OPS = [*CUDNN_MODES.values(), "argmin", "argmax"]
DTYPES = dtypes("float16", "bfloat16", "float32", "float64", "int32", "int64")
SHAPE = (2, 3, 4, 5)
NHWC = (0, 2, 3, 1)
# As many as there are dtypes. They rotate, so that each operation meets all of both.
DESCRIPTIONS = [
    (SHAPE, {"axis": 1}, None),
    (SHAPE, {"axis": (0, -1), "keepdims": True}, None),
    ((None, 3, None, 5), {"axis": (0, 2)}, None),
    (SHAPE, {"axis": (2, 3)}, NHWC),
    ((None,) * 4, {"axis": (1, 2), "keepdims": True}, NHWC),
    ((None,), {}, None),
]
REFERENCES = {
    "absmax": lambda x, **options: np.max(abs(x), **options),
    "norm1": lambda x, **options: np.sum(abs(x), **options),
    "norm2": np.linalg.vector_norm,
    "prod_nonzero": lambda x, **options: np.prod(x, where=x != 0, **options),
}


def telling_values(op, dtype, shape, seed):
    """Both signs, and zeros. Products of them stay in range, and sums need all of the type."""
    rng = np.random.default_rng(seed)
    if op in PRODUCTS:
        sizes = rng.choice([1, 1, 2, 3], shape) if dtype.kind == "i" else rng.uniform(0.6, 2, shape)
    elif dtype.kind == "i":
        sizes = rng.integers(1, 2 ** min(8 * dtype.itemsize - 1, 44), shape)
    else:
        sizes = rng.uniform(1, 400, shape)  # float16 does not hold their squares
    x = (sizes * rng.choice([-1, 1], shape)).astype(dtype)
    if op != "prod" or x.ndim > 1:
        x.flat[rng.integers(x.size, size=2)] = 0
    return x


def assert_close(got, want, case):
    exact = got.dtype.kind in "iu"
    tolerance = 0 if exact else float(finfo(got.dtype).eps) * (1 if got.itemsize == 2 else 16)
    got, want = np.asarray(got, np.float64), np.asarray(want, np.float64)
    np.testing.assert_allclose(got, want, tolerance, tolerance * abs(want).max(), err_msg=case)


def check(op, number):
    dtype = DTYPES[number]
    shape, options, order = DESCRIPTIONS[(number + OPS.index(op)) % len(DESCRIPTIONS)]
    case = f"{op} of {dtype}{shape}, {options}, stored as {order}"
    function = mlir.compile(op, shape, dtype, permutation=order, **options)
    for dynamic_size in (3, 4) if len(shape) > 1 else (1, 19):
        x = telling_values(op, dtype, [size or dynamic_size for size in shape], dynamic_size)
        got, native = function(x.transpose(order) if order else x), call(op, x, **options)
        assert (type(got), got.dtype, got.shape) == (type(native), native.dtype, native.shape), case
        assert_close(got, native, case)
        if not op.startswith("arg"):  # NumPy searches only one axis
            reference = REFERENCES.get(op) or getattr(np, op)
            assert_close(got, reference(x.astype(np.float64), **options), case)


def in_parallel(function, cases):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, cases))


@pytest.mark.parametrize("op", OPS)
def test_every_dtype_agrees_with_the_native_kernels(op):
    in_parallel(partial(check, op), range(len(DTYPES)))


def test_edges():
    def check_edge(case):
        op, x, axis = case
        got = mlir.compile(op, x.shape, x.dtype, axis)(x)
        assert_same_bits(got, call(op, x, axis), f"{op} of {x.dtype}{x.shape}")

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
        ("argmax", ties, 1),
        ("argmin", ties.reshape(64, -1), 1),
    ]
    in_parallel(check_edge, cases)


@pytest.fixture(scope="module")
def row_max():
    return mlir.compile("MAX", (None, None), "bfloat16", 1)


def test_any_layout_is_read(row_max):
    x = telling_values("max", DTYPES[1], (6, 7), 0)
    for name, view in [*layouts(x), ("aligned, so not copied", placed(x, 0))]:
        assert_same_bits(row_max(view), x.max(1), name)


def test_a_large_copy_outlives_the_call(row_max):
    row = telling_values("max", DTYPES[1], 5000, 0)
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
