"""`tenfold hash`, `verify` and `dups`."""

import json
import os

import numpy as np
import pytest
import torch

import tenfold
from checkpoint_support import FIRST, INDEX, SECOND, index_of, save_as, write_files
from cli_support import error_of, json_of, rows_of, save_manifest, text_of

A, B = np.float32([1, 2]), np.int8([[3], [4]])
TENSORS = {"b": A, "é": B, "a.weight": np.float32([2, 1])}
WHOLE = "tf1:74b1bc9483fb44da"


@pytest.fixture
def path(tmp_path):
    return save_as("safetensors", TENSORS, tmp_path)


@pytest.fixture
def manifest(tmp_path, path):
    return save_manifest(path, tmp_path)


def test_the_whole_fingerprint_follows_its_definition_and_never_changes(path):
    joined = b"".join(
        len(name).to_bytes(8, "little")
        + name
        + tenfold.fingerprint(TENSORS[name.decode()]).encode()
        for name in sorted(name.encode() for name in TENSORS)
    )
    assert tenfold.fingerprint(np.frombuffer(joined, np.uint8)) == WHOLE
    document = json_of("hash", path)
    assert (document["version"], document["fingerprint"]) == (1, WHOLE)
    row = {"name": "é", "dtype": "int8", "shape": [2, 1], "fingerprint": tenfold.fingerprint(B)}
    assert document["tensors"][-1] == row
    assert text_of("hash", path).splitlines()[-1] == f"3 tensors together: {WHOLE}"


def test_the_whole_fingerprint_covers_names_and_contents(tmp_path):
    variants = [{}, {"a": A}, {"b": A}, {"a": A, "b": B}, {"a": B, "b": A}, {"a": A[None]}]
    found = {json_of("hash", save_as("npz", x, tmp_path))["fingerprint"] for x in variants}
    assert len(found) == len(variants)


def test_a_filtered_hash_is_that_of_the_tensors_kept(tmp_path, path):
    part = save_as("npz", {"b": A}, tmp_path)
    assert json_of("hash", path, "--filter", "b") == json_of("hash", part)


def test_verify_names_what_changed_is_missing_or_is_extra(tmp_path, manifest):
    other = save_as("pt", {"b": A.copy().view(np.int32), "é": B, "new": A}, tmp_path)
    rows = rows_of("verify", other, manifest, status=1)
    statuses = [(name, row["status"]) for name, row in rows.items()]
    assert statuses == [("a.weight", "missing"), ("b", "changed"), ("new", "extra")]
    assert rows["b"]["expected"] == tenfold.fingerprint(A) != rows["b"]["fingerprint"]
    summary = text_of("verify", other, manifest, status=1).splitlines()[-1]
    assert summary.startswith("4 tensors: 1 changed, 1 extra, 1 missing; ")
    assert "hash again" in summary
    assert rows_of("verify", other, manifest, "--filter", "é") == {}


def test_verify_tests_the_whole_fingerprint_too(path, manifest):
    manifest.write_text(manifest.read_text().replace(WHOLE, tenfold.fingerprint(A)))
    assert "the whole does not" in text_of("verify", path, manifest, status=1)
    assert json_of("verify", path, manifest, status=1) == {"ok": False, "tensors": []}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_manifest_saved_by_an_editor_or_powershell(path, manifest, encoding, newline):
    text = json.dumps(json.loads(manifest.read_text()), indent=4, ensure_ascii=False)
    manifest.write_text(text + "\n", encoding, newline=newline)
    assert text_of("verify", path, manifest) == "ok: 3 tensors, as in the manifest\n"


def test_a_manifest_from_a_pipe(path, manifest):
    reader, writer = os.pipe()
    os.write(writer, manifest.read_bytes())
    os.close(writer)
    text_of("verify", path, f"/dev/fd/{reader}")
    os.close(reader)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "manifest version 2"),
        ('"version": 1,', "", "not a manifest"),
        ("\n]}", "", "not valid JSON"),
        ('"name": "b"', '"name": "a.weight"', "duplicate name 'a.weight'"),
        ('"name": "b"', '"name": 2', "expected name"),
        ("[2, 1]", '"2x1"', "bad shape"),
        ("tf1:", "tf2:", "bad fingerprint"),
    ],
)
def test_a_bad_manifest(path, manifest, old, new, cause):
    manifest.write_text(manifest.read_text().replace(old, new))
    line = error_of("verify", path, manifest)
    assert line.startswith(f"tenfold: {manifest}: ")
    assert cause in line


def test_dups_counts_copies_but_not_shared_storage(tmp_path):
    big, small = torch.arange(100.0), torch.ones(2)
    content = {"a": small, "b": big, "c": small.clone(), "d": big.clone(), "e": big[:]}
    content |= {"other order": big.flip(0), "other shape": big[None]}
    content |= {"other type": big.clone().view(torch.int32), "no": big[:0], "nothing": big[:0]}
    torch.save(content, path := tmp_path / "model.pt")
    document = json_of("dups", path)
    got = [(row["name"], row["group"], row["wasted_bytes"]) for row in document["tensors"]]
    assert got == [("a", 2, 0), ("b", 1, 0), ("c", 2, 8), ("d", 1, 400), ("e", 1, 0)]
    assert document["wasted_bytes"] == 408
    _, *rows, summary = text_of("dups", path).splitlines()
    assert [row.split()[0] for row in rows] == ["b", "d", "e", "a", "c"]
    assert summary == "2 groups of identical tensors, wasting 408 bytes"


def test_dups_without_any(path):
    assert text_of("dups", path) == "no two tensors are identical\n"
    assert json_of("dups", path) == {"wasted_bytes": 0, "tensors": []}


# As the first release wrote it, for tensors "a" and "b" of two float32 ones.
RELEASED_MANIFEST = """{"version": 1, "fingerprint": "tf1:551a590025c4edce", "tensors": [
  {"name": "a", "dtype": "float32", "shape": [2], "fingerprint": "tf1:57a8922409d06330"},
  {"name": "b", "dtype": "float32", "shape": [2], "fingerprint": "tf1:57a8922409d06330"}
]}
"""
SHARDS = {FIRST: ["a"], SECOND: ["b"], INDEX: index_of(a=FIRST, b=SECOND)}
# Folders for which it wrote that, and the weights that it left out.
COVERED = {
    "shards": (SHARDS, []),
    "a module": ({**SHARDS, "2_Dense/model.safetensors": ["w"]}, ["2_Dense/w"]),
    "a head": ({"model.safetensors": ["a"], "head.safetensors": ["b"]}, []),
    "two namings": ({"model.safetensors": ["a"], "consolidated.safetensors": ["b"]}, []),
    "two models": (
        {"pytorch_model.bin": ["a", "b"], "pytorch_model_1.bin": ["a"]},
        ["pytorch_model_1.bin/a"],
    ),
}


@pytest.fixture
def released(tmp_path):
    return write_files(tmp_path, {"released.json": RELEASED_MANIFEST}) / "released.json"


def test_a_released_manifest_of_a_file(tmp_path, released):
    write_files(tmp_path, {"model.safetensors": ["a", "b"]})
    text_of("verify", tmp_path / "model.safetensors", released)
    assert text_of("hash", tmp_path / "model.safetensors", "--json") == RELEASED_MANIFEST


@pytest.mark.parametrize(("files", "extra"), COVERED.values(), ids=COVERED)
def test_a_released_manifest_of_a_folder(tmp_path, released, files, extra):
    rows = rows_of("verify", write_files(tmp_path, files), released, status=len(extra))
    assert {name: row["status"] for name, row in rows.items()} == dict.fromkeys(extra, "extra")


@pytest.mark.parametrize("left", [[], ["a"]])
def test_a_stale_copy_cannot_stand_in_for_lost_tensors(tmp_path, released, left):
    write_files(tmp_path, {"model.safetensors": left, "pytorch_model.bin": ["a", "b"]})
    assert rows_of("verify", tmp_path, released, status=1)["b"]["status"] == "missing"
