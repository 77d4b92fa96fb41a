"""The hashes as the docs define them, in plain Python. It shares no code with tenfold."""

import functools
import operator
import struct

import ml_dtypes
import numpy as np

PRIME = 2**64 - 59


def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def key(seed, n):
    return mix((mix(seed) + n * 0x9E3779B97F4A7C15) % 2**64) >> 8


def number_of_words(name, shape, words, seed=0):
    """`words` are pairs of a position and a word. Zeros may be left out."""
    label = f"{name}[{','.join(map(str, shape))}]".encode()
    total = sum(byte * key(seed, 3 * i + 3) for i, byte in enumerate(label))
    for i, word in words:
        total += word * key(seed, 3 * (i % 1024) + 1) * key(seed, 3 * (i // 1024) + 2)
    return mix(total % PRIME)


def number_of_bytes(name, shape, data, seed=0):
    words = (int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4))
    return number_of_words(name, shape, enumerate(words), seed)


def number(x, seed=0):
    return number_of_bytes(x.dtype.name, x.shape, x.tobytes(), seed)


def fingerprint(x, seed=0):
    return f"tf1:{number(x, seed):016x}"


def widened_bits(x):
    """Each real number of `x` as the 64 bits that the xor mode takes."""
    if x.dtype.kind in "biu":
        return [int(value) % 2**64 for value in x.ravel()]
    x = x.ravel().view(x.real.dtype) if x.dtype.kind == "c" else x.ravel()
    if x.dtype == np.float64:
        return x.view(np.uint64).tolist()
    fraction_bits = ml_dtypes.finfo(x.dtype).nmant
    with np.errstate(invalid="ignore"):
        values = x.astype(np.float64).tolist()
    result = []
    for value, bits in zip(values, x.view(f"u{x.itemsize}").tolist(), strict=True):
        if value == value:
            result += struct.unpack("<Q", struct.pack("<d", value))
        else:
            sign, payload = bits >> (8 * x.itemsize - 1), bits % 2**fraction_bits
            result.append(sign << 63 | 0x7FF8 << 48 | payload << (52 - fraction_bits))
    return result


def xor(x):
    return functools.reduce(operator.xor, widened_bits(x), 0)
