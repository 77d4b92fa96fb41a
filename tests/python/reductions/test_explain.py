"""explain() describes the call that it is given, and refuses what that call refuses."""

import re

import dask.array
import numpy as np
import pytest
import torch

import tenfold
from support import threads
from tenfold import explain
from tenfold._table import OPERATIONS

X = np.ones((2000, 3000), np.float32)
NAMES = [name for name in OPERATIONS if not name.startswith("hash_")]


@pytest.mark.parametrize("name", [*NAMES, "hash_tensor"])
def test_one_line_names_the_route_kernel_loader_and_threads(name):
    for x, axis in [(X, None), (X, 0), ([[1, 2]], 1), (torch.from_numpy(X), 1)]:
        line = explain(name, x, axis)
        assert all(word in line for word in ("route", "kernel", "loader", "threads")), line
        assert "\n" not in line
        assert explain(getattr(tenfold, name), x, axis) == line


def test_a_mode_chooses_the_operation():
    assert explain(tenfold.reduce, X, mode="max", out_shape=(1, 3000)) == explain("max", X, 0)
    assert explain("reduce", X, 1, mode=0) == explain("sum", X, 1)
    assert explain("hash_tensor", X, 1, mode=0) == explain("hash_tensor", X, 1)


def test_it_depends_on_the_layout_and_the_threads():
    assert explain("sum", X, 1) != explain("sum", np.asfortranarray(X), 1)
    assert explain("sum", X, 1) != explain("sum", X, 1, where=X > 0)
    with threads(1):
        alone = explain("sum", X, 1)
    with threads(2):
        assert explain("sum", X, 1) != alone


def test_a_tensor_has_torchs_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threads(1):
            alone = explain("sum", X, 1)
        with threads(2):
            assert explain("sum", torch.from_numpy(X), 1) == alone != explain("sum", X, 1)
    finally:
        torch.set_num_threads(before)


def test_it_computes_nothing():
    out = np.full(2, 7.0)
    explain("sum", np.full((2, 2), np.nan), 0, nan_policy="raise", out=out)
    assert out.tolist() == [7, 7]


@pytest.mark.parametrize(
    ("name", "x", "options"),
    [
        ("sum", X, {"axis": 2}),
        ("sum", X, {"axis": (0, 0)}),
        ("sum", X, {"correction": 1}),
        ("sum", X, {"dtype": "int32"}),
        ("sum", X, {"where": X}),
        ("sum", X, {"where": [True, False]}),
        ("sum", X, {"nan_policy": "ignore"}),
        ("sum", X, {"out": 3}),
        ("sum", X, {"out": np.empty((), np.float64)}),
        ("sum", X, {"out": np.empty(2, np.float32)}),
        ("sum", X, {"out": np.broadcast_to(np.float32(0), ())}),
        ("sum", np.array(["a"]), {}),
        ("sum", torch.ones(2, requires_grad=True), {}),
        ("minmax", X, {"out": np.empty((), np.float32)}),
        ("min", X[:0], {}),
        ("logsumexp", [1j], {}),
        ("stats", X, {"dtype": "float64"}),
        ("hash_tensor", X, {"mode": "sorted"}),
        ("reduce", X, {}),
        ("reduce", X, {"mode": "median"}),
        ("reduce", X, {"mode": "max", "exact": True}),
    ],
)
def test_it_refuses_what_the_call_refuses(name, x, options):
    with pytest.raises((TypeError, ValueError, RuntimeError)) as real:
        getattr(tenfold, name)(x, **options)
    with pytest.raises(real.type, match=f"^{re.escape(str(real.value).split()[0])}"):
        explain(name, x, **options)


def test_it_refuses_other_functions_and_lazy_arrays():
    for op in ("median", "unique", tenfold.unique, np.sum, sum):
        with pytest.raises(ValueError, match="op: expected"):
            explain(op, X)
    with pytest.raises(TypeError, match="op: expected"):
        explain(X, "sum")
    with pytest.raises(TypeError, match=r"x: .* got a Dask array"):
        explain("sum", dask.array.ones(3))
