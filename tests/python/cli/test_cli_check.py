"""`tenfold check`."""

import ml_dtypes
import numpy as np
import pytest

from checkpoint_support import PIECE, save_as
from cli_support import json_of, rows_of, text_of
from support import run_python


def test_a_healthy_checkpoint(tmp_path):
    path = save_as("npz", {"w": np.float32([1e38]), "empty": np.zeros(0)}, tmp_path)
    assert text_of("check", path) == "ok: no NaN or Inf in 2 tensors\n"
    assert json_of("check", path) == {"tensors": []}


@pytest.mark.parametrize("form", ["safetensors", "fortran.npz", "awkward.npz"])
def test_says_how_many_and_where(tmp_path, form):
    x = np.zeros((3, PIECE // 2 + 1), np.float32)
    x[2, 3], x[2, 9], x[2, 20], x[2, 5], x[2, 6] = -np.inf, np.nan, np.nan, -7e4, 8e4
    tensors = {"bad": x, "good": np.ones(3), "scalar": np.array(np.nan), "large": np.array([1e5])}
    path = save_as(form, tensors, tmp_path)
    rows = rows_of("check", path, status=1)
    assert list(rows) == ["bad", "scalar"]
    assert list(rows["bad"].values())[3:] == [2, 1, 2 * x.shape[1] + 3, [2, 3]]
    assert rows["scalar"]["nonfinite_at"] == []

    rows = rows_of("check", path, "--fits", "fp16", status=1)
    assert list(rows) == ["bad", "large", "scalar"]
    assert list(rows["bad"].values())[7:] == [8e4, 2, 2 * x.shape[1] + 5, [2, 5], 0]


def overflowing(folder, values, target):
    """The positions of those values that do not fit, each tried as a tensor of its own."""
    path = save_as("npz", {str(i): x for i, x in enumerate(values)}, folder)
    return sorted(map(int, rows_of("check", path, "--fits", target, status=1)))


@pytest.mark.parametrize(
    "target", ["float16", "bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz"]
)
def test_fits_agrees_with_a_real_cast(tmp_path, target):
    dtype = getattr(ml_dtypes, target, target)
    largest = np.float32(ml_dtypes.finfo(dtype).max)
    below = np.float32((largest.astype(dtype).view(f"u{np.dtype(dtype).itemsize}") - 1).view(dtype))
    tie = largest + (largest - below) / 2
    values = np.float32([largest, np.nextafter(tie, 0), tie, np.nextafter(tie, np.inf)])
    values = np.concatenate([values, -values])
    with np.errstate(over="ignore"):
        want = np.flatnonzero(~np.isfinite(values.astype(dtype))).tolist()
    assert overflowing(tmp_path, values, target) == want


@pytest.mark.parametrize(
    ("target", "fitting", "too_large"),
    [
        ("int8", [127.49, -128.5, np.int64(-128)], [127.5, -128.51, np.uint8(128)]),
        ("uint8", [255.49, -0.5, True], [255.5, np.int8(-1), 1 - 1j]),
        ("int4", [7, -8], [8, -9]),
        ("int64", [np.uint64(2**63 - 1), -(2.0**63)], [np.uint64(2**63), 2.0**63]),
        ("uint64", [np.uint64(2**64 - 1)], [2.0**64]),
        ("float16", [6e4 + 6e4j, 65519], [7e4j, 65520]),
        ("float32", [3.4028235e38], [3.4028236e38]),
        ("float4_e2m1fn", [6.9], [7.0]),
        ("float64", [np.finfo(np.float64).max], [np.inf]),
    ],
)
def test_the_ends_of_other_types(tmp_path, target, fitting, too_large):
    assert overflowing(tmp_path, [*too_large, *fitting], target) == list(range(len(too_large)))


@pytest.mark.parametrize("long_double", ["longdouble", "float64"])
def test_nothing_counts_on_the_width_of_a_long_double(tmp_path, long_double):
    """On macOS it is float64."""
    fits, beyond = np.uint64([2**63 - 1]), np.uint64([2**63])
    tensors = {"fits": fits, "beyond": beyond, "low": np.int64([-(2**63)])}
    tensors |= {f"{name} record": x.view([("n", x.dtype)]) for name, x in tensors.items()}
    np.savez(tmp_path / "integers.npz", **tensors)
    np.savez(tmp_path / "a.npz", huge=[3e300, 0], tiny=[3e-300, 0])
    np.savez(tmp_path / "b.npz", huge=[3e300, 4e300], tiny=[3e-300, 4e-300])
    script = f"""
        import os, numpy as np
        np.longdouble = np.{long_double}
        from cli_support import rows_of
        os.chdir({str(tmp_path)!r})
        print(*rows_of("check", "integers.npz", "--fits", "int64", status=1), sep=", ")
        for row in rows_of("diff", "a.npz", "b.npz", status=1).values():
            print(round(row["rel_l2"], 12), round(row["cosine"], 12))
    """
    assert run_python(script).splitlines() == ["beyond, beyond record", "0.8 0.6", "0.8 0.6"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("source", [np.float16, ml_dtypes.bfloat16, np.float32])
@pytest.mark.parametrize(
    "target", ["float16", "bfloat16", "float8_e4m3fn", "float4_e2m1fn", "int8"]
)
def test_underflow_agrees_with_a_real_cast(tmp_path, source, target):
    halves = np.arange(2**16, dtype=np.uint16).view(
        np.float16 if source is np.float16 else ml_dtypes.bfloat16
    )
    with np.errstate(all="ignore"):
        x = halves[abs(halves) < 6].astype(source)
        if source is np.float32:  # the neighbours of each tie
            x = np.concatenate([x, np.nextafter(x, 0), np.nextafter(x, 9), x / 2])
        cast = np.rint(x) if target == "int8" else x.astype(getattr(ml_dtypes, target, target))
    want = ((x != 0) & (cast == 0)).sum()
    rows = rows_of(
        "check", save_as("safetensors", {"w": x}, tmp_path), "--fits", target, "--underflow"
    )
    assert [row["underflow_count"] for row in rows.values()] == [want] * bool(want)


def test_underflow_is_counted_but_never_fails(tmp_path):
    tensors = {"tiny": np.float64([1e-300, -1e-9, 0, 1] * PIECE), "ints": np.int8([0, 1])}
    tensors |= {"complex": np.complex64([1e-9j, 1 + 1e-9j]), "long": np.longdouble([1e-9])}
    path = save_as("npz", tensors | {"bad": np.float32([1e-9, 1e9, np.nan])}, tmp_path)
    argv = "check", path, "--fits", "fp16"
    assert [row["underflow_count"] for row in rows_of(*argv, status=1).values()] == [1]
    rows = rows_of(*argv, "--underflow", "--exclude", "bad")
    assert [row["underflow_count"] for row in rows.values()] == [1, 1, 2 * PIECE]
    assert text_of(*argv, "--underflow", status=1).endswith(
        f"fp16 in 1 of 5 tensors; {2 * PIECE + 3} values in 4 tensors would round to 0\n"
    )


def test_says_what_it_had_no_need_to_check(tmp_path):
    path = save_as("npz", {"w": np.ones(2), "labels": np.array(["cat"])}, tmp_path)
    assert "in 1 tensor; not checked: 1 tensor of type str96" in text_of("check", path)
    assert json_of("check", path, "--fits", "uint4")["unchecked"] == ["labels"]
