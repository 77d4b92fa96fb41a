"""A NaN, a tie and the extreme at every position, in each kernel shape and instruction set."""

import numpy as np
import pytest

from support import FLOATS, ISAS, around, assert_same_bits, call, run_python, threads

# Up to two of the widest vectors of the narrowest type, then around larger sizes.
LENGTHS = [*range(1, 131), *around(192, 256, 512)]


def planted(length, dtype, sign):
    """Named matrices whose row i has its answer at index i. `sign` is that of the extreme."""
    row, column = np.indices((length, length))
    here, later = column == row, column > row
    background = np.where((row + column) % 3, -1.0, -2.0)
    for name, values in [
        ("the extreme", np.where(here, 2, background)),
        ("ties from there on", np.where(here | later, 2, background)),
        ("zeros of both signs", np.where(here, -0.0, np.where(later, 0.0, background))),
        ("a NaN", np.where(here, np.nan, -background)),
        ("NaNs of both signs", np.where(here, -np.nan, np.where(later, np.nan, 3))),
    ]:
        yield name, (sign * values).astype(np.float32).astype(dtype)


def sweep(dtype):
    for length in LENGTHS:
        want = np.arange(length)
        for side, sign in [("min", -1), ("max", 1)]:
            for name, x in planted(length, dtype, sign):
                case = f"{side} of {length} {dtype}, {name}"
                values = x.diagonal() if "NaN" not in name else np.full(length, np.nan, dtype)
                for shape, view, axis in [
                    ("rows", x, 1),
                    ("columns", x.T.copy(), 0),
                    ("strided", np.repeat(x, 2, 1)[:, ::2], 1),
                ]:
                    assert_same_bits(call(f"arg{side}", view, axis), want, f"{case}, {shape}")
                    got = call(f"{side}_with_index", view, axis)
                    assert_same_bits(got[0], values, f"{case}, {shape}")
                    assert_same_bits(got[1], want, f"{case}, {shape}")
                if "zeros" not in name:
                    assert_same_bits(call("minmax", x, 1)[side == "max"], values, case)
                if length <= 33 or length == 130:
                    assert [call(f"arg{side}", row) for row in x] == list(want), f"{case}, alone"


@pytest.mark.parametrize("isa", ISAS[:3])
def test_every_position(isa):
    code = f"""
        import tenfold, {__name__} as tests
        if tenfold.info()["isa"] in ("{isa}", "neon"):
            for dtype in tests.FLOATS:
                tests.sweep(dtype)
            print("swept")
    """
    if run_python(code, TENFOLD_ISA=isa) != "swept":
        pytest.skip(f"this processor lacks {isa}")


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("count", [2, 7])
def test_across_thread_boundaries(dtype, count):
    length = 2**19 + 2**16
    edges = [length * i // count for i in range(1, count)] + [2**12, 2**14, 2**16, 2**17, 2**18]
    x = np.zeros(length, dtype)
    with threads(count):
        for position in [0, *around(*edges), length - 1]:
            for op, value in [("argmax", 1), ("argmin", -1), ("argmax", np.nan)]:
                case = f"{op} with {value} at {position}"
                # The same value again, in the next element and in the last thread's share.
                spots = [position, min(position + 1, length - 1), length - 1]
                x[spots] = value
                assert call(op, x) == position, case
                assert call(op, x.reshape(-1, 3), 0)[position % 3] == position // 3, case
                x[spots] = 0
        x[5], x[-5] = 9, np.nan
        assert call("argmax", x) == call("argmin", x) == length - 5
