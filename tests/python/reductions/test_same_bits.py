"""A result's bits depend only on the values, their order, their dtype and the options."""

import functools

import numpy as np
import pytest

import invariance
import tenfold
from invariance import REPRESENTATIVE
from support import (
    BFLOAT16,
    COMPLEX,
    DTYPES,
    FLOAT32,
    FLOAT64,
    INEXACT,
    NARROW_FLOATS,
    OPS,
    SIGNED,
    assert_same_bits,
    call,
    every_pattern,
    run_python,
)

every_op = pytest.mark.parametrize("op", OPS)


@every_op
def test_layouts(op):
    for dtype in DTYPES:
        invariance.check_layouts(getattr(tenfold, op), op, dtype, (5, 3, 37))
    for dtype in (FLOAT32, FLOAT64):
        invariance.check_layouts(getattr(tenfold, op), op, dtype, (3, 7, 2, 18))
        invariance.check_layouts(getattr(tenfold, op), op, dtype, (131, 277))


@every_op
def test_layouts_at_the_ends_of_the_range(op):
    for dtype in INEXACT:
        for name, x in invariance.awkward_inputs(op, dtype):
            for axis in (None, 0, 1):
                got = call(op, np.asfortranarray(x), axis)
                assert_same_bits(got, call(op, x, axis), f"{dtype} {name}, axis {axis}")


@every_op
def test_batches(op):
    for dtype in REPRESENTATIVE:
        invariance.check_batches(getattr(tenfold, op), op, dtype)


@every_op
def test_an_awkward_row_does_not_change_its_neighbours(op):
    for dtype in (BFLOAT16, FLOAT32, FLOAT64, COMPLEX[0]):
        groups = {}
        for _, x in invariance.awkward_inputs(op, dtype):
            groups.setdefault(x.shape, []).append(x)
        for shape, group in groups.items():
            mixed = np.stack(group, 1)
            want = np.stack([call(op, x, 1) for x in group], 1)
            assert_same_bits(call(op, mixed, 2), want, f"{dtype}{shape} by row")
            assert_same_bits(call(op, mixed.T.copy(), 0), want.T, f"{dtype}{shape} by column")


@pytest.mark.parametrize("op", ["sum", "norm1", "norm2", "absmax"])
def test_zero_padding(op):
    for dtype in INEXACT:
        for name, x in invariance.awkward_inputs(op, dtype):
            for extra in (1, 61, 1500):
                padded = np.concatenate([x, np.zeros((len(x), extra), dtype)], 1)
                assert_same_bits(call(op, padded, 1), call(op, x, 1), f"{dtype} {name} + {extra}")


@every_op
def test_thread_counts(op):
    for dtype in (SIGNED[0], BFLOAT16, FLOAT32, FLOAT64, COMPLEX[0]):
        invariance.check_threads(getattr(tenfold, op), op, dtype)


@every_op
def test_flush_to_zero(op):
    for dtype in (BFLOAT16, FLOAT32, FLOAT64, COMPLEX[0]):
        invariance.check_flush_to_zero(getattr(tenfold, op), op, dtype)


def test_threads_started_while_flushing_to_zero():
    code = """
        import numpy as np, torch
        x = np.ones(2**22, np.uint32).view(np.float32)
        assert torch.set_flush_denormal(True)
        import tenfold
        print(tenfold.sum(x).view(np.uint32), tenfold.count_nonzero(x))
    """
    assert run_python(code, TENFOLD_NUM_THREADS="4") == f"{2**22} {2**22}"


@functools.cache
def all_digests():
    found = {}
    for op in OPS:
        found |= invariance.digests(getattr(tenfold, op), op, DTYPES)
    for dtype in NARROW_FLOATS:
        every = every_pattern(dtype)
        sums = tenfold.sum(np.stack([every, np.zeros_like(every)]), 0, dtype=FLOAT32)
        found[f"every {dtype}"] = invariance.digest([sums])
    return found


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_instruction_sets(isa):
    """This process runs the best that the machine has."""
    invariance.check_isa(__name__, isa, all_digests())
