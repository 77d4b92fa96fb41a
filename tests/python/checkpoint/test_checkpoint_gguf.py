"""Reading files that the gguf library wrote."""

import struct

import gguf
import ml_dtypes
import numpy as np
import pytest
from gguf import GGMLQuantizationType as Kind

import tenfold
from checkpoint_support import (
    PIECE,
    assert_holds,
    assert_refused,
    names,
    replace_once,
    save_gguf,
    stored_bytes,
)
from cli_support import rows_of
from tenfold.checkpoint import load
from tenfold.checkpoint.measures.fingerprints import fingerprint_of

X = np.random.default_rng(0).normal(size=(3, 64)).astype(np.float32)
BLOCK_KINDS = [kind for kind, (length, _) in gguf.GGML_QUANT_SIZES.items() if length > 1]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gguf"


def quantized(x, kind=Kind.Q8_0):
    return gguf.quantize(x, kind), kind


def add_metadata(writer):
    writer.add_custom_alignment(256)
    writer.add_token_list([f"token{i}" for i in range(1000)])
    writer.add_token_scores([0.5] * 1000)
    writer.add_array("nested", [[1, 2], [3]])
    writer.add_bool("flag", True)


def test_plain_types_after_any_metadata(path):
    want = {code: (X * 9).astype(code) for code in ("f2", "f4", "f8", "i1", "i2", "i4", "i8")}
    save_gguf(path, want | {"bf16": quantized(X, Kind.BF16)}, prepare=add_metadata)
    assert_holds(path, want | {"bf16": X.astype(ml_dtypes.bfloat16)})


def test_a_vocabulary_alone(path):
    assert names(save_gguf(path, {}, prepare=add_metadata)) == []


@pytest.mark.parametrize("kind", BLOCK_KINDS, ids=lambda kind: kind.name)
def test_every_block_type(path, kind):
    length, size = gguf.GGML_QUANT_SIZES[kind]
    data = np.random.default_rng(1).integers(0, 256, (5, 2 * size), np.uint8)
    [tensor] = load(save_gguf(path, {"w": (data, kind)}))
    assert (tensor.dtype, tensor.shape) == (f"gguf_{kind.name.lower()}", (5, 2 * length))
    assert stored_bytes(tensor) == data.tobytes()
    want = tenfold.Fingerprint.of_bytes(tensor.shape, tensor.dtype, data.size)
    want.update(data.ravel(), 0)
    assert fingerprint_of(tensor) == want.hexdigest()

    row = rows_of("stats", path)["w"]
    try:
        with np.errstate(all="ignore"):
            values = gguf.dequantize(data, kind).astype(np.float64)
    except NotImplementedError:
        assert row["mean"] is None
    else:
        finite = values[np.isfinite(values)]
        assert (row["count"], row["nan_count"]) == (values.size, np.isnan(values).sum())
        assert (row["max"], row["std"]) == (finite.max(), pytest.approx(finite.std(), rel=1e-5))


def test_a_long_quantised_tensor_is_checked_and_compared_by_value(tmp_path, path):
    x = np.random.default_rng(2).normal(size=(PIECE // 1024 + 50, 1024)).astype(np.float32)
    data, kind = quantized(x)
    save_gguf(path, {"w": (data, kind)})
    np.savez(tmp_path / "x.npz", w=x)
    gaps = abs(gguf.dequantize(data, kind).astype(np.float64) - x)
    row = rows_of("diff", path, tmp_path / "x.npz", "--atol", 0.05)["w"]
    assert (row["status"], row["max_gap"]) == ("close", gaps.max())

    data[-1, 2 + 5] ^= 1  # a block is a float16 scale, then a byte for each value
    other = save_gguf(tmp_path / "other.gguf", {"w": (data, kind)})
    row = rows_of("diff", path, other, status=1)["w"]
    assert (row["differing"], row["at"]) == (1, [len(x) - 1, 5])

    data[-1, :2] = np.float16([np.nan]).view(np.uint8)
    row = rows_of("check", save_gguf(path, {"w": (data, kind)}), status=1)["w"]
    assert (row["nan_count"], row["nonfinite_at"]) == (32, [len(x) - 1, 0])


def test_any_part_of_a_split_model_brings_in_the_rest(tmp_path, path):
    want = {"a": X, "b": X + 1, "c": X + 2}
    save_gguf(path, want, split_max_tensors=2, small_first_shard=True)
    first, second, third = sorted(tmp_path.iterdir())
    (tmp_path / "link").symlink_to(first)
    for source in (first, third, tmp_path, tmp_path / "link"):
        assert_holds(source, want)
    save_gguf(third, {})
    assert_refused(first, "hold 2 tensors, not 3")
    renamed = second.rename(tmp_path / "renamed")
    assert_refused(first, f"missing shard '{second.name}'")
    assert_refused(renamed, "one of 3 parts")


def test_quantised_blocks_in_a_big_endian_file_are_not_guessed_at(path):
    save_gguf(path, {"w": quantized(X)}, endianess=gguf.GGUFEndian.BIG)
    assert_refused(path, "gguf_q8_0 cannot be read from a big-endian file")


def declared(columns=64, rows=3, kind=Kind.Q8_0, offset=0):
    return struct.pack("<QQIQ", columns, rows, kind, offset)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (declared(), declared(rows=4), "overlap"),
        (declared(), declared(rows=2), "gap"),
        (declared(), declared(rows=2**40), "truncated"),
        (declared(), declared(rows=2**63), "bad shape"),
        (declared(), declared(columns=48, rows=4), "whole blocks"),
        (declared(), declared(kind=999), "type 999 is unknown"),
        (b"GGUF\x03", b"GGUF\x09", "version 9"),
        (b"\x05" + bytes(7) + b"llama", b"\xff" * 8 + b"llama", "wrong size"),
    ],
)
def test_a_wrong_header(path, old, new, cause):
    save_gguf(path, {"w": quantized(X), "next": X})
    replace_once(path, old, new)
    assert_refused(path, cause)
