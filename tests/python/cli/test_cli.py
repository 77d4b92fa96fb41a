"""The `tenfold` command: its numbers, its tables, and the ways in which it ends."""

import json
import os
import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import tenfold
from checkpoint_support import save_as
from cli_support import error_of, on_terminal, run
from manual import ROOT
from support import BFLOAT16, FLOAT32
from tenfold.cli import main
from tenfold.cli.layout import Column, lay_out

COUNTS = ["count", "nan_count", "inf_count", "zero_count", "first_nonfinite"]
VALUES = ["min", "max", "absmax", "mean", "std", "norm2"]
FIELDS = ["name", "dtype", "shape", *COUNTS, *VALUES]
HEADINGS = ["name", "dtype", "shape", "count", "nans", "infs", "zeros", "bad_at", *VALUES]
W = np.array([[3, -4]], np.float32)
W_CELLS = ["float32", "[1,2]", "2", "0", "0", "0", "-1", "-4", "3", "4", "-0.5", "3.5", "5"]


@pytest.fixture
def write(tmp_path):
    def write(tensors):
        save_file(tensors, tmp_path / "model.safetensors")
        return str(tmp_path / "model.safetensors")

    return write


@pytest.fixture
def output(capsys):
    def output(*argv):
        assert main(argv) == 0
        out, err = capsys.readouterr()
        assert err == ""
        return out

    return output


@pytest.fixture
def rows(output):
    def rows(path):
        document = json.loads(output("stats", path, "--json"), parse_constant=pytest.fail)
        assert list(document) == ["tensors"]
        return document["tensors"]

    return rows


@pytest.mark.parametrize(
    "dtype",
    [
        *("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8"),
        *(ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2),
    ],
    ids=lambda dtype: np.dtype(dtype).name,
)
def test_statistics_match_numpy_in_float64(write, rows, dtype):
    dtype = np.dtype(dtype)
    real, imaginary = np.random.default_rng(1).integers(-100, 60, (2, 37, 101))
    values = {"u": abs(real), "i": real, "c": real + 1j * imaginary}.get(dtype.kind, real / 7)
    x = values.astype(dtype)
    wide = abs(x.astype(np.complex128)) if dtype.kind == "c" else x.astype(np.float64)
    want = [wide.min(), wide.max(), abs(wide).max(), wide.mean(), wide.std(), np.linalg.norm(wide)]
    [row] = rows(write({"w": x}))
    assert list(row) == FIELDS
    assert (row["name"], row["dtype"], row["shape"]) == ("w", dtype.name, [37, 101])
    assert [row[field] for field in COUNTS] == [x.size, 0, 0, np.sum(wide == 0), -1]
    assert [row[field] for field in VALUES] == pytest.approx(want, rel=1e-5)


NO_VALUES = [None, None, 0, None, None, 0]
EDGE_CASES = {
    "scalar": (np.array(-2, "f4"), [1, 0, 0, 0, -1], [-2, -2, 2, -2, 0, 2]),
    "empty": (np.zeros((0, 3), "f4"), [0, 0, 0, 0, -1], NO_VALUES),
    "zeros": (np.array([0.0, -0.0], "f4"), [2, 0, 0, 2, -1], [0] * 6),
    "nan": (np.array([3, np.nan, -4], "f4"), [3, 1, 0, 0, 1], [-4, 3, 4, -0.5, 3.5, 5]),
    "inf": (np.array([[0, 2], [np.inf, -np.inf]], "f4"), [4, 0, 2, 1, 2], [0, 2, 2, 1, 1, 2]),
    "nothing finite": (np.array([np.inf, np.nan], "f4"), [2, 1, 1, 0, 0], NO_VALUES),
    "complex": (np.array([3 - 4j, 0, np.nan], "c8"), [3, 1, 0, 1, 2], [0, 5, 5, 2.5, 2.5, 5]),
    "past float16": (np.full(4, 6e4, "f2"), [4, 0, 0, 0, -1], [*[6e4] * 4, 0, 12e4]),
    "int8": (np.array([-128], "i1"), [1, 0, 0, 0, -1], [-128, -128, 128, -128, 0, 128]),
    "uint64": (np.array([2**64 - 1], "u8"), [1, 0, 0, 0, -1], [*[2.0**64] * 4, 0, 2.0**64]),
    "powers of 2": (np.ones(4, ml_dtypes.float8_e8m0fnu), [4, 0, 0, 0, -1], [1, 1, 1, 1, 0, 2]),
}


@pytest.mark.parametrize(("x", "counts", "values"), EDGE_CASES.values(), ids=EDGE_CASES)
def test_edge_cases_in_json(write, rows, x, counts, values):
    [row] = rows(write({"w": x}))
    assert repr([row[field] for field in COUNTS]) == repr(counts)  # integers, not 1.0
    assert [row[field] for field in VALUES] == values


def test_json_has_exact_names_in_order(write, rows):
    names = ["\x1b[31m", "B", "a\n", "重み"]
    assert [row["name"] for row in rows(write(dict.fromkeys(names[::-1], W)))] == names


def test_a_checkpoint_without_tensors(write, rows, output):
    assert rows(write({})) == []
    assert output("stats", write({})).split() == FIELDS


def test_a_pipe_gets_plain_aligned_lines(tmp_path, output):
    labels = np.zeros(2, "datetime64[ns]")
    np.savez(path := f"{tmp_path}/a.npz", **{"重み": W, "[b]x\n\x1b": W * np.nan}, labels=labels)
    assert output("stats", path).splitlines() == [
        r"name        dtype           shape  count  nan_count  inf_count  zero_count"
        r"  first_nonfinite  min  max  absmax  mean  std  norm2",
        r"[b]x\n\x1b  float32         [1,2]      2          2          0           0"
        r"                0  nan  nan       0   nan  nan      0",
        r"labels      datetime64[ns]  [2]        -          -          -           -"
        r"                -    -    -       -     -    -      -",
        r"重み        float32         [1,2]      2          0          0           0"
        r"               -1   -4    3       4  -0.5  3.5      5",
    ]


@pytest.mark.parametrize(
    ("encoding", "shown"), [("ascii", r"\xe9\u91cd"), ("latin-1", r"é\u91cd"), ("utf-8", "é重")]
)
def test_names_survive_any_encoding(write, encoding, shown):
    done = run("stats", write({"é重": W}), PYTHONIOENCODING=encoding)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode(encoding).split() == [*FIELDS, shown, *W_CELLS]


@pytest.mark.parametrize(("columns", "height"), [(200, 3), (100, 5), (70, 7)])
def test_chosen_columns_fold_with_whole_names_and_numbers(write, columns, height):
    name = "[red]encoder.layer.11.attention.output.LayerNorm:smile:.weight"
    text = on_terminal("stats", write({name: W}), "--columns", "all", COLUMNS=str(columns))
    assert "\x1b[1m" in text
    lines = re.sub(r"\x1b\[\d+m", "", text).splitlines()
    assert len(lines) == height
    assert max(map(len, lines)) <= columns
    cells = " ".join(line for line in lines if line.strip("-")).split()
    assert cells == [*HEADINGS, name, *W_CELLS]


def test_a_terminal_shows_nan_and_inf_in_red(write):
    path = write({"good": W, "inf": W * np.inf, "nan": W * np.nan})
    assert re.findall(r"\x1b\[31m(\w+)", on_terminal("stats", path, COLUMNS="200")) == [
        "inf",
        "nan",
    ]


def test_no_color_is_respected(write):
    assert "\x1b" not in on_terminal("stats", write({"w": W * np.nan}), NO_COLOR="1")


@pytest.mark.parametrize(("limit", "height"), [(400, 1), (80, 4), (40, 6), (1, 14)])
def test_many_columns_fold_without_losing_a_cell(limit, height):
    cells = [["name", "n" * 30], *([f"field{i}", f"-1.2345e-{i:02}"] for i in range(13))]
    header, row = lay_out([Column(pair, numeric=i > 0) for i, pair in enumerate(cells)], limit)
    assert len(header) == len(row) == height
    assert " ".join(header).split() == [heading for heading, _ in cells]
    assert " ".join(row).split() == [value for _, value in cells]
    assert list(map(len, header[1:])) == list(map(len, row[1:]))
    assert max(map(len, row)) <= max(limit, 30)


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        ([], "required: COMMAND"),
        (["frobnicate"], "invalid choice"),
        (["stats"], "required: PATH"),
        (["stats", "x", "--bad\nflag"], "unrecognized arguments"),
        (["stats", "absent.safetensors"], "absent.safetensors: no such file"),
        (["stats", "two\nlines"], r"two\nlines"),
        (["stats", __file__, "--json"], "test_cli.py: not a safetensors file"),
        (["stats", "x", "--sort", "size"], "no column 'size'; choose from name, dtype"),
        (["check", "x", "--fits", "fp8"], "--fits: expected one of float16"),
        (["check", "x", "--underflow"], "--underflow needs --fits"),
        (["hash", "x", "--dequantize"], "unrecognized arguments"),
        (["diff", "x", "y", "--rename", "=b"], "--rename: expected OLD=NEW"),
        (["diff", "x", "y", "--rename", "a"], "--rename: expected OLD=NEW"),
        (["verify", "x"], "required: MANIFEST"),
        (["diff", "x", "y", "--rtol", "-1"], "--rtol: expected a finite number"),
        (["diff", "x", "y", "--atol", "nan"], "--atol: expected a finite number"),
    ],
)
def test_bad_usage_or_input_is_one_line_and_status_2(argv, cause):
    assert cause in error_of(*argv)


def test_version():
    done = run("--version")
    assert (done.returncode, done.stdout.decode()) == (0, f"tenfold {tenfold.__version__}\n")


@pytest.mark.parametrize("count", [1, 2000])
def test_a_closed_pipe_ends_quietly(write, count):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("stats", write({f"t{i}": W for i in range(count)}), stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(write):
    with open("/dev/full", "wb") as full:
        done = run("stats", write({"w": W}), stdout=full)
    assert done.returncode == 2
    assert done.stderr == b"tenfold: cannot write the output: No space left on device\n"


@pytest.mark.parametrize(
    ("form", "dtype"), [("safetensors", BFLOAT16), ("npz", FLOAT32), ("pt", FLOAT32)], ids=str
)
def test_a_local_file_imports_no_heavy_library(tmp_path, form, dtype):
    done = run(
        "stats", save_as(form, {"w": W.astype(dtype)}, tmp_path), PYTHONPROFILEIMPORTTIME="1"
    )
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0
    assert "tenfold.checkpoint.measures.statistics" in imported
    heavy = {
        "torch",
        "safetensors",
        "huggingface_hub",
        "rich.console",
        "ml_dtypes",
        "gguf",
        "jinja2",
    }
    assert not imported & heavy


def test_progress_goes_to_stderr_if_that_is_a_terminal(write, tmp_path):
    path = write({"w": W})
    with (tmp_path / "out").open("wb") as out:
        shown = on_terminal("hash", path, "--json", stdout=out)
    assert "100%" in shown
    assert (tmp_path / "out").read_bytes() == run("hash", path, "--json").stdout


LAYERS = {
    "h.0.bias": np.float32([5, 5, 5]),
    "h.0.weight": np.float32([[1, 0]]),
    "h.1.weight": np.float32([np.nan]),
    "head[0]": np.float32([-7] * 10),
}


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ("--filter weight", "h.0.weight h.1.weight"),
        ("--filter h.?.b*", "h.0.bias"),
        ("--filter [0] --filter bias", "h.0.bias head[0]"),
        ("--filter h. --exclude .1.", "h.0.bias h.0.weight"),
        ("--reverse", "head[0] h.1.weight h.0.weight h.0.bias"),
        ("--sort max", "head[0] h.0.weight h.0.bias h.1.weight"),
        ("--sort max --reverse", "h.0.bias h.0.weight head[0] h.1.weight"),
        ("--sort nans --reverse", "h.1.weight h.0.bias h.0.weight head[0]"),
        ("--sort shape", "h.1.weight h.0.weight h.0.bias head[0]"),
    ],
)
def test_filters_and_sorts(write, output, options, want):
    argv = ["stats", write(LAYERS), *options.split()]
    assert [line.split()[0] for line in output(*argv).splitlines()[1:]] == want.split()
    assert [row["name"] for row in json.loads(output(*argv, "--json"))["tensors"]] == want.split()


def test_a_filter_that_matches_nothing_is_an_error(write):
    assert "no tensor is left" in error_of("check", write(LAYERS), "--filter", "wieght")


def test_the_example_checkpoint_is_valid_and_repeatable(tmp_path, rows):
    script = ROOT / "examples" / "make_checkpoint.py"
    first, second = tmp_path / "a.safetensors", tmp_path / "new" / "b.safetensors"
    for path in (first, second):
        subprocess.run([sys.executable, script, path], check=True)
    assert first.read_bytes() == second.read_bytes()
    table = rows(str(first))
    with safe_open(first, "numpy") as file:
        assert [row["name"] for row in table] == sorted(file.keys())
    assert {"bfloat16", "float8_e4m3fn", "int8"} < {row["dtype"] for row in table}
    assert all(row["norm2"] > 0 for row in table)
