"""JAX arrays on the CPU. JAX is imported only by the caller."""

import sys
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from tenfold._adapters.adapted import Adapted, Use, is_instance


def recognises(x: object) -> bool:
    """True for a tracer too."""
    return is_instance(x, "jax", "Array")


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    """A view, once `x` is computed. JAX gathers an array that is split over devices."""
    jax = sys.modules["jax"]
    if use == Use.WRITE:
        raise ValueError(f"{name}: expected a writable array, got a JAX array")
    if isinstance(x, jax.core.Tracer):
        raise TypeError(
            f"{name}: expected a concrete JAX array, got one that jit, grad or vmap is tracing. "
            "Call tenfold outside the transformation, or through jax.pure_callback."
        )
    if jax.dtypes.issubdtype(x.dtype, jax.dtypes.extended):
        raise TypeError(f"{name}: expected an array of numbers, got dtype {x.dtype}")
    if x.is_deleted():
        raise ValueError(f"{name}: expected an array that holds its data, got a deleted one")
    if others := {device.platform for device in x.devices()} - {"cpu"}:
        raise ValueError(
            f"{name}: expected a JAX array on the CPU, got one on a {others.pop()}. "
            "Pass jax.device_get of it, or torch's or CuPy's from_dlpack of it."
        )
    if not (x.is_fully_addressable or x.is_fully_replicated):
        raise ValueError(f"{name}: expected an array in this process, got one with remote shards")
    return Adapted(np.asarray(x), partial(_from_dlpack, x))


def _from_dlpack(like: Any, result: Any) -> Any:
    """No value is changed, whether or not JAX has 64-bit types enabled."""
    with _keeping_64_bits():
        values = np.asarray(import_module("jax.dlpack").from_dlpack(result))
    if values.dtype == np.int64 != like.dtype and not sys.modules["jax"].config.jax_enable_x64:
        narrow = values.astype(np.int32)  # JAX then cannot index with an int64
        values = narrow if np.array_equal(narrow, values) else values
    return place_like(like, values)


def place_like(like: Any, values: np.ndarray[Any, Any]) -> Any:
    """On the one device that `like` is committed to. Otherwise free to join arrays on any."""
    jax, devices = sys.modules["jax"], like.devices()
    device = next(iter(devices)) if like.committed and len(devices) == 1 else None
    with _keeping_64_bits(), jax.ensure_compile_time_eval():
        return jax.device_put(values, device)


def _keeping_64_bits() -> Any:
    """By default JAX cuts a 64-bit array to 32 bits, and says nothing."""
    return sys.modules["jax"].enable_x64(True)
