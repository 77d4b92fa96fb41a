"""`--dequantize`, on the layouts that transformers, compressed-tensors and ModelOpt write."""

import json

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import torch

from checkpoint_support import FIRST, INDEX, PIECE, SECOND, index_of, save_as
from cli_support import error_of, json_of, rows_of

FP8 = ml_dtypes.float8_e4m3fn
FP4_VALUES = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
RNG = np.random.default_rng(0)


def codes(*shape, dtype=FP8):
    return (RNG.normal(size=shape) * 30).astype(dtype)


def scales(*shape, dtype=np.float32):
    return np.asarray(RNG.uniform(0.5, 2, shape)).astype(dtype)


def spread(grid, block, shape):
    for axis, length in enumerate(block):
        grid = np.repeat(grid, length, axis)
    return grid[tuple(map(slice, shape))].astype(np.float32)


def as_torch(x):
    if x.dtype.type.__module__ != "ml_dtypes":
        return torch.from_numpy(x)
    return torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, x.dtype.name))


def save(path, tensors):
    safetensors.torch.save_file({name: as_torch(x) for name, x in tensors.items()}, path)
    return path


@pytest.fixture
def model(tmp_path):
    def write(tensors, config=None, encoding="utf-8"):
        (folder := tmp_path / "model").mkdir(exist_ok=True)
        if config is not None:
            text = json.dumps({"quantization_config": config})
            (folder / "config.json").write_text(text, encoding)
        return save(folder / "model.safetensors", tensors).parent

    return write


def assert_holds(path, want, name="l.weight"):
    reference = save(path.parent / "want.safetensors", {name: np.ascontiguousarray(want)})
    [row] = json_of("diff", path, reference, "--dequantize", "--atol", 0)["tensors"]
    assert (row["name"], row["max_abs"]) == (name, 0)


def of_group(**weights):
    return {"quant_method": "compressed-tensors", "config_groups": {"g": {"weights": weights}}}


LONG = PIECE // 300 + 70  # rows, so that a piece ends within a row and within a block
BY_128 = {"quant_method": "fp8", "weight_block_size": [128, 128]}
# The weight's shape, the scale's, the block, and the configuration.
LAYOUTS = {
    "a scalar": ((LONG, 300), (), (LONG, 300), None),
    "one in a vector": ((4, 6), (1,), (4, 6), BY_128),
    "rows": ((LONG, 300), (LONG, 1), (1, 300), None),
    "rows in a vector": ((6, 6), (6,), (1, 6), None),
    "rows beside blocks": ((4, 300), (4, 1), (1, 300), BY_128),
    "two long rows": ((2, PIECE + 5), (2, 1), (1, PIECE + 5), None),
    "columns": ((LONG, 300), (1, 300), (LONG, 1), None),
    "even blocks": ((8, 12), (2, 4), (4, 3), None),
    "blocks that only look even": ((192, 300), (2, 3), (128, 128), BY_128),
    "ragged blocks": ((LONG, 300), (-(-LONG // 128), 3), (128, 128), BY_128),
    "block_structure": ((5, 7), (3, 2), (2, 4), of_group(block_structure=[2, 4])),
    "block_structure as text": ((5, 7), (3, 2), (2, 4), of_group(block_structure="2x4")),
    "groups": ((LONG, 300), (LONG, 15), (1, 20), of_group(group_size=20)),
    "groups of a whole row": ((3, 8), (3, 1), (1, 8), of_group(group_size=-1)),
    "experts": ((3, 130, 129), (3, 2, 2), (1, 128, 128), BY_128),
    "experts by column": ((3, 4, 5), (3, 1, 5), (1, 4, 1), None),
    "a convolution": ((4, 3, 2, 2), (4,), (1, 3, 2, 2), None),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("suffix", ["_scale", "_scale_inv"])
def test_each_layout_of_scales(model, layout, suffix):
    shape, grid, block, config = layout
    weight, scale = codes(*shape), scales(*grid)
    path = model({"l.weight": weight, f"l.weight{suffix}": scale}, config)
    padded = scale.reshape(*grid, *[1] * (len(shape) - len(grid)))
    assert_holds(path, weight.astype(np.float32) * spread(padded, block, shape))


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fnuz, np.int8])
@pytest.mark.parametrize("of_scale", [ml_dtypes.bfloat16, np.float16, ml_dtypes.float8_e8m0fnu])
def test_other_types(model, dtype, of_scale):
    weight, scale = codes(5, 8, dtype=dtype), scales(5, 1, dtype=of_scale)
    path = model({"l.weight": weight, "l.weight_scale": scale})
    assert_holds(path, weight.astype(np.float32) * scale.astype(np.float32))


def test_zero_points_and_exponents(model):
    weight, zero, scale = codes(3, 64, dtype=np.int8), np.int8([[1], [-100], [0]]), scales(3, 1)
    path = model({"l.weight": weight, "l.weight_scale": scale, "l.weight_zero_point": zero})
    assert_holds(path, (weight.astype(np.float32) - zero) * scale)
    weight, exponents = codes(2, 64), np.uint8([[127, 120], [130, 100]])
    path = model({"l.weight": weight, "l.weight_scale": exponents})
    powers = spread(2.0 ** (exponents - 127.0), (1, 32), (2, 64))
    assert_holds(path, weight.astype(np.float32) * powers)


def test_fp4_in_pairs(model):
    nibbles = RNG.integers(0, 16, (3, 64), np.uint8)
    packed, values = nibbles[:, ::2] | nibbles[:, 1::2] << 4, FP4_VALUES[nibbles]
    by_16, by_32, four = scales(3, 4, dtype=FP8), np.uint8([[126, 129]] * 3), np.float32([4])
    scaled = values * spread(by_16, (1, 16), (3, 64))
    nvfp4 = {"l.weight_packed": packed, "l.weight_scale": by_16, "l.weight_global_scale": four}
    assert_holds(model(nvfp4), scaled / 4)
    modelopt = {"l.weight": packed, "l.weight_scale": by_16, "l.weight_scale_2": four}
    assert_holds(model(modelopt), scaled * 4)
    mxfp4 = {"l.weight": packed.view(np.int8), "l.weight_scale_inv": by_32}
    assert_holds(
        model(mxfp4, BY_128), values * spread(np.float32([[0.5, 4]] * 3), (1, 32), (3, 64))
    )


def test_stacked_experts_have_other_names(model):
    weight, scale = codes(2, 4, 4), scales(2, 1, 1)
    assert_holds(model({"up": weight, "up_scale_inv": scale}), weight.astype("f4") * scale, "up")


@pytest.mark.parametrize("form", ["awkward.npz", "strided.pt", "legacy.pt"])
def test_scales_in_any_format_and_order(tmp_path, form):
    weight, scale = codes(600, 1800, dtype=np.int8), scales(600, 200)
    path = save_as(form, {"l.weight": weight, "l.weight_scale": scale}, tmp_path)
    assert_holds(path, weight * spread(scale, (1, 9), weight.shape))


def test_a_scale_in_another_shard_and_outside_the_filter(tmp_path):
    save(tmp_path / FIRST, {"l.weight": np.float32([[1, -2]]).astype(FP8)})
    save(tmp_path / SECOND, {"l.weight_scale": np.float32([3]), "l.input_scale": np.float32([5])})
    homes = {"l.weight": FIRST, "l.weight_scale": SECOND, "l.input_scale": SECOND}
    (tmp_path / INDEX).write_text(index_of(**homes))
    assert list(rows_of("stats", tmp_path, "--dequantize")) == ["l.input_scale", "l.weight"]
    [row] = json_of("stats", tmp_path, "--dequantize", "--filter", "*.weight")["tensors"]
    assert (row["dtype"], row["min"], row["max"]) == ("float8_e4m3fn", -6, 3)
    assert rows_of("stats", tmp_path)["l.weight"]["min"] == -2


def test_check_sees_a_bad_scale_in_its_weight(model):
    path = model({"l.weight": np.ones((2, 3), FP8), "l.weight_scale": np.float32([1e5, np.nan])})
    row = rows_of("check", path, "--dequantize", "--fits", "fp16", status=1)["l.weight"]
    assert (row["nan_count"], row["nonfinite_at"], row["overflow_count"]) == (3, [1, 0], 3)


def test_equal_codes_with_other_scales_differ(tmp_path):
    a, b = (
        save(tmp_path / name, {"weight": np.ones((1, 2), FP8), "weight_scale": np.float32([x])})
        for name, x in [("a", 1), ("b", 3)]
    )
    assert rows_of("diff", a, a, "--dequantize")["weight"]["status"] == "equal"
    row = rows_of("diff", a, b, "--dequantize", status=1)["weight"]
    assert (row["status"], row["differing"], row["max_gap"]) == ("different", 2, 2)


def test_what_is_not_quantised_is_left_alone(model):
    tensors = {"l.weight": np.float32([[2]]), "l.weight_scale": np.float32([3])}
    tensors |= {"logit": np.float32([2]), "logit_scale": np.float32([3])}
    rows = rows_of("stats", model(tensors, of_group()), "--dequantize")
    assert {name: row["max"] for name, row in rows.items()} == {
        n: x.max() for n, x in tensors.items()
    }


W = codes(6, 8)
TWO_WAYS = of_group(block_structure=[4, 5]) | {"weight_block_size": [3, 4]}
MISFITS = {
    "uneven": ({"_scale": scales(4, 3)}, None, "shape [4, 3] does not fit its shape [6, 8] evenly"),
    "columns in a vector": ({"_scale": scales(8)}, None, "does not fit"),
    "too many axes": ({"_scale": scales(6, 1, 1)}, None, "does not fit"),
    "too large": ({"_scale": scales(12, 8)}, None, "does not fit"),
    "empty": ({"_scale": scales(0, 8)}, None, "does not fit"),
    "against the configuration": ({"_scale": scales(2, 2)}, BY_128, "blocks of 128x128"),
    "two ways": ({"_scale": scales(2, 2)}, TWO_WAYS, "blocks of 3x4 or 4x5"),
    "two scales": ({"_scale": scales(1), "_scale_inv": scales(1)}, None, "both"),
    "zero point": ({"_scale": scales(6, 1), "_zero_point": scales(1)}, None, "does not match"),
    "global scale": ({"_scale": scales(1), "_scale_2": scales(2)}, None, "not one number"),
    "complex": ({"_scale": np.complex64([1])}, None, "not plain real numbers"),
    "reordered": ({"_scale": scales(1), "_g_idx": np.int32([0])}, None, "weight_g_idx"),
    "int4": ({"": codes(6, 8, dtype=np.int32), "_scale": scales(1)}, None, "packed into int32"),
    "ternary": ({"": np.ones((6, 8), np.uint8), "_scale": scales(1)}, None, "packed into uint8"),
}


@pytest.mark.parametrize("case", MISFITS.values(), ids=MISFITS)
def test_a_scale_that_fits_no_rule_is_an_error(model, case):
    beside, config, cause = case
    tensors = {f"l.weight{end}": x for end, x in ({"": W} | beside).items()}
    path = model(tensors | {"bias": np.float32([1])}, config)
    message = error_of("diff", path, path, "--dequantize")
    assert "'l.weight': cannot dequantize it" in message and cause in message
    assert list(rows_of("stats", path, "--dequantize", "--exclude", "l.weight")) == ["bias"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_as_an_editor_saves_it(model, encoding):
    weight, scale = codes(192, 4), scales(2, 1)
    path = model({"l.weight": weight, "l.weight_scale_inv": scale}, BY_128, encoding)
    want = weight.astype(np.float32) * spread(scale, (128, 128), weight.shape)
    assert_holds(path / "model.safetensors", want)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_bad_configuration_is_named(model, encoding):
    tensors = {"l.weight": W, "l.weight_scale": scales(2, 2)}
    for block in ([0, 4], 128, "big", [1.5, 2]):
        path = model(tensors, {"weight_block_size": block})
        assert "config.json: bad block size" in error_of("stats", path, "--dequantize")
    for damaged in ('{"quantization_config": {', '{"vocab_si', ""):
        (path / "config.json").write_text(damaged, encoding)
        assert "config.json: the configuration is not valid" in error_of(
            "stats", path, "--dequantize"
        )


def test_a_damaged_scale_fails_its_checksum(tmp_path):
    scale = np.float32([1.2345])
    path = save_as("npz", {"weight": np.int8([[1]]), "weight_scale": scale}, tmp_path)
    path.write_bytes(path.read_bytes().replace(scale.tobytes(), (scale * 2).tobytes()))
    assert "checksum" in error_of("stats", path, "--dequantize").lower().replace("crc", "checksum")
