"""fingerprint and Fingerprint: the stored format, layouts, shards and refusals."""

import itertools
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import hash_reference
import tenfold
from manual import ROOT
from support import (
    BFLOAT16,
    DTYPES,
    FLOAT32,
    ISAS,
    NARROW_FLOATS,
    THREAD_COUNTS,
    around,
    layouts,
    random_bits,
    run_python,
    sample,
    threads,
    to_torch,
)
from tenfold import Fingerprint, fingerprint

DOCS = (ROOT / "docs/formats.md").read_text()
VECTORS = re.findall(r"^\| `(np\..+)` \| (\d+) \| `(tf1:\w+)` \|$", DOCS, re.MULTILINE)


def test_documented_vectors():
    assert len(VECTORS) >= 8
    for expression, seed, want in VECTORS:
        x = np.asarray(eval(expression))
        assert fingerprint(x, seed=int(seed)) == want == hash_reference.fingerprint(x, int(seed))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_layout(dtype):
    x = random_bits(dtype, (5, 37, 23))
    want = hash_reference.fingerprint(x)
    for name, stored in layouts(x):
        assert fingerprint(stored) == want, name
    assert fingerprint(to_torch(x)) == want
    broadcast = np.broadcast_to(x[:1, :, :1], x.shape)
    assert fingerprint(broadcast) == hash_reference.fingerprint(broadcast)


def test_lengths_around_words_vectors_and_pages():
    for length in [*range(70), *around(256, 512, 4096, 16384, 20480, 49152)]:
        for x in (random_bits(np.uint8, length), np.full(length, 255, np.uint8)):
            assert fingerprint(x) == hash_reference.fingerprint(x), length


def test_threads_instruction_sets_and_transposes():
    x = random_bits(np.uint16, (331, 521))
    seed = 2**64 - 1
    want = hash_reference.fingerprint(x, seed)
    for count in THREAD_COUNTS:
        with threads(count):
            assert fingerprint(x, seed=seed) == fingerprint(np.asfortranarray(x), seed=seed) == want
    code = f"""
        import numpy as np, support, tenfold
        print(tenfold.fingerprint(support.random_bits(np.uint16, (331, 521)), seed={seed}))
    """
    assert {run_python(code, TENFOLD_ISA=isa) for isa in ISAS} == {want}


def test_tells_apart_what_xor_cannot():
    arrays = [np.float32(x) for x in ([1, 2], [2, 1], [7, 7], [0, 0], [-0.0, 0], [-1, -2], [0])]
    arrays += [np.int32([0, 0]), np.float32([[0, 0]]), np.float32([[0], [0]]), np.float32(0)]
    arrays += [np.empty(shape, np.float32) for shape in (0, (0, 1), (1, 0), (0, 11), (0, 1, 1))]
    assert len({fingerprint(x, seed=seed) for x in arrays for seed in (0, 1)}) == 2 * len(arrays)


@pytest.mark.parametrize("name", ["float8_e4m3fnuz", "float8_e8m0fnu"])
def test_types_that_tenfold_cannot_compute_on(name):
    x = random_bits(getattr(ml_dtypes, name), (6, 7))
    want = hash_reference.fingerprint(x.T)
    assert fingerprint(x.T) == fingerprint(to_torch(x).T) == want

    shards = Fingerprint((7, 6), getattr(torch, name))
    shards.update(x.T[:, 2:], (0, 2))
    with pytest.raises(TypeError, match=f"block: expected dtype {name}, got uint8"):
        shards.update(x.T[:, :2].view(np.uint8), (0, 0))
    shards = pickle.loads(pickle.dumps(shards))
    shards.update(x.T[:, :2], (0, 0))
    assert shards.hexdigest() == want


def test_dates_in_either_byte_order():
    x = np.arange(5).astype("datetime64[s]")
    assert fingerprint(x) == fingerprint(x.astype(">M8[s]")) == hash_reference.fingerprint(x)


def test_bytes_of_a_type_with_no_array():
    data = random_bits(np.uint8, 34 * 6)
    blocks = Fingerprint.of_bytes((3, 64), "gguf_q8_0", data.size)
    blocks.update(data[33:], 33)
    blocks.update(data[:33], 0)
    want = hash_reference.number_of_bytes("gguf_q8_0", (3, 64), data.tobytes())
    assert blocks.hexdigest() == f"tf1:{want:016x}"


@given(st.sampled_from(DTYPES), st.lists(st.integers(1, 40), min_size=1, max_size=3), st.data())
def test_any_tiling_in_any_order_and_process(dtype, shape, data):
    x = random_bits(dtype, shape)
    cuts = [sorted([0, n, *data.draw(st.lists(st.integers(0, n), max_size=3))]) for n in shape]
    tiles = list(itertools.product(*map(itertools.pairwise, cuts)))
    parts = [Fingerprint(shape, dtype, seed=5) for _ in range(2)]
    for i, tile in enumerate(data.draw(st.permutations(tiles))):
        block = x[tuple(slice(*ends) for ends in tile)]
        parts[i % 2].update(block.copy("CF"[i % 2]) if i % 3 else block, [a for a, _ in tile])
    parts[0].merge(pickle.loads(pickle.dumps(parts[1])))
    assert parts[0].hexdigest() == fingerprint(x, seed=5)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16], ids=str)
def test_shards_that_start_mid_word(dtype):
    x = random_bits(dtype, (9, 20_011))
    want = hash_reference.fingerprint(x)
    for cut in (1, 2, 3, 4095, 4097, 18_001):
        columns, runs = Fingerprint(x.shape, dtype), Fingerprint(x.shape, dtype)
        columns.update(x[:, cut:], (0, cut))
        columns.update(x[:, :cut], (0, 0))
        runs.update(x.ravel()[cut:], cut)
        runs.update(x.ravel()[:cut], np.int64(0))
        assert columns.hexdigest() == runs.hexdigest() == want


def test_a_shard_of_a_vast_tensor_costs_only_its_own_size():
    vast = Fingerprint((2**29, 2**29), np.complex128)
    vast.update(np.ones((2, 2), complex), (2**29 - 2, 2**29 - 2))
    assert len(pickle.dumps(vast)) < 200
    with pytest.raises(ValueError, match=f"each of {2**58} elements once, but the blocks held 4"):
        vast.hexdigest()


def test_threads_may_update_one_object():
    x = random_bits(FLOAT32, (64, 20_000))
    shared = Fingerprint(x.shape, x.dtype)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: shared.update(x[i : i + 1], (i, 0)), range(len(x))))
    assert shared.hexdigest() == fingerprint(x)


@pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)
def test_cast_rounds_on_the_fly(dtype):
    master = sample("sum", FLOAT32, (300, 401))
    shards = Fingerprint(master.shape, dtype)
    shards.update(master[:, :7], (0, 0), cast=True)
    shards.update(np.asfortranarray(master[:, 7:]), (0, 7), cast=True)
    assert shards.hexdigest() == fingerprint(master.astype(dtype))


def test_overlaps_and_gaps_are_noticed_even_among_zeros():
    zeros = np.zeros((2, 2), FLOAT32)
    for corners, message in [
        ([(0, 0)], "the blocks held 4"),
        ([(0, 0), (0, 2), (0, 2)], "the blocks held 12"),
        ([(0, 0), (0, 0)], "overlap and leave a gap"),
        ([(0, 1), (0, 1)], "overlap and leave a gap"),
        ([(0, 0), 4], "overlap and leave a gap"),
    ]:
        shards = Fingerprint((2, 4), FLOAT32)
        for corner in corners:
            shards.update(zeros, corner)
        with pytest.raises(ValueError, match=message):
            shards.hexdigest()


def test_scalars_and_empty_tensors():
    scalar = Fingerprint((), torch.float32)
    scalar.update(np.float32(3), ())
    assert scalar.hexdigest() == hash_reference.fingerprint(np.float32(3)[...])
    assert Fingerprint((0, 3), "bfloat16").hexdigest() == fingerprint(np.empty((0, 3), BFLOAT16))


def test_a_refused_block_adds_nothing():
    x = np.ones((2, 3), np.int32)
    shards = Fingerprint(x.shape, x.dtype)
    for offset in [(1, 0), (0, -1), (0,), (0, 0, 0), (2**63 - 1, 0), 1, -1, 2**70]:
        with pytest.raises(ValueError, match=r"offset: .* does not fit in shape \(2, 3\)"):
            shards.update(x, offset)
    for offset in (None, 0.0, "0", (0, 0.0)):
        with pytest.raises(TypeError, match="offset: expected"):
            shards.update(x, offset)
    with pytest.raises(TypeError, match="block: expected dtype int32, got uint32; ask for a cast"):
        shards.update(x.astype(np.uint32), 0)
    with pytest.raises(TypeError, match="got float64, which cannot be rounded"):
        shards.update(x.astype(float), 0, cast=True)
    shards.update(x, 0)
    assert shards.hexdigest() == fingerprint(x)


def test_merges_only_its_own_kind():
    ours = Fingerprint((2, 3), "float32")
    for shape, dtype, seed in [((3, 2), "f4", 0), ((2, 3), "i4", 0), ((2, 3), "f4", 1)]:
        with pytest.raises(ValueError, match="same shape, dtype and seed"):
            ours.merge(Fingerprint(shape, dtype, seed=seed))
    with pytest.raises(TypeError, match="other: expected a Fingerprint, got str"):
        ours.merge("tf1:0")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fingerprint([1], seed=-1), ValueError, "seed: expected 0 to"),
        (lambda: fingerprint([1], seed=2**64), ValueError, "seed: expected 0 to"),
        (lambda: fingerprint([1], seed=1.5), TypeError, "seed: expected an int"),
        (lambda: fingerprint(np.array(["a"])), TypeError, "x: expected one of the dtypes"),
        (lambda: fingerprint(None), TypeError, "x: expected one of the dtypes"),
        (lambda: fingerprint(np.ones(2, np.longdouble)), TypeError, "x: expected one of"),
        (lambda: Fingerprint((-1,), "f4"), ValueError, "shape: expected no negative size"),
        (lambda: Fingerprint(3, "f4"), TypeError, "shape: expected a tuple"),
        (lambda: Fingerprint((3,), "flaot32"), TypeError, "dtype: expected one of"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def structured_edits(x):
    """Tensors that differ from `x`, a row of distinct words, and from each other."""
    n = x.size
    edit = x.copy()
    for i, j in itertools.combinations(range(0, n, 3), 2):  # swaps
        edit[i], edit[j] = x[j], x[i]
        yield edit
        edit[i], edit[j] = x[i], x[j]
    for i, bit in itertools.product(range(n), range(32)):  # single flips
        edit[i] ^= 1 << bit
        yield edit
        for j in (i + 1, i + 2, i + 256, i + 1024, i + 2048):  # and the same bit of a second word
            if j < n:
                edit[j] ^= 1 << bit
                yield edit
                edit[j] = x[j]
        edit[i] = x[i]
    for length in range(1, n + 1):  # runs of zeros
        for start in range(0, n - length + 1, 13):
            edit[start : start + length] = 0
            yield edit
            edit[:] = x
    for shift in range(1, x.nbytes):  # rolls, by bytes too
        yield np.roll(x.view(np.uint8), shift).view(x.dtype)
    thue_morse = (np.bitwise_count(np.arange(n)) % 2).astype(x.dtype)
    for power, bit, flipped in itertools.product(range(5, 12), range(32), (0, 1)):
        for start in range(0, n - 2**power + 1, 97):
            edit[start : start + 2**power] ^= (thue_morse[: 2**power] ^ flipped) << bit
            yield edit
            edit[:] = x


def test_no_collision_among_a_million_structured_edits():
    x = np.random.default_rng(4).choice(2**32 - 1, 2600, replace=False).astype(np.uint32) + 1
    found = [tenfold.fingerprint(edit) for edit in structured_edits(x)] + [fingerprint(x)]
    assert len(set(found)) == len(found) > 1_000_000
