"""Searches, moments, `stats` and skipping give bits that depend on the values alone."""

import functools

import numpy as np
import pytest

import invariance
from invariance import REPRESENTATIVE
from statistics_support import MOMENTS, SEARCHES, accepted, packed
from support import BFLOAT16, FLOAT32, FLOAT64, INEXACT, OPS, SIGNED, assert_same_bits

UNMASKED = [*SEARCHES, *MOMENTS, "stats"]
SKIPPING = OPS + SEARCHES + MOMENTS
every_op = pytest.mark.parametrize("op", UNMASKED)


def masked(op):
    """Skips the NaNs, and a quarter of the elements chosen by their own bits."""

    def reduction(x, axis):
        keep = np.array(x, order="C")[..., None].view(np.uint8)[..., 0] % 4 > 0
        return packed(op, where=keep, nan_policy="omit")(x, axis)

    return reduction


@every_op
def test_layouts(op):
    for dtype in accepted(op, REPRESENTATIVE):
        invariance.check_layouts(packed(op), op, dtype, (5, 3, 37))
    invariance.check_layouts(packed(op), op, FLOAT32, (3, 7, 2, 18))
    invariance.check_layouts(packed(op), op, FLOAT64, (131, 277))


@every_op
def test_awkward_rows_alone_in_a_batch_and_as_columns(op):
    for dtype in accepted(op, INEXACT):
        for name, x in invariance.awkward_inputs(op, dtype):
            want = packed(op)(x, 1)
            assert_same_bits(packed(op)(x.T.copy(), 0), want, f"{dtype} {name}")
            for i in (0, 1, -1):
                assert_same_bits(packed(op)(x[i], None), want[i], f"{dtype} {name}, row {i}")


@every_op
def test_batches(op):
    for dtype in accepted(op, REPRESENTATIVE):
        invariance.check_batches(packed(op), op, dtype)


@every_op
def test_thread_counts(op):
    for dtype in (SIGNED[0], BFLOAT16, FLOAT32, FLOAT64):
        invariance.check_threads(packed(op), op, dtype)


@pytest.mark.parametrize("op", SKIPPING)
def test_batches_and_thread_counts_when_skipping(op):
    invariance.check_batches(masked(op), op, FLOAT64)
    invariance.check_threads(masked(op), op, FLOAT32)


@every_op
def test_flush_to_zero(op):
    for dtype in (BFLOAT16, FLOAT32, FLOAT64):
        invariance.check_flush_to_zero(packed(op), op, dtype)


@functools.cache
def all_digests():
    found = {}
    for op in UNMASKED:
        found |= invariance.digests(packed(op), op, accepted(op))
    for op in SKIPPING:
        digests = invariance.digests(masked(op), op, [BFLOAT16, FLOAT32, FLOAT64])
        found |= {f"{case}, skipping": digest for case, digest in digests.items()}
    return found


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_instruction_sets(isa):
    """This process runs the best that the machine has."""
    invariance.check_isa(__name__, isa, all_digests())
