"""Reading .npy and .npz files that NumPy wrote."""

import tempfile
import zipfile

import numpy as np
import pytest

from checkpoint_support import (
    PIECE,
    assert_holds,
    assert_refused,
    names,
    replace_once,
    save_as,
    stored_bytes,
)
from tenfold.checkpoint import load

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
CODES = [
    "?",
    "i1",
    "i2",
    "i4",
    "i8",
    "u1",
    "u2",
    "u4",
    "u8",
    "f2",
    "f4",
    "f8",
    "c8",
    "c16",
    "M8[s]",
]


@pytest.fixture
def npy(tmp_path):
    return tmp_path / "x.npy"


@pytest.fixture
def npz(tmp_path):
    return tmp_path / "x.npz"


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_every_type_shape_and_order(npy, npz, byte_order, order):
    want = {}
    for code in CODES:
        for shape in [(), (0,), (3, 0, 2), (7,), (3, 1, 5), (2, 3, 4)]:
            values = np.random.default_rng(0).integers(0, 99, shape)
            want[f"{code}{shape}"] = x = np.array(values, order=order).astype(byte_order + code)
            np.save(npy, x)
            assert_holds(npy, {"arr_0": x})
    for save in (np.savez, np.savez_compressed):
        save(npz, **want)
        assert_holds(npz, want)


@pytest.mark.parametrize("shape", [(2, PIECE + 3), (1031, 1033), (3, 2, PIECE // 2 + 1)])
def test_a_long_array_in_the_least_convenient_form(tmp_path, shape):
    want = {"w": (np.arange(np.prod(shape)) % 251).reshape(shape)}
    assert_holds(save_as("awkward.npz", want, tmp_path), want)


def test_says_so_if_there_is_nowhere_to_unpack(tmp_path, monkeypatch):
    path = save_as("awkward.npz", {"w": np.zeros((3, PIECE))}, tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert_refused(path, "cannot unpack a tensor into TMPDIR")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_of_the_header(npy, version):
    with npy.open("wb") as file:
        np.lib.format.write_array(file, X, version)
    assert_holds(npy, {"arr_0": X})


def test_arrays_saved_one_after_another(npy):
    with npy.open("wb") as file:
        np.save(file, X)
        np.save(file, X[0])
    assert_holds(npy, {"arr_0": X, "arr_1": X[0]})


def test_strings_and_records_are_little_endian_bytes(npz):
    text = np.array(["ab", "重み"], "<U2")
    records = np.array([(1, (2, 3))], [("a", "<i2"), ("b", "<f4", 2)])
    mixed = records.astype([("a", "<i2"), ("b", ">f4", 2)])
    np.savez(npz, text=text.astype(">U2"), records=mixed, void=np.zeros(3, "V0"))
    got = {tensor.name: (tensor.dtype, stored_bytes(tensor)) for tensor in load(npz)}
    assert got == {
        "text": ("str64", text.tobytes()),
        "records": ("void80", records.tobytes()),
        "void": ("void", b""),
    }


def test_objects_stop_the_read_unless_they_are_left_out(npz):
    np.savez(npz, w=X, settings={"rate": 0.1})
    assert_refused(npz, "'settings': it holds pickled Python objects")
    assert [tensor.name for tensor in load(npz, lambda name: name != "settings")] == ["w"]


def test_other_members_of_an_archive(npz):
    np.savez(npz)
    assert names(npz) == []
    with zipfile.ZipFile(npz, "a") as archive:
        archive.writestr("notes.txt", "trained for a week")
    assert_refused(npz, "neither an .npz file nor one from torch.save")
    with zipfile.ZipFile(npz, "a") as archive:
        archive.writestr("__MACOSX/._w.npy", "shadow")
        with archive.open("layer/w", "w") as member:
            np.save(member, X)
    assert_holds(npz, {"layer/w": X})
    with zipfile.ZipFile(npz, "a") as archive:
        archive.writestr("broken.npy", "")
    assert_refused(npz, "'broken': truncated")


def test_a_damaged_compressed_member(npz):
    np.savez_compressed(npz, w=np.random.default_rng(0).integers(0, 256, PIECE, np.uint8))
    content = bytearray(npz.read_bytes())
    content[PIECE // 2] ^= 1
    npz.write_bytes(content)
    assert_refused(npz, "member 'w.npy' is damaged")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"(2, 3, 4)", b"(2, 3, 5)", "does not match its 96 bytes"),
        (b"(2, 3, 4)", b"(2, 3, 3)", "does not match its 96 bytes"),
        (b"(2, 3, 4)", b"(-2,-3,4)", "bad shape"),
        (b"<f4", b"<z4", "bad .npy header"),
        (b"NUMPY\x01", b"NUMPY\x07", "header"),
    ],
)
def test_a_wrong_header(npy, old, new, cause):
    np.save(npy, X)
    replace_once(npy, old, new)
    assert_refused(npy, cause)


def test_a_type_that_is_itself_an_array(npy):
    with npy.open("wb") as file:
        header = {"descr": (">f2", (2,)), "fortran_order": False, "shape": (3,)}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(bytes(12))
    assert_refused(npy, "its type is itself an array")
