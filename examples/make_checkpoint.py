"""Write a small transformer-like checkpoint of mixed dtypes, the same on every run."""

import argparse
import json
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

VOCABULARY, POSITIONS, WIDTH, LAYERS = 4000, 128, 256, 2
SAFETENSORS_CODES = {
    "bool": "BOOL",
    "int8": "I8",
    "int64": "I64",
    "float8_e4m3fn": "F8_E4M3",
    "float16": "F16",
    "bfloat16": "BF16",
    "float32": "F32",
}


def make_tensors() -> dict[str, NDArray[Any]]:
    rng = np.random.default_rng(0)

    def normal(dtype: DTypeLike, *shape: int, mean: float = 0, std: float = 0.02) -> NDArray[Any]:
        return rng.normal(mean, std, shape).astype(dtype)

    tensors: dict[str, NDArray[Any]] = {
        "embed.tokens.weight": normal(ml_dtypes.bfloat16, VOCABULARY, WIDTH),
        "embed.position_ids": np.arange(POSITIONS, dtype=np.int64)[None],
        "causal_mask": np.tri(POSITIONS, dtype=np.bool_),
        "head.weight": normal(np.int8, VOCABULARY, WIDTH, std=20),
        "head.scale": np.array(0.0025, np.float32),
    }
    for layer in range(LAYERS):
        block = {
            "attention.qkv.weight": normal(np.float16, 3 * WIDTH, WIDTH),
            "attention.out.weight": normal(np.float16, WIDTH, WIDTH),
            "mlp.up.weight": normal(ml_dtypes.bfloat16, 4 * WIDTH, WIDTH),
            "mlp.down.weight": normal(ml_dtypes.float8_e4m3fn, WIDTH, 4 * WIDTH, std=16),
            "norm.weight": normal(np.float32, WIDTH, mean=1),
            "norm.bias": normal(np.float32, WIDTH),
        }
        tensors |= {f"layers.{layer}.{name}": array for name, array in block.items()}
    return tensors


def save(tensors: dict[str, NDArray[Any]], path: Path) -> None:
    """Write the safetensors format directly, so that this needs nothing that tenfold does not."""
    # Widest types first, which leaves every tensor aligned.
    ordered = sorted(tensors.items(), key=lambda item: -item[1].itemsize)
    header, end = {}, 0
    for name, array in ordered:
        begin, end = end, end + array.nbytes
        code = SAFETENSORS_CODES[array.dtype.name]
        header[name] = {"dtype": code, "shape": array.shape, "data_offsets": [begin, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.writelines(array.tobytes() for _, array in ordered)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT.safetensors")
    path = parser.parse_args().out
    path.parent.mkdir(parents=True, exist_ok=True)
    save(make_tensors(), path)


if __name__ == "__main__":
    main()
