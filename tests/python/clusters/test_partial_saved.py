"""The saved form of a Partial, against a separate writer that follows docs/formats.md."""

import math
import pickle
import struct
from pathlib import Path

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


def header(op, x, result, *, positions=None, nan_policy=0, correction=0.0, axes=1, later=None):
    """`later` has the options that only version 2 has."""
    positions = range(x.size) if positions is None else positions
    prime = hash_reference.PRIME
    checksum = sum(pow(0x9E3779B97F4A7C18, i * x.itemsize, prime) for i in positions) % prime
    subject = (op, NUMBERS[x.dtype.name], result, nan_policy, 0, correction, axes, x.ndim, *x.shape)
    version = 1 if later is None else 2
    return b"tfpart\r\n" + words(version, *subject, *(later or ()), len(positions), checksum)


PLAIN = (0, 0, -1, 0)  # not an exact norm, no weights, no groups and no fill_value


def golden_by_the_docs(later=None):
    x = np.zeros((2, 3), "f4")
    head = header(5, x, FLOAT32, positions=[0, 1, 3, 4], nan_policy=1, axes=2, later=later)
    if later is not None:
        return head + words(1, 0, 2) + words(2, 1, -0.5, 4.0, 0.0, 0.0) + words(0)
    return head + words(1, 0, 2) + words(2) + long_sum(-0.5) + words(1) + long_sum(4)


def test_golden_bytes():
    x = np.array([[1.5, -2, 2**-30], [np.nan, 4, 8]], np.float32)
    partial = Partial("mean", x.shape, x.dtype, 1, nan_policy="omit")
    partial.update(x[:, 1:2], (0, 1))
    partial.update(x[:, :1], (0, 0))
    assert partial.save() == sealed(golden_by_the_docs(PLAIN))
    assert sealed(golden_by_the_docs()) == GOLDEN
    for saved in (GOLDEN, partial.save()):
        loaded = Partial.load(saved)
        loaded.update(x[:, 2:], (0, 2))
        assert loaded.finish().tolist() == [np.float32((2**-30 - 0.5) / 3), 6]


OLD_ROWS = np.array(
    [[1.5, -2, np.nan, 7], [2**-40, 4, np.nan, 1e9], [3, 0, 5, -1e9], [-8, 2, np.nan, 0.25]]
)
OLD_LINES = Path(__file__).with_name("partials_of_version_1.txt").read_text().splitlines()[2:]


@pytest.mark.parametrize("line", OLD_LINES, ids=lambda line: "-".join(line.split()[:2]))
def test_what_the_first_release_saved_loads_and_merges(line):
    op, dtype, saved = line.split()
    x = (np.nan_to_num(OLD_ROWS) if dtype == "int64" else OLD_ROWS).astype(dtype)
    options = {} if op == "stats" or op.startswith("hash") else {"nan_policy": "omit"}
    rest = Partial(op, x.shape, dtype, 0, **options)
    rest.update(x[2:], (2, 0))
    old = Partial.load(bytes.fromhex(saved))
    old.merge(rest)
    rest.merge(Partial.load(Partial.load(bytes.fromhex(saved)).save()))
    for merged in (old, rest):
        assert_agrees(op, merged.finish(), x, 0, **options)


def test_a_pickle_of_the_first_release_loads():
    pickled = b"\x80\x03ctenfold._partial\nPartial\n)\x81C" + bytes([len(GOLDEN)]) + GOLDEN + b"b."
    assert pickle.loads(pickled).so_far().tolist() == [-0.25, 4]


def test_a_pickle_can_leave_the_bytes_in_a_buffer():
    partial, buffers = Partial.load(GOLDEN), []
    pickled = pickle.dumps(partial, 5, buffer_callback=buffers.append)
    assert [bytes(each) for each in buffers] == [partial.save()] and len(pickled) < 150
    assert pickle.loads(pickled, buffers=buffers).save() == partial.save()


def test_groups_weights_fills_and_long_sums_by_the_docs():
    weighted = header(5, REAL, FLOAT64, later=(0, 1, 3, 1, -7))
    planes = words(2.0, 6.0) + words(0.0, 1.0) + words(3.0, -4.0) + words(1.0, 0.0) + words(1, 1)
    assert Partial.load(
        sealed(weighted + words(1, 1, 2) + planes + words(0))
    ).finish().tolist() == [-7, 3, -1 / 3]
    total = header(0, REAL, FLOAT64, later=PLAIN) + words(1) + words(2, 8.0, 0.5) + words(1)
    assert Partial.load(sealed(total + words(0) + long_sum(-9.5))).finish() == -1
    for key in (-1, 1, 2):
        with pytest.raises(ValueError, match="a sum in them is of no output"):
            Partial.load(sealed(total + words(key) + long_sum(1)))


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
    assert loaded.op == op
    assert_agrees(op, loaded.finish(), x)
    if op != "sum" or result == INT64:  # the others have the same words in both versions
        assert loaded.save() == sealed(
            header(number, x, result, later=PLAIN) + words(1) + state + words(0)
        )


@pytest.mark.parametrize("whole", [GOLDEN, sealed(golden_by_the_docs(PLAIN))], ids=["1", "2"])
def test_every_truncation_extension_and_flipped_bit_is_refused(whole):
    damaged = [whole[:length] for length in range(len(whole))]
    damaged += [whole + bytes(extra) for extra in (1, 4, 8)]
    number = int.from_bytes(whole, "little")
    damaged += [(number ^ 1 << i).to_bytes(len(whole), "little") for i in range(8 * len(whole))]
    for saved in damaged:
        with pytest.raises(ValueError, match=r"^saved: expected"):
            Partial.load(saved)


@pytest.mark.parametrize(
    ("word", "value", "message"),
    [
        (0, 0, "lack its signature"),
        (1, 3, "format version 1 or 2, got version 3"),
        (1, 2, "out of range"),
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
    assert Partial.load(memoryview(bytearray(GOLDEN))).save() == Partial.load(GOLDEN).save()
    with pytest.raises(TypeError, match="saved: expected bytes, got int"):
        Partial.load(5)
