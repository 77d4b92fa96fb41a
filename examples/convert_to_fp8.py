"""Convert the matrices of a safetensors file to FP8, with a scale for each row."""

import sys

import ml_dtypes
import numpy as np
from safetensors.numpy import load_file, save_file

import tenfold

FP8 = ml_dtypes.float8_e4m3fn
LARGEST = 448


def main(source: str, destination: str) -> None:
    tensors = load_file(source)
    for name, weight in list(tensors.items()):
        if name.endswith("weight") and weight.ndim == 2:
            scale = tenfold.absmax(weight, 1, keepdims=True, dtype=np.float32) / LARGEST
            scale[scale == 0] = 1
            tensors[name], tensors[f"{name}_scale"] = (weight / scale).astype(FP8), scale
    save_file(tensors, destination)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(f"usage: {sys.argv[0]} SOURCE.safetensors DESTINATION.safetensors")
    main(*sys.argv[1:])
