"""The lists, inputs and assertions that the tests share."""

import contextlib
import itertools
import math
import os
import subprocess
import sys
import textwrap

import ml_dtypes
import numpy as np

import tenfold


def dtypes(*names):
    return [np.dtype(getattr(ml_dtypes, name, name)) for name in names]


BOOL = np.dtype(bool)
SIGNED = dtypes("int8", "int16", "int32", "int64")
UNSIGNED = dtypes("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
FLOAT8 = dtypes("float8_e4m3fn", "float8_e5m2")
FLOAT16, BFLOAT16, FLOAT32, FLOAT64 = dtypes("float16", "bfloat16", "float32", "float64")
NARROW_FLOATS = [*FLOAT8, FLOAT16, BFLOAT16]
FLOATS = [*NARROW_FLOATS, FLOAT32, FLOAT64]
COMPLEX = dtypes("complex64", "complex128")
INEXACT = FLOATS + COMPLEX
DTYPES = [BOOL, *INTEGERS, *INEXACT]
WITH_INFINITY = [dtype for dtype in FLOATS if dtype.name != "float8_e4m3fn"]

# In the order of cuDNN's numbers.
CUDNN_MODES = {
    "ADD": "sum",
    "MUL": "prod",
    "MIN": "min",
    "MAX": "max",
    "AMAX": "absmax",
    "AVG": "mean",
    "NORM1": "norm1",
    "NORM2": "norm2",
    "MUL_NO_ZEROS": "prod_nonzero",
}
DIFFERENTIABLE = list(CUDNN_MODES.values())
COUNTING = ["any", "all", "count_nonzero"]
OPS = DIFFERENTIABLE + COUNTING
SUMS = ["sum", "mean", "norm1", "norm2"]
PRODUCTS = ["prod", "prod_nonzero"]

THREAD_COUNTS = [1, 2, 7]
ISAS = ["baseline", "avx2", "avx512", "neon"]


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


def call(op, *args, **options):
    return getattr(tenfold, op)(*args, **options)


def finfo(dtype):
    return ml_dtypes.finfo(dtype)


def sample(op, dtype, shape, seed=0):
    """Random finite values, chosen so that a dropped or repeated one changes the result of `op`."""
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    size = int(np.prod(shape))
    if dtype == BOOL:
        x = rng.random(size) < (1 - 1 / max(size, 2) if op in (*PRODUCTS, "all") else 0.5)
    elif dtype in INTEGERS:
        x = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, size, dtype, endpoint=True)
        if op in PRODUCTS:
            x |= 1  # odd factors never wrap to zero
    elif op in PRODUCTS:
        spread = np.where(rng.random(size) * size < 32, 0.4, 0.5 / math.sqrt(size + 1))
        turn = np.exp(7j * rng.random(size)) if dtype in COMPLEX else rng.choice([-1, 1], size)
        x = np.exp2(spread * rng.standard_normal(size)) * turn
    else:
        x = rng.standard_normal(size) * np.exp2(rng.uniform(-4, 1, size))
        if dtype in COMPLEX:
            x = x + 1j * rng.standard_normal(size)
    x = x.astype(dtype)
    rare = 1 / math.sqrt(size + 4) ** rng.choice([1, 2])
    zeros = {"prod_nonzero": 0.2, "count_nonzero": 0.4, "any": 1 - rare, "all": rare}
    if op in zeros:
        x[rng.random(size) < zeros[op]] = 0
    return x.reshape(shape)


def random_bits(dtype, shape):
    """Any bit patterns at all, except that bools are 0 or 1."""
    dtype = np.dtype(dtype)
    count = int(np.prod(shape)) * dtype.itemsize
    raw = np.random.default_rng(3).integers(2 if dtype == BOOL else 256, size=count, dtype=np.uint8)
    return raw.view(dtype).reshape(shape)


def every_pattern(dtype):
    return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)


def placed(x, byte_offset):
    """A row-major copy that starts this far past a cache line, with all-ones bytes on each side."""
    raw = np.full(x.nbytes + 256 + byte_offset, 0xFF, np.uint8)
    start = 64 + -raw.ctypes.data % 64 + byte_offset
    copy = np.ndarray(x.shape, x.dtype, raw, start)
    copy[...] = x
    return copy


def stored_as(x, order):
    """The same values, with the axes laid out in memory in this order."""
    return x.transpose(order).copy().transpose(np.argsort(order))


def layouts(x):
    """Pairs of a name and an array equal to `x`, each stored in a different way."""
    for order in itertools.permutations(range(x.ndim)):
        yield f"stored as {order}", stored_as(x, order)
    yield "reversed", np.flip(np.flip(x).copy())
    yield "last axis reversed", x[..., ::-1].copy()[..., ::-1]
    for name, shape, index in [
        ("every other", [2 * n for n in x.shape], (slice(None, None, 2),) * x.ndim),
        ("window", [n + 3 for n in x.shape], tuple(slice(1, n + 1) for n in x.shape)),
    ]:
        view = np.full(math.prod(shape) * x.itemsize, 0xFF, np.uint8).view(x.dtype)
        view = view.reshape(shape)[index]
        view[...] = x
        yield name, view
    yield "unaligned", placed(x, 1)
    record = np.zeros(x.shape, [("tag", np.uint8), ("value", x.dtype)])
    record["value"] = x
    yield "field of a packed record", record["value"]
    yield "read-only", np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)
    if x.itemsize > 1 and x.dtype != BFLOAT16:
        yield "byte-swapped", x.astype(x.dtype.newbyteorder())


def axis_subsets(rank):
    return [axes for n in range(rank + 1) for axes in itertools.combinations(range(rank), n)]


def bits(x):
    """The bit patterns of an array; a complex element gives two."""
    x = np.asarray(x)
    width = x.itemsize // 2 if x.dtype in COMPLEX else x.itemsize
    return np.frombuffer(x.tobytes(), f"u{width}")


def assert_same_bits(got, want, case=""):
    got, want = np.asarray(got), np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), f"{case}: wrong dtype or shape"
    if got.tobytes() != want.tobytes():
        wrong = np.flatnonzero(bits(got) != bits(want))
        at = wrong[0] * got.size // bits(got).size
        raise AssertionError(
            f"{case}: {wrong.size} differ, first at {at}: "
            f"got {got.flat[at]!r} ({bits(got)[wrong[0]]:#x}), "
            f"want {want.flat[at]!r} ({bits(want)[wrong[0]]:#x})"
        )


def to_torch(x):
    import torch

    raw = torch.from_numpy(np.frombuffer(x.tobytes(), np.uint8).copy())
    return raw.view(getattr(torch, x.dtype.name)).reshape(x.shape)


def from_torch(tensor):
    import torch

    assert type(tensor) is torch.Tensor
    (dtype,) = dtypes(str(tensor.dtype).removeprefix("torch."))
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype)
    flat.view(tensor.shape).copy_(tensor.detach())
    return flat.view(torch.uint8).numpy().view(dtype).reshape(tuple(tensor.shape))


@contextlib.contextmanager
def threads(count):
    before = tenfold.get_num_threads()
    tenfold.set_num_threads(count)
    try:
        yield
    finally:
        tenfold.set_num_threads(before)


def run_python(code, **variables):
    """What `code` prints in a new interpreter, where only the given tenfold variables are set."""
    ours = ("TENFOLD_NUM_THREADS", "OMP_NUM_THREADS", "TENFOLD_ISA")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    env.update(variables, PYTHONPATH=os.pathsep.join(sys.path))
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, f"{variables}\n{done.stdout}\n{done.stderr}"
    return done.stdout.strip()
