"""The options that shape a table, and what a terminal shows of one."""

import re

import numpy as np
import pytest

from checkpoint_support import save_as
from cli_support import error_of, json_of, on_terminal, rows_of, save_manifest, text_of

RNG = np.random.default_rng(0)
TENSORS = {
    "h.0.a": RNG.normal(5, 1, (30, 7)).astype(np.float32),
    "h.0.b": np.float64([-20, np.nan, 0, np.inf, 3]),
    "h.0.empty": np.float32([]),
    "h.1.a": np.int16([1, 2, 3]),
    "h.1.b": np.int16([1, 2, 3]),
    "head": np.float32([[7, 0]]),
}


@pytest.fixture
def path(tmp_path):
    return save_as("safetensors", TENSORS, tmp_path)


def screen(*argv, width=80, status=0, **variables):
    return on_terminal(
        *argv, status=status, COLUMNS=str(width), NO_COLOR="1", **variables
    ).splitlines()


def test_columns_choose_and_order_the_fields(path):
    lines = text_of("stats", path, "--columns", "max, nans,max", "--filter", "h.0.b").splitlines()
    assert [line.split() for line in lines] == [["name", "max", "nan_count"], ["h.0.b", "3", "1"]]
    rows = json_of("stats", path, "--columns", "max,name", "--sort", "min", "--top", 1)["tensors"]
    assert [list(row.items()) for row in rows] == [[("max", 3), ("name", "h.0.b")]]
    assert text_of("stats", path, "--columns", "all") == text_of("stats", path)


def test_top_changes_no_verdict(path, tmp_path):
    assert list(rows_of("stats", path, "--sort", "max", "--reverse", "--top", 2)) == [
        "h.0.a",
        "head",
    ]
    assert len(rows_of("stats", path, "--top", 99)) == len(TENSORS)
    other = save_as("npz", TENSORS | {"head": np.float32([[7, 1]])}, tmp_path)
    lines = text_of("diff", path, other, "--sort", "name", "--top", 1, status=1).splitlines()
    assert len(lines) == 3 and lines[-1].startswith("6 tensors: 1 different, 5 equal")


@pytest.mark.parametrize(("depth", "names"), [(1, ["h", "head"]), (2, ["h.0", "h.1", "head"])])
def test_a_group_has_the_statistics_of_all_its_numbers(path, depth, names):
    rows = rows_of("stats", path, "--group-by", depth, "--quantiles", "0.5")
    assert list(rows) == names
    for name, row in rows.items():
        members = [x.ravel() for key, x in TENSORS.items() if f"{key}.".startswith(f"{name}.")]
        x = np.concatenate(members, dtype=np.float64)
        finite = x[np.isfinite(x)]
        want = {
            **{"tensor_count": len(members), "count": x.size, "zero_count": (x == 0).sum()},
            **{"nan_count": np.isnan(x).sum(), "inf_count": np.isinf(x).sum()},
            **{"min": finite.min(), "max": finite.max(), "absmax": abs(finite).max()},
            **{"mean": finite.mean(), "std": finite.std(), "norm2": np.linalg.norm(finite)},
            "q0.5": np.median(finite),
        }
        assert {field: row[field] for field in want} == pytest.approx(want, rel=1e-6)
    assert rows["head"]["shape"] == [1, 2] and rows[names[0]]["shape"] is None
    assert rows[names[0]]["dtype"].startswith("float32,float64")


def test_groups_at_the_ends_of_the_range_and_without_values(tmp_path):
    tensors = {"big.a": np.float64([1.5e308]), "big.b": np.float64([-1.5e308] * 3)}
    tensors |= {f"same.{i}": np.full(i + 1, 0.1) for i in range(3)}
    tensors |= {"text.a": np.array(["a"]), "text.b": np.array(["b"])}
    rows = rows_of("stats", save_as("npz", tensors, tmp_path), "--group-by", 1, "--quantiles", "1")
    assert (rows["big"]["mean"], rows["big"]["std"]) == pytest.approx(
        (-7.5e307, 0.75**0.5 * 1.5e308)
    )
    assert rows["same"]["std"] < 1e-16
    assert [rows["text"][field] for field in ("count", "mean", "q1")] == [None] * 3


def test_every_command_has_groups(path, tmp_path):
    whole = json_of("hash", path, "--filter", "h.1")["fingerprint"]
    assert rows_of("hash", path, "--group-by", 2)["h.1"]["fingerprint"] == whole
    assert rows_of("dups", path, "--group-by", 1)["h"]["wasted_bytes"] == 6
    row = rows_of("check", path, "--fits", "float4_e2m1fn", "--group-by", 1, status=1)["h"]
    assert (row["tensor_count"], row["nan_count"], row["absmax"]) == (2, 1, 20)
    other = save_as("npz", {"h.0.a": TENSORS["head"], "head": TENSORS["head"]}, tmp_path)
    rows = rows_of("verify", other, save_manifest(path, tmp_path), "--group-by", 1, status=1)
    assert [(row["status"], row["tensor_count"]) for row in rows.values()] == [
        ("changed,missing", 5)
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--columns size", "--columns: no column 'size'; choose from name, dtype"),
        ("--columns max,", "no column ''"),
        ("--sort tensor_count", "no column"),
        ("--top 0", "--top: expected a whole number"),
        ("--group-by 1.5", "--group-by: expected a whole number"),
    ],
)
def test_bad_options_are_refused_before_any_reading(options, cause):
    assert cause in error_of("stats", "absent.safetensors", *options.split())


LONG_NAMES = [
    "model.layers.10.self_attn.q_proj.weight",
    "[red]encoder.layer.11.attention.output.LayerNorm:smile:.weight",
    *(
        f"unet/down_blocks.{i}.attentions.1.transformer_blocks.10.attn1.to_{part}.weight"
        for i in (0, 1)
        for part in "kq"
    ),
    "重み" * 30,
]


@pytest.mark.parametrize("command", ["stats", "hash", "check", "diff", "dups"])
def test_a_tensor_has_one_line_of_80_columns(tmp_path, command):
    x = np.float32([[-1.2345e-5, np.nan, 1.2345e-12]])
    path = save_as("safetensors", dict.fromkeys(LONG_NAMES, x), tmp_path)
    other = [save_as("npz", dict.fromkeys(LONG_NAMES, x * 1.1), tmp_path)] * (command == "diff")
    _, rule, *lines = screen(command, path, *other, status=int(command in ("check", "diff")))
    rows = lines[: len(LONG_NAMES)]
    assert set(rule) == {"-"} and not any(line.startswith(" ") for line in lines)
    assert max(len(line) + len(re.findall("[重み]", line)) for line in rows) <= 80
    names = [line.split()[0] for line in rows]
    assert len(set(names)) == len(names)
    for short, name in zip(names, sorted(LONG_NAMES), strict=True):
        assert re.fullmatch(re.escape(short).replace("…", ".+"), name)


def test_a_wider_terminal_gets_more_columns_and_faults_always_show(path):
    assert screen("stats", path, "--exclude", "h.0.b", width=40)[0].split() == [
        *("name", "absmax", "mean", "std")
    ]
    assert screen("stats", path, "--sort", "norm2", width=60)[0].split()[1:3] == ["nans", "infs"]
    assert "norm2" in screen("stats", path, "--sort", "norm2", width=60)[0]
    assert {"dtype", "shape", "min", "max", "zeros"} < set(
        screen("stats", path, width=200)[0].split()
    )


def test_names_that_would_become_alike_stay_whole(tmp_path):
    names = [f"{'x' * 60}{middle}{'x' * 60}" for middle in "ab"] + ["y" * 99]
    path = save_as("npz", dict.fromkeys(names, np.float32([1])), tmp_path)
    *whole, short = (
        line.split()[0] for line in screen("stats", path, PYTHONIOENCODING="ascii")[2:]
    )
    assert whole == names[:2] and re.fullmatch("y+~y+", short)
