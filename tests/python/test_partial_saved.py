"""The saved form of a Partial, against a separate writer that follows docs/clusters.md."""

import math
import struct

import numpy as np
import pytest

import hash_reference
from sharding_support import assert_agrees
from tenfold import Partial

INT8, INT64, UINT64, FLOAT32, FLOAT64, COMPLEX128 = 1, 4, 8, 13, 14, 16
NUMBERS = {"bool": 0, "int8": INT8, "float32": FLOAT32, "float64": FLOAT64, "complex128": 16}

# The mean over axis 1 of float32 [[1.5, -2, 2**-30], [nan, 4, 8]] with nan_policy="omit", without
# the last column. People store such bytes: these must load for ever.
GOLDEN = bytes.fromhex(
    "7466706172740d0a 0100000000000000 0500000000000000 0d00000000000000 0d00000000000000"
    "0100000000000000 0000000000000000 0000000000000000 0200000000000000 0200000000000000"
    "0200000000000000 0300000000000000 0400000000000000 8e5f05389e888b8e 0100000000000000"
    "0000000000000000 0200000000000000 0200000000000000 0821010000000200 0100000000000000"
    "0021010000001000 e3fb2e9128a91a76"
)


def words(*numbers):
    return b"".join(
        struct.pack("<d", n) if isinstance(n, float) else struct.pack("<Q", n % 2**64)
        for n in numbers
    )


def long_sum(value):
    units = int(abs(value) * 2**74) << 1000
    first = ((units & -units).bit_length() - 1) // 32 if units else 0
    limbs = (units >> 32 * first).to_bytes(
        4 * max(0, -(-units.bit_length() // 32) - first), "little"
    )
    return struct.pack("<I", 8 * (value < 0) | first << 8 | len(limbs) // 4 << 16) + limbs


def sealed(body):
    return body + words(hash_reference.number_of_bytes("uint8", [len(body)], body))


def header(op, x, result, *, positions=None, nan_policy=0, correction=0.0, axes=1):
    positions = range(x.size) if positions is None else positions
    prime = hash_reference.PRIME
    checksum = sum(pow(0x9E3779B97F4A7C18, i * x.itemsize, prime) for i in positions) % prime
    subject = (op, NUMBERS[x.dtype.name], result, nan_policy, 0, correction, axes, x.ndim, *x.shape)
    return b"tfpart\r\n" + words(1, *subject, len(positions), checksum)


def golden_by_the_docs():
    head = header(5, np.zeros((2, 3), "f4"), FLOAT32, positions=[0, 1, 3, 4], nan_policy=1, axes=2)
    return head + words(1, 0, 2) + words(2) + long_sum(-0.5) + words(1) + long_sum(4)


def test_golden_bytes():
    x = np.array([[1.5, -2, 2**-30], [np.nan, 4, 8]], np.float32)
    partial = Partial("mean", x.shape, x.dtype, 1, nan_policy="omit")
    partial.update(x[:, 1:2], (0, 1))
    partial.update(x[:, :1], (0, 0))
    assert partial.save() == GOLDEN == sealed(golden_by_the_docs())
    loaded = Partial.load(GOLDEN)
    loaded.update(x[:, 2:], (0, 2))
    assert loaded.finish().tolist() == [np.float32((2**-30 - 0.5) / 3), 6]


REAL = np.array([3.0, -4.0])
PAIRS = np.array([3 + 1j, -4 + 5j])
BYTES = np.array([3, -4], np.int8)
MOMENTS = words(2, 0.5, 1.0, -2.5, 9.25)
ORDERED_TERMS = 0xFC03 * hash_reference.key(0, 1) * hash_reference.key(0, 2) % hash_reference.PRIME


@pytest.mark.parametrize(
    ("op", "number", "x", "result", "state"),
    [
        ("sum", 0, BYTES, INT64, words(-1)),
        ("sum", 0, PAIRS, COMPLEX128, words(2) + long_sum(-1) + long_sum(6)),
        ("sum", 0, np.array([-np.inf]), FLOAT64, words(1) + struct.pack("<I", 2)),
        ("prod", 1, BYTES, INT64, words(-12)),
        ("prod", 1, REAL, FLOAT64, words(-1.5, 3.0)),
        ("prod_nonzero", 8, PAIRS, COMPLEX128, words(-17 / 16, 11 / 16, 4.0)),
        ("min", 2, BYTES, INT8, words(-4, 0)),
        ("max", 3, PAIRS, COMPLEX128, words(3.0, 1.0, 0)),
        ("absmax", 4, REAL, FLOAT64, words(4.0, 0)),
        ("norm1", 6, REAL, FLOAT64, words(7.0)),
        ("norm2", 7, REAL, FLOAT64, words(0.5, 6.25)),
        ("any", 9, REAL, 0, words(1)),
        ("all", 10, REAL, 0, words(1)),
        ("count_nonzero", 11, REAL, INT64, words(2)),
        ("argmin", 12, REAL, INT64, words(-4.0, 1)),
        ("argmax", 13, BYTES, INT64, words(3, 0)),
        ("minmax", 14, PAIRS, COMPLEX128, words(-4.0, 5.0, 3.0, 1.0, 0)),
        ("min_with_index", 15, REAL, FLOAT64, words(-4.0, 1)),
        ("max_with_index", 16, REAL, FLOAT64, words(3.0, 0)),
        ("var", 17, REAL, FLOAT64, MOMENTS),
        ("std", 18, PAIRS, FLOAT64, words(2, 0.5, 1.0, 1.0, 0.0, -2.5, 6.0, 9.25, 26.0)),
        ("logsumexp", 19, REAL, FLOAT64, words(3.0, math.exp(-7))),
        ("stats", 20, np.array([3, np.inf, -4]), INT64, words(0, 1, 0, 1, -4.0, 3.0) + MOMENTS),
        ("hash_xor", 21, BYTES, UINT64, words(3 ^ -4)),
        ("hash_ordered", 22, BYTES, UINT64, words(ORDERED_TERMS)),
    ],
)
def test_each_documented_state_loads(op, number, x, result, state):
    saved = sealed(header(number, x, result) + words(1) + state)
    loaded = Partial.load(saved)
    assert (loaded.op, loaded.save()) == (op, saved)
    assert_agrees(op, loaded.finish(), x)


def test_every_truncation_extension_and_flipped_bit_is_refused():
    damaged = [GOLDEN[:length] for length in range(len(GOLDEN))]
    damaged += [GOLDEN + bytes(extra) for extra in (1, 4, 8)]
    number = int.from_bytes(GOLDEN, "little")
    damaged += [(number ^ 1 << i).to_bytes(len(GOLDEN), "little") for i in range(8 * len(GOLDEN))]
    for saved in damaged:
        with pytest.raises(ValueError, match=r"^saved: expected"):
            Partial.load(saved)


@pytest.mark.parametrize(
    ("word", "value", "message"),
    [
        (0, 0, "lack its signature"),
        (1, 3, "format version 1 or 2, got version 3"),
        (1, 2, "no valid reduction"),
        (2, 200, "out of range"),
        (3, 17, "out of range"),
        (4, INT8, "no valid reduction"),
        (5, 3, "out of range"),
        (7, 1.0, "no valid reduction"),
        (8, 4, "no valid reduction"),
        (9, 65, "out of range"),
        (10, -2, "no valid reduction"),
        (14, 2**60, "end early"),
        (14, 0, "go on after"),
        (15, 1, "no part of the result"),
        (15, -1, "no part of the result"),
        (16, 0, "no part of the result"),
        (16, -(2**63), "no part of the result"),
        (18, 2**40 - 1, "a sum in them is malformed"),
    ],
)
def test_nonsense_under_a_right_checksum_is_refused(word, value, message):
    body = golden_by_the_docs()
    with pytest.raises(ValueError, match=message):
        Partial.load(sealed(body[: 8 * word] + words(value) + body[8 * word + 8 :]))


def test_a_tile_larger_than_the_bytes_is_refused_without_allocating():
    body = b"tfpart\r\n" + words(1, 0, INT8, INT64, 0, 0, 0.0, 0, 1, 2**50, 0, 0, 1, 0, 2**50, 7)
    with pytest.raises(ValueError, match="end early"):
        Partial.load(sealed(body))


def test_load_takes_only_bytes():
    assert Partial.load(memoryview(bytearray(GOLDEN))).save() == GOLDEN
    with pytest.raises(TypeError, match="saved: expected bytes, got int"):
        Partial.load(5)
