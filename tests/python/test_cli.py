"""The `tenfold` command: its numbers, its tables, and the ways in which it ends."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import tenfold
from tenfold.cli import main
from tenfold.cli.layout import Column, lay_out

COMMAND = [sys.executable, "-m", "tenfold"]
STATISTICS = ["min", "max", "absmax", "mean", "norm2"]
FIELDS = ["name", "dtype", "shape", *STATISTICS]
W = np.array([[3, -4]], np.float32)
W_CELLS = ["float32", "[1,2]", "-4", "3", "4", "-0.5", "5"]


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


def run(*argv, stdout=subprocess.PIPE, **variables):
    environment = os.environ | variables
    return subprocess.run(
        [*COMMAND, *argv], stdout=stdout, stderr=subprocess.PIPE, env=environment, timeout=60
    )


def on_terminal(*argv, **variables):
    reader, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "PYTHONUTF8": "1"} | variables
    text = b""
    with subprocess.Popen([*COMMAND, *argv], stdout=terminal, env=environment) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux reports the end of a terminal's output
            while chunk := os.read(reader, 4096):
                text += chunk
    os.close(reader)
    assert process.returncode == 0
    return text.decode()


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
    want = [wide.min(), wide.max(), abs(wide).max(), wide.mean(), np.linalg.norm(wide)]
    [row] = rows(write({"w": x}))
    assert list(row) == FIELDS
    assert (row["name"], row["dtype"], row["shape"]) == ("w", dtype.name, [37, 101])
    assert [row[field] for field in STATISTICS] == pytest.approx(want, rel=1e-6)


@pytest.mark.parametrize(
    ("x", "want"),
    [
        (np.array(-2, np.float32), [-2, -2, 2, -2, 2]),
        (np.zeros((0, 3), np.float32), [None, None, 0, None, 0]),
        (np.array([1, np.nan], np.float32), [None] * 5),
        (np.array([1, np.inf], np.float32), [1, None, None, None, None]),
        (np.full(4, 60000, np.float16), [60000, 60000, 60000, 60000, 120000]),
        (np.array([-128], np.int8), [-128, -128, 128, -128, 128]),
        (np.array([2**64 - 1], np.uint64), [*[2**64 - 1] * 3, 2.0**64, 2.0**64]),
        (np.ones(2, ml_dtypes.float8_e8m0fnu), [None] * 5),
    ],
    ids=["scalar", "empty", "nan", "inf", "past float16", "int8", "uint64", "unknown type"],
)
def test_edge_cases_in_json(write, rows, x, want):
    [row] = rows(write({"w": x}))
    assert [row[field] for field in STATISTICS] == want


def test_json_has_exact_names_in_order(write, rows):
    names = ["\x1b[31m", "B", "a\n", "重み"]
    assert [row["name"] for row in rows(write(dict.fromkeys(names[::-1], W)))] == names


def test_a_checkpoint_without_tensors(write, rows, output):
    assert rows(write({})) == []
    assert output("stats", write({})).split() == FIELDS


def test_a_pipe_gets_plain_aligned_lines(write, output):
    scales = np.ones(2, ml_dtypes.float8_e8m0fnu)
    path = write({"重み": W, "[b]x\n\x1b": W * np.nan, "scales": scales})
    assert output("stats", path).splitlines() == [
        r"name        dtype    shape  min  max  absmax  mean  norm2",
        r"[b]x\n\x1b  float32  [1,2]  nan  nan     nan   nan    nan",
        r"scales      F8_E8M0  [2]      -    -       -     -      -",
        r"重み        float32  [1,2]   -4    3       4  -0.5      5",
    ]


@pytest.mark.parametrize(
    ("encoding", "shown"), [("ascii", r"\xe9\u91cd"), ("latin-1", r"é\u91cd"), ("utf-8", "é重")]
)
def test_names_survive_any_encoding(write, encoding, shown):
    done = run("stats", write({"é重": W}), PYTHONIOENCODING=encoding)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode(encoding).split() == [*FIELDS, shown, *W_CELLS]


@pytest.mark.parametrize(("columns", "height"), [(200, 3), (80, 5)])
def test_a_terminal_gets_whole_names_and_numbers(write, columns, height):
    name = "[red]encoder.layer.11.attention.output.LayerNorm:smile:.weight"
    text = on_terminal("stats", write({name: W}), COLUMNS=str(columns))
    assert "\x1b[1m" in text
    lines = re.sub(r"\x1b\[\d+m", "", text).splitlines()
    assert len(lines) == height
    assert max(map(len, lines)) <= columns
    assert " ".join(line for line in lines if line.strip("-")).split() == [*FIELDS, name, *W_CELLS]


def test_no_color_is_respected(write):
    assert "\x1b" not in on_terminal("stats", write({"w": W}), NO_COLOR="1")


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
    ],
)
def test_bad_usage_or_input_is_one_line_and_status_2(capsys, argv, cause):
    assert main(argv) == 2
    out, err = capsys.readouterr()
    [line] = err.splitlines()
    assert out == ""
    assert line.startswith("tenfold: ")
    assert cause in line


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


def test_ctrl_c_ends_quietly(write):
    path = write({f"t{i}": W for i in range(10_000)})  # more output than a pipe holds
    with subprocess.Popen(
        [*COMMAND, "stats", path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.read(1)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, b"")


def test_a_local_file_imports_no_heavy_library(write):
    done = run("stats", write({"w": W}), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split()[-1] for line in done.stderr.decode().splitlines()}
    assert "tenfold.cli.stats" in imported
    assert not imported & {"torch", "safetensors", "huggingface_hub", "rich.console"}


def test_the_example_checkpoint_is_valid_and_repeatable(tmp_path, rows):
    script = Path(__file__).parents[2] / "examples" / "make_checkpoint.py"
    first, second = tmp_path / "a.safetensors", tmp_path / "new" / "b.safetensors"
    for path in (first, second):
        subprocess.run([sys.executable, script, path], check=True)
    assert first.read_bytes() == second.read_bytes()
    table = rows(str(first))
    with safe_open(first, "numpy") as file:
        assert [row["name"] for row in table] == sorted(file.keys())
    assert {"bfloat16", "float8_e4m3fn", "int8"} < {row["dtype"] for row in table}
    assert all(row["norm2"] > 0 for row in table)
