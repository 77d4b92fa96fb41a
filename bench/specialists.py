"""Libraries that are made for a few of the cases. Each takes part only if it is installed."""

import dataclasses
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import tenfold

from .contest import Call, Contest
from .peers import Axis

Calls = dict[str, Call]
Array = NDArray[Any]

_NUMKONG_TYPES = {"bfloat16": "bf16", "float8_e4m3fn": "e4m3"}  # which it takes as their bits
_BOTTLENECK_TYPES = ("float32", "float64", "int32", "int64")


def joined_by(specialists: Mapping[str, Call], contest: Contest) -> Contest:
    """With those whose results pass tenfold's own check, in tenfold's result types."""
    peers, ours = dict(contest.peers), contest.tenfold()
    for name, call in specialists.items():
        if contest.is_right(_converted(call(), ours)):
            peers[name] = call
        else:
            print(f"bench: {name} fails the check, so the next row omits it", file=sys.stderr)
    return dataclasses.replace(contest, peers=peers)


def for_reduction(op: str, stored: Array, view: Callable[[Any], Any] | None, axis: Axis) -> Calls:
    """JAX has no strides, so it gets the stored array, and the view inside its function."""
    seen = view or (lambda whole: whole)
    by_jax = with_jax(lambda jax, whole: _jax_reduction(jax, op, seen(whole), axis), stored)
    return _bottleneck(op, seen(stored), axis) | _numkong(op, seen(stored), axis) | by_jax


def for_omitting_nans(op: str, x: Array, axis: int) -> Calls:
    by_jax = with_jax(lambda jax, y: getattr(jax.numpy, f"nan{op}")(y, axis), x)
    return _bottleneck(op, x, axis) | by_jax


def for_mask(op: str, x: Array, axis: int, mask: Array) -> Calls:
    return with_jax(lambda jax, y, keep: getattr(jax.numpy, op)(y, axis, where=keep), x, mask)


def for_stats(x: Array, axis: int) -> Calls:
    return with_jax(partial(_jax_stats, axis=axis), x)


def with_jax(function: Callable[..., Any], *arrays: Array) -> Calls:
    """`function(jax, *arrays)`, compiled, on copies that JAX owns."""
    # JAX takes every core, which is unfair once the others are held to fewer.
    if tenfold.get_num_threads() < len(os.sched_getaffinity(0)) or not (jax := _installed("jax")):
        return {}
    jax.config.update("jax_enable_x64", True)
    owned = jax.device_put(arrays, jax.devices("cpu")[0])
    compiled = jax.jit(partial(function, jax))
    return {"JAX": lambda: jax.block_until_ready(compiled(*owned))}


def with_factorize(function: Callable[[Any], Any]) -> Calls:
    """`function(pandas.factorize)`."""
    pandas = _installed("pandas")
    return {"pandas": partial(function, pandas.factorize)} if pandas else {}


def fbgemm_unique_indices(ids: Array, rows: int) -> Calls:
    if not _load_fbgemm():
        return {}
    operator = torch.ops.fbgemm.get_unique_indices_with_inverse
    return {"FBGEMM": partial(operator, torch.from_numpy(ids), rows, True, True)}


@cache
def _installed(name: str) -> Any:
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


@cache
def _load_fbgemm() -> bool:
    """Only the library with that operator: the whole package needs the torch it was built for."""
    spec = importlib.util.find_spec("fbgemm_gpu")
    if spec is None or spec.origin is None:
        return False
    try:
        torch.ops.load_library(Path(spec.origin).with_name("fbgemm_gpu_tbe_cache.so"))  # type: ignore[no-untyped-call]
    except OSError as error:
        print(f"bench: FBGEMM is left out: {error.__cause__ or error}", file=sys.stderr)
        return False
    return True


def _converted(theirs: Any, ours: Any) -> Any:
    if isinstance(ours, tenfold.Stats):
        return tenfold.Stats(*_converted(theirs, dataclasses.astuple(ours)))
    if isinstance(ours, tuple):
        return tuple(_converted(*pair) for pair in zip(theirs, ours, strict=True))
    result = np.asarray(theirs)
    is_bits = result.dtype.kind == "u" and ours.dtype.name in _NUMKONG_TYPES
    return result.view(ours.dtype) if is_bits else result.astype(ours.dtype)


def _bottleneck(op: str, x: Array, axis: Axis) -> Calls:
    """It skips NaNs, and leaves other types and several axes to NumPy."""
    bottleneck = _installed("bottleneck")
    if not bottleneck or x.dtype.name not in _BOTTLENECK_TYPES or isinstance(axis, tuple):
        return {}
    if op == "norm2":
        return {"Bottleneck": lambda: np.sqrt(bottleneck.ss(x, axis))}
    function = getattr(bottleneck, f"nan{op}", None)
    return {"Bottleneck": partial(function, x, axis)} if function else {}


def _numkong(op: str, x: Array, axis: Axis) -> Calls:
    if not (numkong := _installed("numkong")):
        return {}
    options = {}
    if x.dtype.name in _NUMKONG_TYPES:
        x, options = x.view(f"u{x.itemsize}"), {"dtype": _NUMKONG_TYPES[x.dtype.name]}

    def by(name: str) -> Any:
        return getattr(numkong, name)(x, axis, **options)

    def mean() -> Any:
        total = np.asarray(by("sum"))
        return total / (x.size // total.size)

    def whole_absmax() -> Any:
        low, _, high, _ = numkong.minmax(x, **options)
        return max(high, -low)

    calls: Calls = {name: partial(by, name) for name in ("sum", "min", "max", "argmin", "argmax")}
    calls |= {"norm2": partial(by, "norm"), "mean": mean, "minmax": lambda: (by("min"), by("max"))}
    if axis is None:
        calls["absmax"] = whole_absmax
    return {"NumKong": calls[op]} if op in calls else {}


def _widened(x: Any) -> Any:
    return x.astype("float32") if x.itemsize < 4 and x.dtype.kind not in "iu" else x


def _jax_reduction(jax: Any, op: str, x: Any, axis: Axis) -> Any:
    jnp, x = jax.numpy, _widened(x)  # which XLA fuses with the reduction
    match op:
        case "absmax":
            return jnp.abs(x).max(axis)
        case "norm1":
            return jnp.abs(x).sum(axis)
        case "norm2":
            return jnp.sqrt(jnp.square(x).sum(axis))
        case "minmax":
            return x.min(axis), x.max(axis)
        case "max_with_index":
            return x.max(axis), x.argmax(axis)
        case "logsumexp":
            return jax.nn.logsumexp(x, axis)
    return getattr(jnp, op)(x, axis)


def _jax_stats(jax: Any, x: Any, axis: int) -> tuple[Any, ...]:
    jnp, x = jax.numpy, _widened(x)
    finite = jnp.isfinite(x)
    nans, infs, zeros = (found.sum(axis) for found in (jnp.isnan(x), jnp.isinf(x), x == 0))
    first = jnp.where(nans + infs > 0, finite.argmin(axis), -1)
    low = x.min(axis, where=finite, initial=np.inf)
    high = x.max(axis, where=finite, initial=-np.inf)
    norm2 = jnp.sqrt(jnp.square(x).sum(axis, where=finite))
    moments = x.mean(axis, where=finite), x.std(axis, where=finite), norm2
    count = jnp.full(nans.shape, x.shape[axis])
    return count, nans, infs, zeros, first, low, high, jnp.maximum(high, -low), *moments
