"""A call of every kind that the library has, for the tests of whole processes."""

import dataclasses
import hashlib
from functools import partial

import numpy as np

import tenfold
from support import OPS
from tenfold import sparse

DENSE = [*OPS, "argmin", "argmax", "minmax", "min_with_index", "max_with_index", "var", "std"]
DENSE += ["logsumexp", "stats", "hash_tensor"]


def operands(rows, columns):
    """A float32 matrix with no zeros, and an id for each element, many of them repeats."""
    rng = np.random.default_rng(0)
    x = 1 + rng.random((rows, columns), np.float32)
    return x, rng.integers(x.size // 2, size=x.size)


def workload(x, ids):
    """The calls by name. The operands are NumPy arrays or torch tensors."""
    flat, half = x.reshape(-1), len(ids) // 2
    shape = (len(ids),)
    a = sparse.COO(ids[None, :half], flat[:half], shape)
    b = sparse.COO(ids[None, half:], flat[half:], shape)
    calls = {
        f"{op} {axis}": partial(getattr(tenfold, op), x, axis) for op in DENSE for axis in (None, 0)
    }
    return calls | {
        "sum, transposed": partial(tenfold.sum, x.T),
        "sum, widened": partial(tenfold.sum, x, 1, dtype="float64"),
        "sum, of no axes": partial(tenfold.sum, x, ()),
        "sum, exact": partial(tenfold.sum, x, 0, exact=True),
        "mean, masked": partial(tenfold.mean, x, 1, where=ids.reshape(x.shape) % 2 == 0),
        "max, without NaNs": partial(tenfold.max, x, 1, nan_policy="omit"),
        "reduce": partial(tenfold.reduce, x, "NORM2", out_shape=(len(x), 1)),
        "ordered hash": partial(tenfold.hash_tensor, x, 0, mode="ordered"),
        "fingerprint": partial(tenfold.fingerprint, x.T),
        "fingerprint, cast": partial(_cast_fingerprint, x),
        "unique floats": partial(tenfold.unique, x, True, True, True),
        "unique ids": partial(tenfold.unique, ids, True, True, True, order="first"),
        "unique columns": partial(tenfold.unique, x, axis=1),
        "get_unique_indices": partial(tenfold.get_unique_indices, ids, len(ids), True, True),
        "matmul": partial(tenfold.matmul, x[:20], x.T, bias=x[:, 0]),
        "attention": partial(tenfold.attention, x[:20], x, x, mask=x[:, 0], causal=True),
        "softmax": partial(tenfold.softmax, x, 0),
        "token_logprobs": partial(tenfold.token_logprobs, x, ids[: len(x)] % x.shape[1]),
        "layer_norm": partial(tenfold.layer_norm, x, x[0], x[1], eps=0),
        "gelu": partial(tenfold.gelu, x.T),
        "top_k": partial(tenfold.top_k, x, 2, 0),
        "quantiles": partial(tenfold.quantile, x, [0.3, 0.9], 1),
        "median": partial(tenfold.median, x),
        "compare": partial(tenfold.compare, x, ids.reshape(x.shape), 0),
        "compare, transposed": partial(tenfold.compare, x.T, ids.reshape(x.shape).T),
        "norm2 of a collection": partial(tenfold.norm2, [x.T, ids, *x[:40]]),
        "max of a collection": partial(tenfold.max, [x.T, ids, *x[:40]]),
        "each": lambda: tuple(tenfold.each("var", [x.T, ids, *x[:40]])),
        "coalesce": partial(sparse.coalesce, a),
        "multiply": partial(sparse.multiply, a, b),
        "multiply by a number": partial(sparse.multiply, a, 3),
        "mask": partial(sparse.mask, flat, b),
        "intersect": partial(sparse.intersect, a, b),
        "apply": partial(sparse.apply, lambda left, right: left, a, b, distributive=True),
        "hash_indices": partial(sparse.hash_indices, a),
    }


def _cast_fingerprint(x):
    shards = tenfold.Fingerprint(x.shape, "bfloat16")
    shards.update(x, (0, 0), cast=True)
    return shards.hexdigest()


def digest(result):
    """Stands for all the bits of any call's result."""
    if isinstance(result, sparse.COO):
        result = result.indices, result.values
    elif isinstance(result, tenfold.Stats | tenfold.Comparison):
        result = dataclasses.astuple(result)
    parts = result if isinstance(result, tuple) else [result]
    return hashlib.sha1(b"".join(np.asarray(part).tobytes() for part in parts)).hexdigest()


def digests(calls):
    return {name: digest(call()) for name, call in calls.items()}
