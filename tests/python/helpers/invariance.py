"""Checks that a result's bits depend on the values alone, for any reduction."""

import functools
import hashlib
import json
import math

import numpy as np

from support import (
    BFLOAT16,
    COMPLEX,
    COUNTING,
    FLOAT8,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    FLOATS,
    PRODUCTS,
    SIGNED,
    THREAD_COUNTS,
    assert_same_bits,
    axis_subsets,
    finfo,
    layouts,
    run_python,
    sample,
    threads,
)

# One dtype for each kind of arithmetic and of widening.
REPRESENTATIVE = [SIGNED[0], SIGNED[3], FLOAT8[0], FLOAT16, BFLOAT16, FLOAT32, FLOAT64, COMPLEX[0]]

# Shapes and axes big enough to be shared between threads, whichever way the work is split.
THREADED = [
    ((600_011,), None),
    ((3, 200_003), 1),
    ((200_003, 3), 0),
    ((200_003, 3), 1),
    ((775, 773), 0),
    ((775, 773), 1),
    ((9, 5, 115, 117), (0, 2, 3)),
]

# Below, `reduction(x, axis)` is the call under test, and `op` names the data that suit it.


def check_layouts(reduction, op, dtype, shape):
    x = sample(op, dtype, shape)
    want = {axes: reduction(x, axes) for axes in axis_subsets(x.ndim)}
    for name, view in layouts(x):
        for axes, result in want.items():
            assert_same_bits(reduction(view, axes), result, f"{op} {dtype}{shape} {axes}, {name}")


def check_batches(reduction, op, dtype):
    """A row gives the same alone, among other rows, as a column, and folded into two axes."""
    shapes = [(67, 2), (67, 3), (35, 10), (35, 33), (18, 64), (3, 258), (17, 1030), (2, 20_010)]
    for count, length in shapes:
        case = f"{op} of {count} {dtype} rows of {length}"
        x = sample(op, dtype, (count, length))
        want = reduction(x, 1)
        assert_same_bits(reduction(x.T.copy(), 0), want, f"{case}, as columns")
        assert_same_bits(reduction(x[1:], 1), want[1:], f"{case}, without the first")
        for i in (0, count // 2, count - 1):
            assert_same_bits(reduction(x[i], None), want[i], f"{case}, row {i} alone")
        if length % 2 == 0:
            folded = x.reshape(count, 2, -1).transpose(1, 0, 2).copy()
            assert_same_bits(reduction(folded, (0, 2)), want, f"{case}, over two axes")


def check_threads(reduction, op, dtype):
    values = sample(op, dtype, max(math.prod(shape) for shape, _ in THREADED))
    for shape, axis in THREADED:
        x = values[: math.prod(shape)].reshape(shape)
        results = []
        for count in THREAD_COUNTS:
            with threads(count):
                results.append(reduction(x, axis))
            assert_same_bits(
                results[-1], results[0], f"{op} {dtype}{shape} {axis}, {count} threads"
            )


def awkward_inputs(op, dtype):
    """Named matrices: ordinary ones, and those that leave the fast path of a float kernel."""
    return _awkward_inputs(op if op in PRODUCTS + COUNTING else "sum", dtype)


@functools.cache
def _awkward_inputs(op, dtype):
    inputs = {}
    for shape in [(37, 3), (19, 21), (70, 130), (2, 9001)]:
        x = sample(op, dtype, shape)
        inputs[f"{shape} ordinary"] = x
        if dtype not in FLOATS + COMPLEX:
            continue
        info = finfo(dtype)
        wide = x.astype(np.complex128 if dtype in COMPLEX else FLOAT64)
        inputs[f"{shape} tiny"] = (wide * float(info.smallest_normal)).astype(dtype)
        huge = wide / np.abs(wide).max(initial=2) * float(info.max)
        inputs[f"{shape} huge"] = huge.astype(dtype)
        special = x.copy()
        special.flat[5::1009] = np.resize([-np.nan, np.inf, -0.0, -np.inf], len(x.flat[5::1009]))
        inputs[f"{shape} special"] = special
    return list(inputs.items())


def digest(results):
    return hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest()


def digests(reduction, op, dtypes):
    """A hash of the results for each awkward input, to compare between processes."""
    found = {}
    for dtype in dtypes:
        for name, x in awkward_inputs(op, dtype):
            results = [reduction(view, axis) for view in (x, x.T) for axis in (None, 0, 1)]
            found[f"{op} {dtype} {name}"] = digest(results)
    return found


def check_isa(module, isa, want):
    """`module.all_digests()` gives `want` in a process whose instruction set is capped."""
    code = f"import json, {module}; print(json.dumps({module}.all_digests()))"
    got = json.loads(run_python(code, TENFOLD_ISA=isa))
    assert [case for case in want if got[case] != want[case]] == []


def check_flush_to_zero(reduction, op, dtype):
    import torch

    inputs = [x for name, x in awkward_inputs(op, dtype) if "tiny" in name]
    inputs.append(np.tile(inputs[-1], (1, 20)))  # big enough for other threads
    calls = [(x, axis) for x in inputs for axis in (None, 0, 1)]
    want = [reduction(*arguments) for arguments in calls]
    subnormal = np.float32(1e-40)
    assert torch.set_flush_denormal(True)
    try:
        got = [reduction(*arguments) for arguments in calls]
        product = subnormal * np.float32(1)
    finally:
        torch.set_flush_denormal(False)
    assert product == 0, "the caller's mode was not restored"
    for (x, axis), result, wanted in zip(calls, got, want, strict=True):
        assert_same_bits(result, wanted, f"{op} {dtype}{x.shape} {axis}")
