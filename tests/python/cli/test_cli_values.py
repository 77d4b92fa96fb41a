"""A pass covers the values: they are read wherever a file says what they are, or it is an error."""

import json
import math

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import scipy.sparse
import torch

import tenfold
from checkpoint_support import PIECE, replace_once, save_as
from cli_support import error_of, rows_of, save_manifest, text_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # torch's, about unusual tensors

CODES = np.arange(256, dtype=np.uint8)
FP4 = [0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6]
HAS_LONG_DOUBLE = np.finfo(np.longdouble).maxexp > 1024


@pytest.fixture
def save(tmp_path):
    def save(x, form="arrays.pt"):
        return save_as(form, {"w": x}, tmp_path, str(len(list(tmp_path.iterdir()))))

    return save


def assert_has_values(path, want, save):
    row, finite = rows_of("stats", path)["w"], want[np.isfinite(want)]
    counts = [want.size, np.isnan(want).sum(), np.isinf(want).sum()]
    assert [row["count"], row["nan_count"], row["inf_count"]] == counts
    assert [row["min"], row["max"]] == [finite.min(), finite.max()]
    text_of("check", path, status=int(finite.size < want.size))
    assert rows_of("diff", path, save(want), "--atol", "0")["w"]["status"] == "close"


@pytest.mark.parametrize("name", [name for name in dir(torch) if name.startswith("float8_")])
def test_every_float8_of_torch(save, name):
    x = torch.from_numpy(CODES).view(getattr(torch, name))
    assert_has_values(save(x), x.double().numpy(), save)


@pytest.mark.parametrize("name", [name for name in dir(ml_dtypes) if name.startswith("float8_")])
def test_every_float8_of_ml_dtypes(save, name):
    x = CODES.view(getattr(ml_dtypes, name))
    with np.errstate(invalid="ignore"):
        assert_has_values(save(x), x.astype(np.float64), save)


def test_fp4_has_two_values_in_a_byte(save, tmp_path):
    pairs = torch.from_numpy(CODES.reshape(16, 16)).view(torch.float4_e2m1fn_x2)
    want = np.array([[FP4[code % 16], FP4[code // 16]] for code in CODES]).reshape(16, 32)
    safetensors.torch.save_file({"w": pairs}, path := tmp_path / "fp4")
    for source in (path, save(pairs)):
        assert_has_values(source, want, save)
    assert rows_of("check", path, "--fits", "uint4", status=1)["w"]["overflow_at"] == [0, 20]
    replace_once(path, b"[16,32]", b"[512,1]")
    assert_has_values(path, want.reshape(512, 1), save)


def records(x):
    result = np.zeros(x.shape, [("id", "i8"), ("tag", "S2"), ("inner", [("xy", ">f4", (2,))])])
    result["inner"]["xy"][..., 1] = x
    return result


WITH_VALUES = {
    "complex32": (lambda x: torch.from_numpy(x * 1j).to(torch.complex32), ["arrays.pt"]),
    "long double": (np.longdouble, ["npz", "big-endian.npz", "arrays.pt"]),
    "long complex": (np.clongdouble, ["npz", "arrays.pt"]),
    "records": (records, ["npz", "fortran.npz", "arrays.pt"]),
}


@pytest.mark.parametrize(("convert", "forms"), WITH_VALUES.values(), ids=WITH_VALUES)
def test_finds_a_nan_and_an_overflow(save, convert, forms):
    x = np.ones((2, 3))
    for form in forms:
        text_of("check", save(convert(x), form), "--fits", "int8")
    x[0, 2], x[1, 1] = 300, np.nan
    for form in forms:
        row = rows_of("check", save(convert(x), form), "--fits", "int8", status=1)["w"]
        assert (row["nan_count"], row["nonfinite_at"], row["overflow_at"]) == (1, [1, 1], [0, 2])


WITHOUT_VALUES = {
    "bfloat16 in NumPy's format": (np.ones(2, ml_dtypes.bfloat16), "npz"),
    "the same in a record": (np.zeros(2, [("a", "f4"), ("b", "V2")]), "npz"),
    "bits": (torch.ones(2, dtype=torch.uint8).view(torch.bits8), "arrays.pt"),
}


@pytest.mark.parametrize(("x", "form"), WITHOUT_VALUES.values(), ids=WITHOUT_VALUES)
def test_values_that_cannot_be_read_are_an_error(tmp_path, x, form):
    path = save_as(form, {"opaque": x, "w": np.ones(2)}, tmp_path)
    assert all(part in error_of("check", path) for part in ("'opaque'", "--exclude"))
    text_of("check", path, "--exclude", "opaque")
    text_of("verify", path, save_manifest(path, tmp_path))


def test_a_type_that_cannot_hold_a_nan_may_still_overflow(tmp_path):
    header = json.dumps({"w": {"dtype": "F6_E3M2", "shape": [4], "data_offsets": [0, 3]}}).encode()
    (path := tmp_path / "f6").write_bytes(len(header).to_bytes(8, "little") + header + bytes(3))
    assert "not checked" in text_of("check", path, "--fits", "float16")
    assert "--exclude" in error_of("check", path, "--fits", "float4_e2m1fn")


def quantized(scale, integers=(0, 100)):
    return torch._make_per_tensor_quantized_tensor(torch.tensor(integers).char(), scale, 0)


def test_a_quantised_tensor_has_the_values_that_it_stands_for(save):
    row = rows_of("check", save(quantized(1e4)), "--fits", "float16", status=1)["w"]
    assert (row["absmax"], row["overflow_at"]) == (1e6, [1])
    x = torch.arange(3 * 2 * 200_001.0).reshape(3, 2, -1) % 50
    scales, zeros = torch.tensor([0.5, 4.0]), torch.tensor([3, 100])
    q = torch.quantize_per_channel(x, scales, zeros, 1, torch.quint8)
    text_of("diff", save(q), save(q.dequantize()), "--atol", "0", "--exclude", "w.")


def sparse_at(index):
    return torch.sparse_coo_tensor([[0], [index]], [1.0], (1, 100_000))


STRUCTURES = {
    "COO": sparse_at,
    "CSR": lambda i: sparse_at(i).to_sparse_csr(),
    "size": lambda i: torch.sparse_coo_tensor([[0]], [1.0], (i,)),
    "SciPy": lambda i: scipy.sparse.csr_array(sparse_at(i).to_dense()),
    "jagged": lambda i: torch.nested.nested_tensor_from_jagged(
        torch.ones(9000), torch.tensor([0, i, 9000])
    ),
    "scale": lambda i: quantized(i / 5000),
}


@pytest.mark.parametrize("make", STRUCTURES.values(), ids=STRUCTURES)
def test_indices_and_scales_get_no_tolerance(save, make):
    a, b = save(make(5000)), save(make(5001))
    text_of("diff", a, a, "--rtol", "1e-3")
    text_of("diff", a, b, "--rtol", "1e-3", status=1)


def test_the_values_of_a_sparse_tensor_do_get_it(save, tmp_path):
    text_of("diff", save(sparse_at(9)), save(sparse_at(9) * 1.0001), "--rtol", "1e-3")
    text_of("check", save(sparse_at(99_999)), "--fits", "float16")
    for stem, x in {"a": sparse_at(5000), "b": sparse_at(5001), "c": sparse_at(5000) * 2}.items():
        scipy.sparse.save_npz(tmp_path / stem, scipy.sparse.csr_array(x.to_dense()))
    text_of("diff", tmp_path / "a.npz", tmp_path / "b.npz", "--atol", "1", status=1)
    text_of("diff", tmp_path / "a.npz", tmp_path / "c.npz", "--atol", "1")


@pytest.mark.parametrize("fields", [[("y", "f4"), ("x", "f4")], [("x", "i4"), ("y", "f4")], "V8"])
def test_records_with_equal_bytes_but_other_fields(save, tmp_path, fields):
    x = np.array([(1, 2)], [("x", "f4"), ("y", "f4")])
    a, b = save(x, "npz"), save(x.view(fields), "npz")
    assert rows_of("diff", a, b, status=1)["w"]["status"] == "other_dtype"
    assert rows_of("verify", b, save_manifest(a, tmp_path), status=1)["w"]["status"] == "changed"
    assert rows_of("hash", a) == rows_of("hash", b)
    assert rows_of("dups", save_as("npz", {"a": x, "b": x.view(fields)}, tmp_path)) == {}


def test_a_complex_number_whose_magnitude_overflows_is_finite(save):
    huge = 1.5e308 + 1.5e308j
    text_of("check", path := save(np.array([huge, 1])), "--fits", "float64")
    row = rows_of("check", save(np.array([huge, math.inf])), status=1)["w"]
    assert (row["inf_count"], row["first_nonfinite"]) == (1, 1)
    text_of("diff", save(np.array([huge / 2, 1])), path, "--rtol", "1e-3", status=1)


@pytest.mark.skipif(not HAS_LONG_DOUBLE, reason="long double is float64 here")
def test_long_doubles_beyond_float64(save):
    x = np.longdouble(["1e400", "1e-400"])
    text_of("check", path := save(x))
    assert rows_of("stats", path)["w"]["zero_count"] == 0
    assert rows_of("check", path, "--fits", "float64", status=1)["w"]["overflow_count"] == 1
    assert rows_of("diff", path, save(x * [1, 2]), "--rtol", "0.1", status=1)["w"]["at"] == [1]
    text_of("diff", path, save(x * 1.01), "--rtol", "0.1")


@pytest.mark.parametrize("form", ["npz", "compressed.npz"])
@pytest.mark.parametrize("x", [np.arange(9.0), np.array(["text"])], ids=["numbers", "text"])
def test_a_wrong_checksum_in_an_npz(save, tmp_path, form, x):
    manifest = save_manifest(path := save(x, form), tmp_path)
    with np.load(path) as archive:
        checksum = archive.zip.getinfo("w.npy").CRC.to_bytes(4, "little")
    path.write_bytes(path.read_bytes().replace(checksum, bytes(4)))
    for command, *more in (["check"], ["stats"], ["hash"], ["verify", manifest], ["diff", path]):
        assert "checksum is wrong" in error_of(command, path, *more)


def test_statistics_in_pieces_agree_with_those_of_the_whole(save):
    x = np.random.default_rng(0).normal(1e6, 1, 2 * PIECE + 5)
    x[PIECE + 7], x[-1] = np.inf, np.nan
    row, want = rows_of("stats", save(x, "big-endian.npz"))["w"], tenfold.stats(x)
    for field in list(row)[3:]:
        assert row[field] == pytest.approx(getattr(want, field), rel=1e-12), field
