"""`tenfold stats --quantiles`."""

import ml_dtypes
import numpy as np
import pytest

from checkpoint_support import save_as
from cli_support import error_of, rows_of, text_of
from tenfold.checkpoint.measures import quantiles

Q = [0, 0.5, 0.999]
OPTION = "--quantiles", "0,0.5,0.999"


def columns(row):
    return [row["q0"], row["q0.5"], row["q0.999"]]


@pytest.mark.parametrize("form", ["safetensors", "compressed.npz", "big-endian.npz", "pt"])
@pytest.mark.parametrize("in_memory", [2**21, 10])
def test_they_are_those_of_the_finite_values(tmp_path, monkeypatch, form, in_memory):
    monkeypatch.setattr(quantiles, "_MAX_NUMBERS_IN_MEMORY", in_memory)
    x = np.random.default_rng(0).standard_normal((300, 100)).astype(np.float32)
    tensors = {
        "plain": x,
        "half": x.astype(np.float16),
        "nans": np.where(x > 1, np.nan, x),
        "infs": np.where(abs(x) > 1, x * np.inf, x),
        "integers": (x * 1000).astype(np.int32),
        "flags": x > 0,
        "complex": x[0] + 1j * x[1],
        "scalar": np.array(3.5),
    }
    if form == "safetensors":
        tensors["brain"] = x.astype(ml_dtypes.bfloat16)
    blank = {"empty": x[:0], "all NaN": x * np.nan}
    rows = rows_of("stats", save_as(form, tensors | blank, tmp_path), *OPTION)
    for name, tensor in tensors.items():
        wide = abs(tensor.astype(complex)) if name == "complex" else tensor.astype(float)
        want = np.quantile(wide[np.isfinite(wide)], Q)
        np.testing.assert_allclose(columns(rows[name]), want, rtol=1e-15, err_msg=name)
    assert all(columns(rows[name]) == [None] * 3 for name in blank)


def test_the_table_has_a_column_for_each_and_sorts_by_it(tmp_path):
    path = save_as(
        "npz", {"a": np.arange(9.0), "b": np.arange(3.0), "c": np.array(["x"])}, tmp_path
    )
    text = text_of("stats", path, "--quantiles", "1, .5,0.50", "--sort", "q0.5")
    ends = [[line.split()[i] for i in (0, -2, -1)] for line in text.splitlines()]
    assert ends == [["name", "q1", "q0.5"], ["b", "2", "1"], ["a", "8", "4"], ["c", "-", "-"]]


@pytest.mark.parametrize("text", ["", "50", "-0.1", "nan", "0.5,", "0,5", "median"])
def test_a_bad_list_is_refused_before_the_file_is_read(text):
    assert "expected numbers from 0 to 1" in error_of("stats", "missing", f"--quantiles={text}")


def test_no_room_for_the_temporary_file_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(quantiles, "_MAX_NUMBERS_IN_MEMORY", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    path = save_as("compressed.npz", {"w": np.ones(3)}, tmp_path)
    assert f"{path}: cannot unpack a tensor into TMPDIR" in error_of("stats", path, *OPTION)
