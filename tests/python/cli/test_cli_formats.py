"""The command gives one answer for one set of tensors, and refuses damage, in every format."""

import numpy as np
import pytest

import tenfold
from checkpoint_support import PIECE, WRITERS, read_through, replace_once, save_as
from cli_support import error_of, json_of, rows_of, save_manifest, text_of
from tenfold.checkpoint import CheckpointError

RNG = np.random.default_rng(0)
LONG = RNG.integers(-50, 50, (1100, 1000)).astype(np.float32)
TENSORS = {
    "long": LONG,
    "слой.0.вес": RNG.normal(size=(5, 7)).astype(np.float16),
    "層/重み 🙂": RNG.integers(-9, 9, (2, 3, 4)),
    "scalar": np.array(0.25),
    "empty": np.zeros((0, 3), np.int32),
}
SMALL = {"w": np.arange(6, dtype=np.float32).reshape(2, 3)}
FOLDERS = ["shards", "bin-shards", "gguf-parts"]
FILES = [form for form in WRITERS if form not in [*FOLDERS, "distributed"]]


def assert_close(row, want, tolerance):
    """Only the sums may differ, by rounding."""
    sums = {key: pytest.approx(want[key], rel=tolerance, abs=0) for key in ("mean", "std", "norm2")}
    assert row == want | sums


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_answers(tmp_path, form):
    reference = save_as("safetensors", TENSORS, tmp_path, "reference")
    (path := tmp_path / "link").symlink_to(save_as(form, TENSORS, tmp_path))

    hashes = json_of("hash", path)
    assert hashes == json_of("hash", reference)
    assert {row["name"]: row["fingerprint"] for row in hashes["tensors"]} == {
        name: tenfold.fingerprint(x) for name, x in TENSORS.items()
    }
    assert text_of("verify", path, save_manifest(reference, tmp_path)).startswith("ok")
    assert {row["status"] for row in rows_of("diff", path, reference).values()} == {"equal"}
    got, want = rows_of("stats", path), rows_of("stats", reference)
    assert_close(got.pop("long"), want.pop("long"), 1e-5)
    assert got == want


@pytest.mark.parametrize("form", ["safetensors", "npz", "fortran.npz", "pt", "legacy.pt", "gguf"])
def test_a_bit_flipped_in_the_file_is_found(tmp_path, form):
    tensors = TENSORS | {"long": LONG.copy()}
    tensors["long"][1090, 7] = marked = np.float32(0.123)
    good, bad = (save_as(form, tensors, tmp_path, stem) for stem in ("good", "bad"))
    replace_once(bad, marked.tobytes(), (marked.view(np.uint32) ^ 1).tobytes())

    assert list(rows_of("verify", bad, save_manifest(good, tmp_path), status=1)) == ["long"]
    row = rows_of("diff", good, bad, status=1)["long"]
    assert (row["differing"], row["at"], row["max_gap"]) == (1, [1090, 7], np.spacing(marked))


AWKWARD_VALUES = {
    "far from zero": lambda x: 1e6 + x,
    "far from zero in float32": lambda x: (1e6 + x).astype(np.float32),
    "huge": lambda x: np.where(np.arange(x.size) < PIECE, 1e305, -1e305),
    "tiny": lambda x: x * 1e-300,
    "constant": lambda x: np.full(x.size, 1000.1),
    "a piece of NaN": lambda x: np.where(np.arange(x.size) // PIECE == 1, np.nan, x),
    "complex": lambda x: x + 2j,
}


@pytest.mark.parametrize("make", AWKWARD_VALUES.values(), ids=AWKWARD_VALUES)
def test_statistics_in_pieces_match_those_of_the_whole(tmp_path, make):
    tensors = {"w": make(np.random.default_rng(1).normal(3, 1, 2 * PIECE + 999))}
    whole, pieces = (
        rows_of("stats", save_as(form, tensors, tmp_path))["w"]
        for form in ("npz", "big-endian.npz")
    )
    tolerance = 1e-5 if tensors["w"].dtype == np.float32 else 1e-10
    assert_close(pieces, whole, tolerance)


def small_file(form, folder):
    if form != "npy":
        return save_as(form, SMALL, folder)
    np.save(folder / "model.npy", SMALL["w"])
    return folder / "model.npy"


@pytest.mark.parametrize("form", [*FILES, "npy"])
def test_a_truncated_file(tmp_path, form):
    path = small_file(form, tmp_path)
    content = path.read_bytes()
    for length in (12, len(content) // 2, len(content) - 10):
        path.write_bytes(content[:length])
        line = error_of("hash", path)
        assert line.startswith(f"tenfold: {path}: ")
        assert "truncated" in line.removeprefix(f"tenfold: {path}")


@pytest.mark.parametrize("form", ["npy", "awkward.npz", "pt", "legacy.pt", "arrays.pt", "gguf"])
def test_any_damaged_byte_is_read_or_refused(tmp_path, form):
    path = small_file(form, tmp_path)
    content, refused = path.read_bytes(), 0
    for position in range(len(content)):
        damaged = bytearray(content)
        damaged[position] ^= (0x01, 0x80, 0xFF)[position % 3]
        (path := tmp_path / str(position)).write_bytes(damaged)
        try:
            read_through(path)
        except CheckpointError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("form", FOLDERS)
def test_a_missing_shard_and_one_that_is_a_pointer(tmp_path, form):
    folder = save_as(form, TENSORS, tmp_path)
    [shard] = folder.glob("*-00002-of-*")
    shard.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 9\n")
    assert f"{shard}: a Git LFS pointer" in error_of("stats", folder)
    shard.unlink()
    assert f"missing shard '{shard.name}'" in error_of("stats", folder)


class Deletes:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.unlink, ()


@pytest.mark.parametrize("command", ["stats", "check", "hash", "dups", "verify", "diff"])
def test_every_command_refuses_a_lying_header_and_code(tmp_path, command):
    good = save_as("npz", SMALL, tmp_path)
    rest = {"verify": [save_manifest(good, tmp_path)], "diff": [good]}.get(command, [])
    lying = save_as("safetensors", SMALL, tmp_path)
    replace_once(lying, b"[2,3]", b"[9,3]")
    assert "does not match its 24 bytes" in error_of(command, lying, *rest)
    code = save_as("arrays.pt", {"w": Deletes(good)}, tmp_path)
    assert "wants to run code" in error_of(command, code, *rest)
    assert good.exists()
