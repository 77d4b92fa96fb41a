"""What any sharded reduction must give: the one-machine result, or one within rounding of it."""

import dataclasses
import itertools

import numpy as np

import tenfold
from support import BOOL, COMPLEX, INEXACT, OPS, PRODUCTS, assert_same_bits, finfo, sample

SEARCHES = ["argmin", "argmax", "min_with_index", "max_with_index", "absmax_with_index"]
HASHES = ["hash_xor", "hash_ordered"]
EVERY_OP = [*OPS, *SEARCHES, "minmax", "var", "std", "logsumexp", "stats", *HASHES, "count"]
ROUNDED = [*PRODUCTS, "norm1", "norm2", "var", "std", "logsumexp"]


def apply(module, op, x, axis=None, **options):
    if op.startswith("hash_"):
        return module.hash_tensor(x, axis, mode=op.removeprefix("hash_"), **options)
    return getattr(module, op)(x, axis, **options)


def one_machine(op, x, axis=None, **options):
    if op in ("sum", "mean") and "weights" not in options:
        options["exact"] = True
    return apply(tenfold, op, x, axis, **options)


def as_list(result):
    if isinstance(result, tenfold.Stats):
        return [getattr(result, field.name) for field in dataclasses.fields(result)]
    return list(result) if isinstance(result, tuple | list) else [result]


def assert_agrees(op, got, x, axis=None, **options):
    """`got` holds NumPy results."""
    case = f"{op} of {x.dtype} {x.shape} over {axis} with {list(options)}"
    assert_same_result(op, got, one_machine(op, x, axis, **options), x.dtype, case)


def assert_same_result(op, got, want, dtype, case):
    got, want = as_list(got), as_list(want)
    assert len(got) == len(want), case
    for number, (found, expected) in enumerate(zip(got, want, strict=True)):
        moment = op == "stats" and number >= 8
        if not moment and (op not in ROUNDED or expected.dtype not in INEXACT):
            assert_same_bits(found, expected, f"{case}, result {number}")
            continue
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), case
        kind = finfo(expected.dtype)
        wide = dtype in (np.float64, np.complex128)
        relative = 2 * float(kind.eps) + (1e-12 if wide else 2e-6)
        # A mean or a logarithm near 0 is only as accurate as what has cancelled.
        scale = want[7] if moment and number == 8 else 1 if op == "logsumexp" else 0
        allowed = relative * scale + float(kind.smallest_subnormal)
        found, expected = (np.asarray(each).astype(np.complex128) for each in (found, expected))
        with np.errstate(all="ignore"):
            close = np.abs(found - expected) <= allowed + relative * np.abs(expected)
        close = np.where(np.isfinite(expected), close, found == expected)
        assert (close | np.isnan(found) & np.isnan(expected)).all(), f"{case}: {found}, {expected}"


def awkward(op, dtype, shape, rng):
    """Random values with ties, and for floats zeros of both signs, NaNs and infinities."""
    x = sample(op, dtype, shape, rng.integers(2**32))
    if x.size == 0 or dtype == BOOL:
        return x
    flat = x.reshape(-1)
    if op not in PRODUCTS and rng.random() < 0.5:
        flat[:] = rng.choice(flat[:3], flat.size)
    specials = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf] if dtype in INEXACT else [0]
    if dtype in COMPLEX:
        specials += [complex(0, -0.0), complex(1, np.nan), complex(np.nan, 2)]
        if op in PRODUCTS:  # the parts of an infinite product depend on the order
            specials = [value for value in specials if not np.isinf(value)]
    for value in rng.permutation(np.array(specials))[: rng.integers(4)]:
        flat[rng.random(flat.size) < rng.choice([0.02, 0.2, 0.9])] = value
    return x


def random_options(op, x, rng):
    """`axis` and the rest, for a call that the one-machine function accepts."""
    axes = tuple(int(axis) for axis in rng.permutation(x.ndim)[: rng.integers(x.ndim + 1)])
    options = {"axis": None if rng.random() < 0.25 else axes, "keepdims": rng.random() < 0.3}
    if op in HASHES:
        return options
    if rng.random() < 0.4:
        shape = [size if rng.random() < 0.7 else 1 for size in x.shape][rng.integers(2) :]
        options["where"] = np.asarray(rng.random(shape) < rng.choice([0.15, 0.7]))
    if op == "stats":
        return options
    if rng.random() < 0.4:
        options["nan_policy"] = "omit"
    if op in ("var", "std") and rng.random() < 0.5:
        options["correction"] = rng.choice([1, 2.5])
    if rng.random() < 0.3:
        names = ["complex64", "complex128"] + ["float32", "float64"] * (x.dtype not in COMPLEX)
        if x.dtype not in INEXACT and op not in ("mean", "norm2", "var", "std", "logsumexp"):
            names += ["int8", "uint64", "bool"]
        options["dtype"] = str(rng.choice(names))
        try:
            one_machine(op, x, **options)
        except TypeError as error:
            assert "can hold" in str(error)
            del options["dtype"]
        except ValueError:
            pass  # of nothing, which the caller looks into
    return options


def with_random_groups(op, x, options, rng):
    """The same options, over at least one axis, and with ids or offsets. Some groups are empty."""
    options = {name: value for name, value in options.items() if name != "dtype"}
    axes = sorted(options["axis"] or range(x.ndim))
    sizes, groups = [x.shape[axis] for axis in axes], int(rng.integers(1, 7))
    if len(axes) == 1 and rng.random() < 0.4:
        options["offsets"] = np.sort(rng.integers(sizes[0] + 1, size=groups + 1))
    else:
        options |= {"by": rng.integers(-1, groups, sizes, np.int16), "groups": groups + 1}
    if rng.random() < 0.3:
        options["fill_value"] = 1
    return options | {"axis": tuple(axes)}


def random_chunks(shape, rng):
    """Dask's way to give a grid. Some chunks are empty."""
    cuts = (np.sort(rng.integers(size + 1, size=rng.integers(3))) for size in shape)
    return tuple(
        tuple(np.diff([0, *at, size]).tolist()) for at, size in zip(cuts, shape, strict=True)
    )


def grid(chunks):
    """The index of each block."""
    edges = (itertools.pairwise(itertools.accumulate(sizes, initial=0)) for sizes in chunks)
    return [tuple(slice(*ends) for ends in box) for box in itertools.product(*edges)]
