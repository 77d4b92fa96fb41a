"""`tenfold diff`."""

import ml_dtypes
import numpy as np
import pytest

from checkpoint_support import PIECE, save_as
from cli_support import error_of, json_of, rows_of, run, text_of

NAN, INF = np.nan, np.inf
f4, f8 = np.float32, np.float64


def bf16(values):
    return np.array(values, ml_dtypes.bfloat16)


def e8m0(values):
    return np.array(values, ml_dtypes.float8_e8m0fnu)


# a, b, options, then the status, how many differ, the largest gap, and where it is.
CASES = {
    "same": (f4([NAN, INF, 0]), f4([NAN, INF, 0]), "", "equal", 0, None, None),
    "first of the largest": (f4([0, 0, 0, 0]), f4([1, 0, -3, 3]), "", "different", 3, 3, [2]),
    "scalar": (np.array(1.0), np.array(3.0), "", "different", 1, 2, []),
    "sign of zero": (f4([1, 0.0]), f4([1, -0.0]), "", "different", 1, 0, [1]),
    "zeros are close": (f4([0.0, NAN]), f4([-0.0, -NAN]), "--atol 0", "close", 0, 0, [0]),
    "beside NaN": (f4([NAN, INF, 1]), f4([NAN, INF, 2]), "", "different", 1, 1, [2]),
    "new NaN": (f4([1, 1]), f4([9, NAN]), "--atol 99", "different", 1, None, [1]),
    "new Inf": (f4([1, INF]), f4([INF, -INF]), "--rtol 1", "different", 2, None, [0]),
    "within atol": (f4([1, 2]), f4([1, 2.5]), "--atol 0.5", "close", 0, 0.5, [1]),
    "rtol is of b": (f4([1, 2]), f4([2, 1]), "--rtol 0.5", "different", 1, 1, [1]),
    "worst failure": (f4([990, 1]), f4([999, 2]), "--rtol 0.1", "different", 1, 1, [1]),
    "past float32": (f4([2.0**127]), f4([-(2.0**127)]), "", "different", 1, 2.0**128, [0]),
    "int8": (np.int8([-128]), np.int8([127]), "", "different", 1, 255, [0]),
    "int64": (np.int64([2**62]), np.int64([2**62 + 1]), "--atol 0.5", "different", 1, 1, [0]),
    "uint64": (np.uint64([0]), np.uint64([2**64 - 1]), "", "different", 1, 2.0**64, [0]),
    "bool": (np.bool_([1, 0]), np.bool_([1, 1]), "", "different", 1, 1, [1]),
    "complex": (np.complex64([1, 3]), np.complex64([1, 4j]), "", "different", 1, 5, [1]),
    "only the type": (f4([1, NAN]), f8([1, NAN]), "", "other_dtype", 0, None, None),
    "rounded": (f4([1, 257]), bf16([1, 256]), "", "other_dtype", 1, 1, [1]),
    "rounded but close": (f4([1, 257]), bf16([1, 256]), "--rtol 0.01", "close", 0, 1, [1]),
    "shape": (f4([1, 2]), f4([[1, 2]]), "--atol 9", "other_shape", None, None, None),
    "scales": (e8m0([1, 2, 4]), e8m0([1, 4, 8]), "--atol 3", "different", 1, 4, [2]),
    "widened scales": (e8m0([1]), f4([1]), "--atol 0", "close", 0, None, None),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_one_pair_of_tensors(tmp_path, case):
    a, b, options, *want = case
    paths = [save_as("safetensors", {"w": x}, tmp_path, stem) for x, stem in [(a, "a"), (b, "b")]]
    status = 0 if want[0] in ("equal", "close") else 1
    row = rows_of("diff", *paths, *options.split(), status=status)["w"]
    assert [row[field] for field in ("status", "differing", "max_gap", "at")] == want
    assert row["b_dtype"] == (None if a.dtype == b.dtype else b.dtype.name)
    assert row["b_shape"] == (None if a.shape == b.shape else list(b.shape))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_agrees_with_numpy_across_pieces_and_layouts(tmp_path, dtype):
    rng = np.random.default_rng(0)
    b = rng.normal(size=(7, PIECE // 5)).astype(dtype)
    a = (b + rng.normal(0, 1e-3, b.shape) * np.arange(7)[:, None]).real.astype(np.float32)
    paths = save_as("fortran.npz", {"w": a}, tmp_path), save_as("pt", {"w": b}, tmp_path)
    row = rows_of("diff", *paths, "--rtol", 1e-3, "--atol", 2e-3, status=1)["w"]
    far = ~np.isclose(a, b, rtol=1e-3, atol=2e-3)
    gaps = abs(a - b) * far
    assert (row["differing"], row["max_gap"]) == (far.sum(), gaps.max())
    assert tuple(row["at"]) == np.unravel_index(gaps.argmax(), gaps.shape)


def test_the_table(tmp_path):
    a = save_as("npz", {"same": f4([1]), "old": f4([1]), "w": f4([[1, 2]])}, tmp_path)
    b = save_as("pt", {"same": f4([1]), "new": f4([1]), "w": f4([[1, 2.5]])}, tmp_path)
    assert text_of("diff", a, b, status=1).splitlines() == [
        "name  dtype    shape  status     differing  max_gap  at     b_dtype  b_shape"
        "  max_abs  rel_l2   cosine  flushed_count",
        "new   float32  [1]    only_in_b          -        -  -            -        -"
        "        -       -        -              -",
        "old   float32  [1]    only_in_a          -        -  -            -        -"
        "        -       -        -              -",
        "same  float32  [1]    equal              0        -  -            -        -"
        "        0       0        1              0",
        "w     float32  [1,2]  different          1      0.5  [0,1]        -        -"
        "      0.5  0.1857  0.99655              0",
        "4 tensors: 1 different, 1 equal, 1 only_in_a, 1 only_in_b; "
        "total: max_abs 0.5, rel_l2 0.17408, cosine 0.99494, flushed_count 0; most damaged: w",
    ]
    assert list(rows_of("diff", a, b, "--filter", "same")) == ["same"]


MEASURES = ("max_abs", "rel_l2", "cosine", "flushed_count")


def measures_of(pairs):
    a, b = (
        np.concatenate([x.ravel() for x in side], dtype=np.clongdouble)
        for side in zip(*pairs, strict=True)
    )
    gap, size_a, size_b = (np.sqrt((abs(x) ** 2).sum()) for x in (a - b, a, b))
    cosine = (a * b.conj()).real.sum() / size_a / size_b
    want = abs(a - b).max(), gap / size_b, cosine, ((a == 0) & (b != 0)).sum()
    return pytest.approx(dict(zip(MEASURES, map(float, want), strict=True)), rel=1e-9, abs=0)


def measured(row):
    return {field: row[field] for field in MEASURES}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 1e-300, 1e300])
@pytest.mark.parametrize("options", ["", "--rtol 9 --atol 1e308"])
def test_measures_of_rows_groups_and_the_total(tmp_path, size, options):
    rng = np.random.default_rng(0)
    shapes = {"g.long": (3, PIECE // 2), "g.same": (9,), "complex": (5,), "wide": (2, 3)}
    b = {name: rng.normal(size=shape) * size for name, shape in shapes.items()}
    b |= {"complex": b["complex"] * (1 + 2j), "wide": b["wide"].astype(np.longdouble)}
    a = {name: x * rng.choice([0, 0.9, 1, 1.2], x.shape) for name, x in b.items()}
    a["g.same"] = b["g.same"]
    argv = (
        "diff",
        save_as("fortran.npz", a, tmp_path),
        save_as("npz", b, tmp_path),
        *options.split(),
    )
    found = json_of(*argv, status=int(not options))
    assert found["total"] == measures_of((a[name], b[name]) for name in b)
    for row in found["tensors"]:
        assert measured(row) == measures_of([(a[row["name"]], b[row["name"]])])
    group = rows_of(*argv, "--group-by", 1, status=int(not options))["g"]
    assert measured(group) == measures_of((a[name], b[name]) for name in ("g.long", "g.same"))
    assert group["status"] == ("close" if options else "different")


@pytest.mark.parametrize(
    ("a", "b", "want"),
    [
        (f4([0, 0]), f4([0, 0]), [0, 0, None, 0]),
        (f4([]), f4([]), [0, 0, None, 0]),
        (f4([1, 0]), f4([0, 0]), [1, None, None, 0]),
        (f4([NAN, 2]), f4([1, 2]), [None, 0, 1, 0]),
        (np.longdouble([NAN, 0, 2]), f4([1, 0, 2]), [None, 0, 1, 0]),
        (f4([1]), f4([1, 2]), [None] * 4),
        (np.array(["a"]), np.array(["b"]), [None] * 4),
    ],
)
def test_measures_that_are_not_numbers(tmp_path, a, b, want):
    paths = save_as("npz", {"w": a}, tmp_path, "a"), save_as("npz", {"w": b}, tmp_path, "b")
    found = json_of("diff", *paths, status=int(a.tobytes() != b.tobytes()))
    assert list(found["total"].values()) == list(measured(found["tensors"][0]).values()) == want


def test_top_takes_the_most_damaged(tmp_path):
    a = {"a same": [1, 1], "b little": [1, 1.1], "c nan": [1, NAN], "d much": [1, 9], "e new": [1]}
    paths = (
        save_as("npz", {name: f4(x) for name, x in a.items()}, tmp_path, "a"),
        save_as("npz", {name: f4([1, 1]) for name in list(a)[:-1]}, tmp_path, "b"),
    )
    assert "".join(name[0] for name in rows_of("diff", *paths, "--top", 5, status=1)) == "cdbea"
    assert text_of("diff", *paths, status=1).endswith("most damaged: c nan, d much, b little\n")


def test_names_are_matched_on_both_sides(tmp_path):
    a = {"module.bert.layer.0.gamma": f4([1]), "cls": f4([2])}
    b = {"layers.0.weight": f4([1]), "bert.cls": f4([2])}
    argv = ["diff", save_as("npz", a, tmp_path), save_as("pt", b, tmp_path)]
    argv += ["--strip-prefix", "module.", "--strip-prefix", "bert."]
    argv += ["--rename", "gamma=weight", "--rename", "layer=layers"]
    assert list(rows_of(*argv)) == ["cls", "layers.0.weight"]
    assert list(rows_of(*argv, "--filter", "layers.*.weight")) == ["layers.0.weight"]
    message = error_of(*argv, "--rename", "layers.0.weight=cls")
    assert "model.npz: 'cls' and 'module.bert.layer.0.gamma' would both be called 'cls'" in message


def test_narrow_floats_are_compared_without_ml_dtypes(tmp_path):
    scaled = {"weight": np.ones((1, 1), ml_dtypes.float8_e4m3fn), "weight_scale": bf16([2])}
    a = save_as("safetensors", scaled, tmp_path, "a")
    b = save_as("safetensors", {"weight": bf16([[2]])}, tmp_path, "b")
    done = run("diff", a, b, "--dequantize", "--atol", "0", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0 and b"ml_dtypes" not in done.stderr  # it takes a second to import
