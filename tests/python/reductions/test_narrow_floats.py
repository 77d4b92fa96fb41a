"""Every 8- and 16-bit float is read correctly, and results are rounded to them once."""

import numpy as np
import pytest

import tenfold
from reference import check, quietly, round_once
from support import (
    FLOAT32,
    FLOAT64,
    NARROW_FLOATS,
    OPS,
    assert_same_bits,
    call,
    every_pattern,
    finfo,
)

pytestmark = pytest.mark.parametrize("dtype", NARROW_FLOATS, ids=str)


@quietly
def widened(x):
    return round_once(x.astype(FLOAT32), FLOAT64)


def test_every_pattern_is_widened(dtype):
    x = every_pattern(dtype)
    for width in (1, 3, 70):
        rows = np.zeros((len(x), width), dtype)
        rows[np.arange(len(x)), np.arange(len(x)) % width] = x
        for view, axis in [(rows, 1), (rows.T.copy(), 0)]:
            for op, want in [("sum", widened(x) + 0.0), ("norm2", np.abs(widened(x)))]:
                for target in (FLOAT32, FLOAT64):
                    got = call(op, view, axis, dtype=target)
                    assert_same_bits(got, want.astype(target), f"{op} {view.shape} as {target}")


def test_every_pattern_alone_in_every_reduction(dtype):
    x = every_pattern(dtype)
    for op in OPS:
        if op == "norm2":  # the reference lets float32 squares overflow
            assert_same_bits(tenfold.norm2(x, ()), tenfold.norm1(x, ()))
        else:
            check(op, x, ())


def test_every_pattern_is_ordered(dtype):
    x = every_pattern(dtype)
    for other in (np.roll(x, 1), np.random.default_rng(0).permutation(x)):
        for op in ("min", "max", "absmax"):
            want = check(op, np.stack([x, other]), 0)
            assert_same_bits(call(op, np.stack([other, x], 1), 1), want, op)


def test_float64_is_rounded_once(dtype):
    """Just off a midpoint, a detour through float32 would land on it and go the wrong way."""
    grid = widened(every_pattern(dtype))
    grid = np.unique(np.abs(grid[np.isfinite(grid)]))
    below, above = grid[:-1], grid[1:]
    middle = (below + above) / 2
    even = np.where(np.arange(len(middle)) % 2, above, below)
    for name, values, want in [
        ("exact", above, above),
        ("under a midpoint", np.nextafter(middle, 0), below),
        ("over a midpoint", np.nextafter(middle, np.inf), above),
        ("tie", middle, even),
    ]:
        for op in ("sum", "max", "prod"):
            for sign in (1, -1):
                got = call(op, sign * values, (), dtype=dtype)
                assert_same_bits(got, (sign * want).astype(dtype), f"{op}, {name}, sign {sign}")


def test_rounding_at_the_top_of_the_range(dtype):
    info = finfo(dtype)
    edge = float(info.max) + 2.0 ** (info.maxexp - info.nmant - 2)
    values = np.array([np.nextafter(edge, 0), edge, np.nextafter(edge, np.inf), 1e300, np.inf])
    assert tenfold.sum(values[:1], dtype=dtype) == info.max
    for signed in (values, -values):
        assert_same_bits(tenfold.sum(signed, (), dtype=dtype), round_once(signed, dtype))


def test_a_float32_sum_is_rounded_once(dtype):
    eps = float(finfo(dtype).eps)
    x = np.zeros(17, FLOAT32)
    x[::8] = 1, eps / 2, 2.0**-40  # far enough apart to be added in float64
    assert float(tenfold.sum(x, dtype=dtype)) == 1 + eps
