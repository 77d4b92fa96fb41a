"""Reading checkpoints: good ones written by the safetensors library, and damaged ones."""

import json
import os
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save, save_file

from checkpoint_support import FIRST, INDEX, SECOND, assert_refused, names, stored_bytes
from tenfold.checkpoint import CheckpointError, load

ONES = np.ones(4, np.float32)
DTYPES = [
    *map(np.dtype, ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8")),
    *map(np.dtype, (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)),
]


def framed(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(**changes):
    return {"dtype": "F32", "shape": [2], "data_offsets": [0, 8], **changes}


def one_tensor(**changes):
    return framed({"w": entry(**changes)}, bytes(8))


def write_index(folder, **weight_map):
    (folder / INDEX).write_text(json.dumps({"weight_map": weight_map}))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.fixture
def sharded(tmp_path):
    folder = tmp_path / "sharded"
    folder.mkdir()
    save_file({"c": 3 * ONES, "a": ONES}, folder / FIRST)
    save_file({"b": 2 * ONES}, folder / SECOND)
    write_index(folder, c=FIRST, b=SECOND, a=FIRST)
    return folder


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (3, 5), (1,) * 64])
def test_reads_every_dtype_and_shape(path, dtype, shape):
    want = np.asarray(np.random.default_rng(0).integers(0, 9, shape)).astype(dtype)
    save_file({"w": want}, path, metadata={"format": "pt"})
    [tensor] = load(path)
    assert (tensor.name, tensor.dtype, tensor.shape) == ("w", dtype.name, shape)
    assert (tensor.array.dtype, tensor.array.shape) == (dtype, shape)
    assert tensor.array.tobytes() == stored_bytes(tensor) == want.tobytes()


def test_lists_a_type_that_tenfold_lacks(path):
    scales = np.ones(3, ml_dtypes.float8_e8m0fnu)
    save_file({"scales": scales}, path)
    [tensor] = load(path)
    assert (tensor.dtype, tensor.shape, tensor.array) == ("float8_e8m0fnu", (3,), None)
    assert stored_bytes(tensor) == scales.tobytes()


def test_maps_the_file_instead_of_copying_it(path):
    save_file({"w": ONES}, path)
    [tensor] = load(path)
    with path.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(np.float32(7).tobytes())
    assert tensor.array.tolist() == [1, 1, 1, 7]
    assert not tensor.array.flags.writeable


def test_sorts_names_in_any_script(path):
    want = ["", "a\nb", "z", "вес", "وزن", "重み", "🙂"]
    save_file(dict.fromkeys(reversed(want), ONES), path)
    assert names(path) == want


def test_a_checkpoint_may_hold_no_tensors(path):
    save_file({}, path)
    assert load(path) == []


@pytest.mark.parametrize("length", [0x7B, 0x7B20, 0x7B0A])
def test_an_unaligned_header_whose_length_looks_like_json(path, length):
    header = json.dumps({"w": entry()}).encode().ljust(length)
    path.write_bytes(framed(header, ONES[:2].tobytes()))
    assert load(path)[0].array.tolist() == [1, 1]


def test_format_is_told_by_content(sharded):
    assert names((sharded / INDEX).rename(sharded / "index.safetensors")) == ["a", "b", "c"]
    assert names((sharded / SECOND).rename(sharded / "weights.json")) == ["b"]


@pytest.mark.parametrize(
    ("code", "shape", "size", "want"),
    [
        ("F4", [2, 3], 3, ("safetensors_f4", (2, 3))),
        ("F6_E2M3", [2, 4], 6, ("safetensors_f6_e2m3", (2, 4))),
        ("F3_NEW", [8], 3, ("safetensors_f3_new", (8,))),
    ],
)
def test_a_type_that_no_library_names_keeps_its_code(path, code, shape, size, want):
    declared = entry(dtype=code, shape=shape, data_offsets=[0, size])
    path.write_bytes(framed({"w": declared}, b"abcdef"[:size]))
    [tensor] = load(path)
    assert (tensor.dtype, tensor.shape, stored_bytes(tensor)) == (*want, b"abcdef"[:size])


GOOD = save({"w": ONES})
DAMAGED = {
    "empty": (b"", "empty"),
    "cut in the length": (GOOD[:5], "truncated"),
    "cut in the header": (GOOD[:20], "truncated"),
    "cut in the data": (GOOD[:-1], "'w': truncated"),
    "trailing bytes": (GOOD + b"xx", "last 2 bytes"),
    "huge length": (b"\xff" * 8 + GOOD[8:], "bad header length"),
    "zeros": (bytes(64), "not valid JSON"),
    "text": (b"some notes about a model", "not a safetensors file"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "web page": (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
    "zip": (b"PK\x03\x04" + bytes(30), "zip archive"),
    "bad json": (framed(b'{"w": '), "not valid JSON"),
    "bad utf-8": (framed(b'{"\xff": 1}'), "not valid JSON"),
    "not an object": (framed([1]), "not a JSON object"),
    "deep header": (framed(b'{"w":' + b"[" * 200_000), "nested too deeply"),
    "deep index": (b'{"w":' + b"[" * 200_000, "nested too deeply"),
    "duplicate": (framed(b'{"w": {}, "w": {}}'), "duplicate name 'w'"),
    "entry": (framed({"a\nb": 3}), "expected dtype"),
    "dtype": (one_tensor(dtype=["F32"]), "bad dtype"),
    "no shape": (one_tensor(shape=None), "bad shape"),
    "negative shape": (one_tensor(shape=[-1, -2]), "bad shape"),
    "float shape": (one_tensor(shape=[2.0]), "bad shape"),
    "bool shape": (one_tensor(shape=[True, 2]), "bad shape"),
    "rank": (one_tensor(shape=[1] * 64 + [2]), "rank 65"),
    "wrong size": (one_tensor(shape=[3]), "does not match its 8 bytes"),
    "wrapping size": (one_tensor(shape=[2**62 + 2]), "too large"),
    "huge and empty": (one_tensor(shape=[0, 2**62, 2**62], data_offsets=[0, 0]), "too large"),
    "one offset": (one_tensor(data_offsets=[8]), "bad data_offsets"),
    "reversed offsets": (one_tensor(data_offsets=[8, 0]), "bad data_offsets"),
    "negative offset": (one_tensor(data_offsets=[-8, 0]), "bad data_offsets"),
    "gap": (one_tensor(shape=[1], data_offsets=[4, 8]), "gap"),
    "overlap": (framed({"a": entry(), "b": entry()}, bytes(8)), "overlap"),
    "text before an index": (b'```json\n{"weight_map": {}}', "not a safetensors file"),
    "config": (b'{"hidden_size": 8}', "weight_map"),
}


@pytest.mark.parametrize(("content", "cause"), DAMAGED.values(), ids=DAMAGED)
def test_refuses_a_damaged_file(path, content, cause):
    path.write_bytes(content)
    assert_refused(path, cause)


def test_refuses_a_header_too_large_to_decode(path):
    path.write_bytes((2**30).to_bytes(8, "little") + b"{")
    os.truncate(path, 2**30 + 8)
    assert_refused(path, "over the limit")


def test_any_damaged_header_byte_is_read_or_refused(path):
    refused = 0
    for position in range(len(GOOD) - ONES.nbytes):
        for byte in b'\0\xff"9-[':
            path.write_bytes(GOOD[:position] + bytes([byte]) + GOOD[position + 1 :])
            try:
                assert len(load(path)) == 1
            except CheckpointError:
                refused += 1
    assert refused > 0


def test_refuses_what_is_not_a_file(tmp_path, path):
    assert_refused(path, "no such file")
    assert_refused("", "no such file", "''")
    assert_refused(tmp_path, "no file of tensors")
    path.mkdir()
    write_index(tmp_path, w=path.name)
    assert_refused(tmp_path, "is a directory", path)
    os.mkfifo(tmp_path / "fifo")
    assert_refused(tmp_path / "fifo", "not a regular file")
    (tmp_path / "loop").symlink_to("loop")
    assert_refused(tmp_path / "loop", "symbolic links")


def test_refuses_an_unreadable_file(path):
    path.write_bytes(GOOD)
    # A mock, because permissions do not stop root.
    with mock.patch("builtins.open", side_effect=PermissionError(13, "Permission denied")):
        assert_refused(path, "permission denied")


def test_reads_shards_by_index_or_folder(sharded):
    save_file({"a": ONES}, sharded / "consolidated.safetensors")  # the index decides
    for source in (sharded, sharded / INDEX):
        assert [(t.name, t.array[0]) for t in load(source)] == [("a", 1), ("b", 2), ("c", 3)]


def test_reads_a_folder_without_an_index(tmp_path):
    for file, name in [("model", "a"), ("model.fp16", "a"), ("._model", "a"), ("head", "b")]:
        save_file({name: ONES}, tmp_path / f"{file}.safetensors")
    assert names(tmp_path) == ["a", "head.safetensors/b"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_reads_an_index_that_an_editor_saved(sharded, encoding):
    text = json.dumps(json.loads((sharded / INDEX).read_text()), indent=2)
    (sharded / INDEX).write_text(f"\n{text}\n", encoding, newline="\r\n")
    assert names(sharded) == ["a", "b", "c"]


def test_follows_symlinks(tmp_path, sharded):
    for file in list(sharded.iterdir()):  # as the Hugging Face cache stores them
        file.symlink_to(file.rename(tmp_path / f"blob-{file.name}"))
    (tmp_path / "to-index").symlink_to(sharded / INDEX)
    (tmp_path / "to-folder").symlink_to(sharded)
    for source in (sharded, tmp_path / "to-index", tmp_path / "to-folder"):
        assert names(source) == ["a", "b", "c"]


def test_refuses_a_missing_shard(sharded):
    (sharded / SECOND).unlink()
    assert_refused(sharded / INDEX, f"missing shard '{SECOND}'")
    (sharded / INDEX).unlink()
    assert_refused(sharded, f"missing shard '{SECOND}'")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD[:-1], "truncated"),
        (GOOD, "lacks tensor 'b'"),
        (json.dumps({"weight_map": {"b": SECOND}}).encode(), "must be a file of tensors"),
    ],
    ids=["truncated", "absent tensor", "another index"],
)
def test_names_the_bad_shard(sharded, content, cause):
    (sharded / SECOND).write_bytes(content)
    assert_refused(sharded, cause, sharded / SECOND)


@pytest.mark.parametrize("shard", ["../w.safetensors", "/w.safetensors", "a\0b", 3, ["x"]])
def test_refuses_a_shard_outside_the_folder(tmp_path, shard):
    write_index(tmp_path, w=shard)
    assert_refused(tmp_path / INDEX, "not a file in the index's folder")
