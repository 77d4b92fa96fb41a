"""What `emit` and its command accept and refuse. tests/mlir checks the text."""

import numpy as np
import pytest
import torch

from cli_support import error_of, text_of
from support import CUDNN_MODES, run_python
from tenfold.mlir import emit


def test_a_mode_has_four_names():
    modules = set()
    for number, (mode, function) in enumerate(CUDNN_MODES.items()):
        [module] = {emit(op, (2, 3), "float32") for op in (mode, mode.lower(), function, number)}
        modules.add(module)
    assert len(modules) == len(CUDNN_MODES)


def test_a_dtype_is_named_in_any_way():
    assert len({emit("sum", [2], dtype) for dtype in ("float16", np.float16, torch.float16)}) == 1


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"op": "MEDIAN"}, ValueError, r"op: expected one of sum \(ADD\), .*_index, got 'MEDIAN'"),
        ({"op": "var"}, ValueError, "op: expected .* got 'var'"),
        ({"op": 9}, ValueError, "mode: expected .* got 9"),
        ({"op": None}, TypeError, "op: expected a name"),
        ({"dtype": "bool"}, TypeError, "dtype: expected one of int8, .* float64, got bool"),
        ({"dtype": "uint32"}, TypeError, "dtype: .* got uint32"),
        ({"dtype": "real"}, TypeError, "dtype: .* got 'real'"),
        ({"result_dtype": "int32"}, TypeError, "dtype"),
        ({"result_dtype": "complex64"}, TypeError, "result_dtype: .* got complex64"),
        (
            {"op": "max", "dtype": "int32", "result_dtype": "f4"},
            TypeError,
            "cannot hold every int32",
        ),
        ({"op": "min", "dtype": "int8", "result_dtype": "u8"}, TypeError, "cannot hold every int8"),
        ({"op": "argmax", "shape": [129], "result_dtype": "i1"}, TypeError, "hold every index"),
        ({"op": "argmin", "result_dtype": "u4", "nan_policy": "omit"}, TypeError, "the index -1"),
        ({"nan_policy": "raise"}, ValueError, "nan_policy: a module takes"),
        (
            {"target": "abacus"},
            ValueError,
            "target: expected one of cpu, cuda, vulkan, got 'abacus'",
        ),
        ({"dtype": None}, TypeError, "dtype: .* got None"),
        ({"shape": (2, -1)}, ValueError, "shape: expected no negative size"),
        ({"shape": (2, 1.5)}, TypeError, "shape: expected an int or None"),
        ({"shape": (2, 2**63)}, ValueError, r"shape\[1\]: expected an int from"),
        ({"shape": 5}, TypeError, "shape: expected a tuple"),
        ({"shape": (2**40, None, 2**40)}, ValueError, "shape: expected at most"),
        ({"op": "max", "shape": (0, 3)}, ValueError, "shape: max has no result"),
        ({"axis": 3}, np.exceptions.AxisError, "axis 3 is out of bounds"),
        ({"axis": (0, -3)}, ValueError, "axis: expected each axis once"),
        ({"permutation": (0, 1)}, ValueError, r"permutation: expected the axes \(0, 1, 2\)"),
        ({"permutation": (0, 1, 1)}, ValueError, "permutation: expected"),
        ({"permutation": (1, 2, 3)}, ValueError, "permutation: expected"),
        ({"permutation": ()}, ValueError, "permutation: expected"),
        ({"out_shape": (2, 1)}, ValueError, "out_shape: expected the rank"),
        ({"out_shape": (2, 3, 4)}, ValueError, "out_shape: expected the rank"),
        ({"out_shape": (None, 1, 1)}, ValueError, "out_shape: expected the rank"),
        ({"out_shape": (2, 1, 1), "axis": 0}, ValueError, "out_shape: .* got both"),
    ],
)
def test_refusals(change, error, message):
    with pytest.raises(error, match=message):
        emit(**{"op": "sum", "shape": (2, None, 4), "dtype": "float32"} | change)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("NORM2 --shape 2,?,4", {}),
        ("7 --shape [2,None,4] --axis=-1,0 --keepdims", {"axis": (0, 2), "keepdims": True}),
        ("norm2 --shape 2,?,4 --axis=", {"axis": ()}),
        ("norm2 --shape 2,?,4 --out-shape 1,?,4", {"axis": 0, "keepdims": True}),
        ("norm2 --shape 2,?,4 --permutation 2,0,1", {"permutation": (2, 0, 1)}),
        ("norm2 --shape 2,?,4 --result-dtype float32", {"result_dtype": "float32"}),
        ("norm2 --shape 2,?,4 --nan-policy omit", {"nan_policy": "omit"}),
        ("norm2 --shape 2,?,4 --target vulkan", {"target": "vulkan"}),
    ],
)
def test_the_command_prints_the_module(line, options):
    expected = emit("norm2", (2, None, 4), "float16", **options)
    assert text_of("emit", *line.split(), "--dtype", "float16") == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("MEDIAN --shape 2", "op: expected"),
        ("ADD", "--shape"),
        ("ADD --shape 2,,3", "--shape: expected integers"),
        ("ADD --shape 2 --dtype bool", "dtype: expected"),
        ("ADD --shape 2 --axis 1", "out of bounds"),
        ("ADD --shape 2,3 --permutation 0,0", "permutation: expected"),
        ("ADD --shape 2,3 --out-shape 2,2", "out_shape: expected"),
    ],
)
def test_the_command_refuses_in_one_line(line, message):
    assert message in error_of("emit", *line.split())


def test_without_iree():
    printed = run_python("""
        import sys
        sys.modules["iree"] = None
        import tenfold
        print(tenfold.mlir.emit("ADD", (2,), "float32"))
        try:
            tenfold.mlir.compile("ADD", (2,), "float32")
        except ImportError as error:
            print(error)
    """)
    assert "torch.aten.sum.dim_IntList" in printed
    assert printed.endswith("pip install 'tenfold[iree]'")
