"""A file beyond one of the limits in docs/limits.md is refused at once, and others cost little."""

import json
import os
import pickle
import struct
import zipfile

import numpy as np
import pytest
import torch

from checkpoint_support import index_of, names, save_as, write_files
from cli_support import error_of, run_capped, text_of
from tenfold.checkpoint import limits

X = torch.ones(2)


def gguf_header(tensors, keys):
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, keys)


def gguf_array(kind, count):
    return gguf_header(0, 1) + struct.pack("<QsIIQ", 1, b"k", 9, kind, count)


def safetensors_header(dtype, shape):
    text = json.dumps({"w": {"dtype": dtype, "shape": shape, "data_offsets": [0, 0]}}).encode()
    return struct.pack("<Q", len(text)) + text


def nested_key(step, depth):
    """A pickle of a dict whose key is a tuple, wrapped again and again."""
    return b"\x80\x02})" + step * depth + pickle.NONE + pickle.SETITEM + pickle.STOP


# Each is followed by a GiB of zeros, if it is to be taken for the start of a long header.
STARTS = {
    "GGUF tensors": (gguf_header(500_001, 0), "over the limit of 500000"),
    "GGUF keys": (gguf_header(0, 500_001), "over the limit of 500000"),
    "GGUF strings": (gguf_array(8, 10**8), "over the limit of 100000000"),
    "GGUF arrays": (gguf_array(9, 10**7), "over the limit of 100000000"),
    "pickle's line": (b"\x80\x02I", "its pickle is damaged"),
}
FILES = {
    "empty but vast": (safetensors_header("U8", [0, 2**58 + 1]), "the limit is 2**58"),
    "vast, of an unknown type": (safetensors_header("NEW", [2**40, 2**40]), "the limit is 2**58"),
    "a type's name": (safetensors_header("\ud800", [0]), "bad dtype"),
    "deep key": (nested_key(pickle.TUPLE1, 300_000), "key that is too large"),
    "doubling key": (nested_key(pickle.DUP + pickle.TUPLE2, 60), "key that is too large"),
    "a count of 6000 digits": (
        b"\x80\x02" + pickle.dumps(2**20_000, 2)[2:-1] + pickle.BINPERSID + pickle.STOP * 2,
        "an integer of 20001 bits",
    ),
    "zip members": (
        b"PK\x03\x04" + struct.pack("<4s28xQ58x", b"PK\x06\x06", 500_001),
        "500001 members",
    ),
}


@pytest.mark.parametrize("name", STARTS | FILES)
def test_a_header_beyond_a_limit(tmp_path, name):
    content, cause = (STARTS | FILES)[name]
    (path := tmp_path / "file").write_bytes(content)
    if name in STARTS:
        os.truncate(path, 2**30)
    assert cause in error_of("hash", path)


@pytest.mark.parametrize("form", ["safetensors", "shards", "npz", "pt", "gguf-parts"])
def test_the_number_of_tensors(tmp_path, monkeypatch, form):
    path = save_as(form, {name: np.ones(2, np.float32) for name in "abcdef"}, tmp_path)
    (manifest := tmp_path / "manifest").write_text(text_of("hash", path, "--json"))
    monkeypatch.setattr(limits, "MAX_TENSORS", 6)
    text_of("verify", path, manifest)
    monkeypatch.setattr(limits, "MAX_TENSORS", 5)
    assert "6 tensors, over the limit of 5" in error_of("stats", path)
    assert f"{manifest}: 6 tensors, over the limit" in error_of("verify", path, manifest)


def test_a_view_that_expands_its_storage(tmp_path):
    path = save_as("arrays.pt", {"most": X.expand(2**29, 2), "vast": X.expand(2**50, 2)}, tmp_path)
    assert "'vast': it expands its storage" in error_of("stats", path)
    text_of("dups", path, "--exclude", "vast")


def test_many_tensors_deep_in_a_pickle(tmp_path):
    tensors = [X] * 2000
    for _ in range(200):
        tensors = [tensors]
    assert "nested too deeply" in error_of("stats", save_as("arrays.pt", tensors, tmp_path))


def test_a_tuple_is_a_key(tmp_path):
    assert names(save_as("arrays.pt", {(1, (2, "a")): X}, tmp_path)) == ["(1, \"(2, 'a')\")"]


def refusal_under_caps(*argv):
    status, out, err = run_capped(*argv)
    assert (status, out) == (2, ""), err
    return err


def output_under_caps(*argv):
    status, out, err = run_capped(*argv)
    assert (status, err) == (0, "")
    return out


def test_many_views_that_each_expand_within_the_limit(tmp_path):
    views = [[X.expand(2**28, 2)] * 100] * 100
    assert "over the limit" in refusal_under_caps("hash", save_as("arrays.pt", views, tmp_path))


def test_many_names_for_one_large_tensor(tmp_path):
    views = [[torch.zeros(2**22)] * 100] * 100
    assert "over the limit" in refusal_under_caps("hash", save_as("arrays.pt", views, tmp_path))


def test_a_long_key_in_many_names(tmp_path):
    path = save_as("arrays.pt", {"k" * 60_000: [[X] * 400] * 400}, tmp_path)
    assert "names, over the limit" in refusal_under_caps("hash", path)


@pytest.fixture(scope="module")
def entries():
    return b",".join([b'"%x":0' % i for i in range(8_000_000)])


@pytest.mark.parametrize("kind", ["header", "metadata", "index", "manifest"])
def test_millions_of_entries_in_json(tmp_path, entries, kind):
    wrapper = {"header": b"{%b}", "metadata": b'{"__metadata__":{%b}}'}.get(kind)
    text = (wrapper or b'{"weight_map":{%b}}') % entries
    (path := tmp_path / "file").write_bytes(
        struct.pack("<Q", len(text)) + text if wrapper else text
    )
    argv = ["verify", path, path] if kind == "manifest" else ["hash", path]
    assert "over the limit" in refusal_under_caps(*argv)


@pytest.mark.parametrize("form", ["npz", "compressed.npz"])
def test_a_long_npy_header(tmp_path, form):
    x = np.zeros(1, [(f"field number {i}", "u1") for i in range(20_000)])
    with pytest.warns(UserWarning, match="format 2.0"):
        path = save_as(form, {"w": x}, tmp_path)
    assert ".npy header, over the limit of 262144" in refusal_under_caps("hash", path)


@pytest.mark.parametrize(("count", "has_index"), [(1100, True), (4000, False)])
def test_more_shards_than_descriptors(tmp_path, count, has_index):
    homes = {f"w{i}": f"model-{i + 1:05}-of-{count:05}.safetensors" for i in range(count)}
    write_files(tmp_path, {shard: [name] for name, shard in homes.items()})
    if has_index:
        write_files(tmp_path, {"model.safetensors.index.json": index_of(**homes)})
    assert f"{count} equal" in output_under_caps("diff", tmp_path, tmp_path)


def test_many_views_of_one_deflated_storage(tmp_path):
    storage = torch.zeros(2**26)
    path = save_as("arrays.pt", list(storage.chunk(200)), tmp_path)
    with (
        zipfile.ZipFile(path) as stored,
        zipfile.ZipFile(tmp_path / "small.pt", "w", zipfile.ZIP_DEFLATED) as deflated,
    ):
        for member in stored.namelist():
            deflated.writestr(member, stored.read(member), compresslevel=1)
    assert output_under_caps("hash", tmp_path / "small.pt") == text_of("hash", path)
    path.unlink()


def test_a_long_name_pads_no_other_row(tmp_path):
    tensors = {name: np.ones(1) for name in ["x" * 500_000, *map(str, range(2000))]}
    out = output_under_caps("stats", save_as("safetensors", tensors, tmp_path))
    assert "x" * 500_000 in out
    assert len(out) < 1_000_000
