"""Modules compile for each GPU target with the flags that they print. None is run here.

TENFOLD_MLIR_ROUNDS sets how many dtypes each operation gets at each shape.
"""

import time

import pytest

from mlir_support import DTYPES, OPS, ROUNDS, in_parallel
from tenfold.mlir import emit
from tenfold.mlir._iree import compile_module

ROWS = [((64, 128), 1), ((64, 1024), 1), ((64, 50_257), 1)]
OTHERS = [
    ((None,), 0),
    ((None, None), 1),
    ((1024, 64), 0),
    ((3, 100_003), None),
    ((None, 7, None, 64), (0, 2)),
]


@pytest.mark.parametrize("round_number", range(ROUNDS))
@pytest.mark.parametrize("target", ["cuda", "vulkan"])
@pytest.mark.parametrize("op", OPS)
def test_every_operation_compiles_within_a_minute(op, target, round_number):
    def check(case):
        turn, (shape, axis) = case
        dtype = DTYPES[(3 * turn + round_number) % len(DTYPES)]
        policy = "omit" if turn % 2 else "propagate"
        text = emit(op, shape, dtype, axis, nan_policy=policy, target=target)
        start = time.monotonic()
        try:
            binary = compile_module(text)
        except RuntimeError as error:
            raise AssertionError(f"{op} of {dtype}{shape} over {axis}, {policy}") from error
        assert time.monotonic() - start < 60
        assert {"cuda": b"cuda-nvptx", "vulkan": b"vulkan-spirv"}[target] in binary

    others = OTHERS if ROUNDS > 1 else [OTHERS[OPS.index(op) % len(OTHERS)]]
    in_parallel(check, enumerate(ROWS + others, OPS.index(op)))
