"""`each`, the totals of a collection, and the fingerprint of a mapping."""

import math
from collections import OrderedDict
from types import MappingProxyType

import dask.array
import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch

import tenfold
from cli_support import json_of
from exact_reference import expected
from support import (
    BFLOAT16,
    COUNTING,
    DTYPES,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    SUMS,
    THREAD_COUNTS,
    assert_same_bits,
    call,
    sample,
    threads,
    to_torch,
)
from workload import DENSE, digest

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TOTALS = [*SUMS, "min", "max", "absmax", *COUNTING, "count"]


def joined(tensors, dtype):
    return np.concatenate([x.astype(dtype).ravel() for x in tensors])


@pytest.mark.parametrize("op", [*DENSE, "count", "fingerprint"])
def test_each_has_the_bits_of_the_single_call(op):
    shapes = [(), (1,), (7, 9), (300_000,), (40, 3, 50)]
    real = DTYPES[:-2] if op == "logsumexp" else DTYPES
    tensors = [sample(op, dtype, shapes[i % 5], i).T for i, dtype in enumerate(real * 2)]
    tensors[2] = to_torch(tensors[2])
    function = getattr(tenfold, op)
    want = [function(x) for x in tensors]
    for count in THREAD_COUNTS:
        with threads(count):
            got = tenfold.each(function, tensors)
        assert list(map(type, got)) == list(map(type, want))
        assert list(map(digest, got)) == list(map(digest, want))


def test_each_takes_mappings_options_and_any_array():
    x = np.float32([[1, np.nan], [2, 4]])
    named = {
        "plain": x,
        2: np.ma.masked_less(x, 2),
        "lazy": dask.array.from_array(x),
        "one": x[0, 0],
    }
    got = tenfold.each("mean", MappingProxyType(named), nan_policy="omit", dtype="float64")
    assert {key: float(value) for key, value in got.items()} == {
        "plain": 7 / 3,
        2: 3,
        "lazy": 7 / 3,
        "one": 1,
    }
    assert tenfold.each("reduce", (x[1],), mode="AMAX") == [4]
    assert tenfold.each("var", [x[1]], correction=1) == [2]
    assert [each.shape for each in tenfold.each("sum", [x, x[0]], keepdims=True)] == [(1, 1), (1,)]
    assert tenfold.each("fingerprint", [x], seed=4) == [tenfold.fingerprint(x, seed=4)]
    assert (tenfold.each("max", []), tenfold.each("max", {})) == ([], {})


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("op", SUMS)
def test_totals_are_exact_however_they_are_cut_and_shuffled(op, dtype):
    rng = np.random.default_rng(0)
    x = sample(op, dtype, 40_000)
    x[:2] = ml_dtypes.finfo(dtype).max * np.array([0.25, -0.25]) if op == "sum" else 0
    want = expected(op, x, dtype=FLOAT64 if dtype == FLOAT64 else FLOAT32)
    for count, pieces in zip(THREAD_COUNTS, (1, 7, 900), strict=True):
        tensors = np.split(rng.permutation(x), np.sort(rng.integers(x.size, size=pieces)))
        with threads(count):
            assert_same_bits(call(op, tensors), want)
    assert_same_bits(
        call(op, {"a": x.reshape(200, 200).T}, dtype=FLOAT16), expected(op, x, dtype=FLOAT16)
    )


@pytest.mark.parametrize("op", TOTALS)
@pytest.mark.parametrize(
    ("names", "common"),
    [
        ((BFLOAT16, FLOAT16, "float8_e5m2"), FLOAT32),
        ((BFLOAT16, "int8"), FLOAT64),
        ((FLOAT32, FLOAT64, "bool"), FLOAT64),
        (("int8", "uint32", "bool"), "int64"),
        (("uint8", "uint64", "bool"), "uint64"),
        (("int16", "int8"), "int16"),
        (("bool", "bool"), "bool"),
    ],
    ids=str,
)
def test_mixed_dtypes_act_as_one_array(op, names, common):
    tensors = [sample(op, np.dtype(name), (5, 6), i) for i, name in enumerate(names)]
    tensors.insert(1, tensors[0][:0])
    want = call(op, joined(tensors, common), **({"exact": True} if op in SUMS else {}))
    if op == "absmax" and common == "int64":
        want = want.astype(np.uint32)
    assert_same_bits(call(op, tensors), want)


def test_complex_members():
    tensors = [np.complex64([1 + 2j, 3]), np.float16([4])]
    assert_same_bits(tenfold.sum(tensors), np.complex64(8 + 2j))
    assert_same_bits(tenfold.mean([*tensors, np.int8([0])]), np.complex128(2 + 0.5j))
    assert_same_bits(tenfold.absmax(tensors), np.float32(4))
    with pytest.raises(TypeError, match=r"x\[0\]: expected a real dtype"):
        tenfold.norm2(tensors)


def test_signed_beside_uint64():
    tensors = {"a": np.int8([-3]), "b": np.uint64([2**64 - 1])}
    for op in ("sum", "min", "max", "norm1"):
        with pytest.raises(TypeError, match=r"x\['b'\]: expected no uint64 beside signed"):
            call(op, tensors)
    assert tenfold.min(tensors, dtype="float64") == -3
    assert (tenfold.mean(tensors), tenfold.count(tensors)) == (2.0**63, 2)
    assert_same_bits(tenfold.absmax(tensors), np.uint64(2**64 - 1))


def test_nans_infinities_and_the_ends_of_the_range():
    nan, inf, one = (np.float32([value]) for value in (np.nan, np.inf, 1))
    for op in (*SUMS, "min", "max", "absmax"):
        assert_same_bits(call(op, [inf, -nan, one]), nan[0])
        assert call(op, [nan, one, nan], nan_policy="omit") == 1
        with pytest.raises(ValueError, match=r"x\[1\]: expected no NaN"):
            call(op, [one, nan, nan], nan_policy="raise")
    assert tenfold.count([nan, one], nan_policy="omit") == 1
    assert math.isnan(tenfold.sum([inf, -inf]))
    assert tenfold.norm2([one, -inf]) == math.inf
    assert tenfold.mean([one * 3e38] * 5) == one * 3e38
    for scale in (2.0**-1070, 2.0**1020):
        assert tenfold.norm2([np.array([3 * scale]), np.array([4 * scale])]) == 5 * scale


def test_of_nothing():
    for empty in ([], {}, [np.empty((0, 3))]):
        assert tenfold.sum(empty) == tenfold.norm2(empty) == tenfold.count(empty) == 0
        assert math.isnan(tenfold.mean(empty))
        assert (tenfold.any(empty), tenfold.all(empty), tenfold.absmax(empty)) == (False, True, 0)
        with pytest.raises(ValueError, match="at least one element"):
            tenfold.max(empty)


def test_torch_tensors():
    model = torch.nn.Linear(3, 2)
    assert torch.equal(tenfold.count(list(model.parameters())), torch.tensor(8))
    want = tenfold.norm2(torch.cat([model.bias, model.weight.flatten()]).detach(), exact=True)
    assert torch.equal(tenfold.norm2(model.state_dict()), want)
    with pytest.raises(RuntimeError, match=r"x\['weight'\]: this tensor is recording"):
        tenfold.norm2(dict(model.named_parameters()))


@pytest.mark.parametrize(
    "function", [tenfold.sum, tenfold.max, tenfold.fingerprint, lambda x: tenfold.each("sum", x)]
)
def test_a_bad_member_is_named(function):
    good = np.ones(3)
    for bad in (
        None,
        "text",
        1.0,
        [good],
        {"a": good},
        good.astype(object),
        torch.eye(2).to_sparse(),
    ):
        with pytest.raises(TypeError, match=r"^(x|tensors)\['bad'\]: expected"):
            function({"good": good, "bad": bad})
    with pytest.raises(ValueError, match=r"\['far'\]: expected a tensor on the CPU"):
        function({"good": good, "far": torch.empty(2, device="meta")})


def test_other_refusals():
    tensors = [np.ones(3), np.ones(0)]
    for option in ({"axis": 0}, {"where": True}, {"by": [0]}, {"weights": 2}, {"out": np.ones(())}):
        for function in (tenfold.sum, lambda x, **given: tenfold.each("sum", x, **given)):
            with pytest.raises(TypeError, match=f"{next(iter(option))}: expected"):
                function(tensors, **option)
    for error, message, attempt in [
        (TypeError, "has no var", lambda: tenfold.var(tensors)),
        (TypeError, "one array to explain", lambda: tenfold.explain("sum", tensors)),
        (TypeError, "can hold 300", lambda: tenfold.count([np.ones(100)] * 3, dtype="int8")),
        (TypeError, r"x\[0\]: .* mask", lambda: tenfold.sum([np.ma.masked_all(2)])),
        (TypeError, "tensors: expected a list", lambda: tenfold.each("sum", tensors[0])),
        (TypeError, "names that are strings", lambda: tenfold.fingerprint({1: tensors[0]})),
        (ValueError, r"tensors\[1\]: max needs", lambda: tenfold.each("max", tensors)),
        (ValueError, "op: expected", lambda: tenfold.each(np.sum, tensors)),
    ]:
        with pytest.raises(error, match=message):
            attempt()


def test_a_mappings_fingerprint_is_its_files(tmp_path):
    tensors = OrderedDict(z=torch.randn(3, 4).bfloat16(), é=torch.arange(5), empty=torch.empty(0))
    tensors["odd"] = torch.ones(2).to(torch.float8_e4m3fnuz)
    safetensors.torch.save_file(tensors, tmp_path / "a.safetensors")
    want = json_of("hash", tmp_path / "a.safetensors")["fingerprint"]
    assert tenfold.fingerprint(tensors) == want
    assert tenfold.fingerprint(tensors | {"é": dask.array.arange(5)}) == want
    assert tenfold.fingerprint(tensors, seed=1) != want
