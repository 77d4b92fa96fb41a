"""The rules for arrays that the extension cannot read as they are."""

import sys
from collections.abc import Callable
from enum import IntEnum
from functools import cache, partial
from itertools import chain
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from tenfold import _core, _devices, _jax

FromDLPack = Callable[[Any], Any]

_MAX_RANK = 64


class Use(IntEnum):
    """What a call does with an array."""

    READ = 0
    DIFFERENTIATE = 1
    WRITE = 2


class RawBits(NamedTuple):
    """Unsigned integers to be read as a dtype of their width. It spares importing `ml_dtypes`."""

    bits: np.ndarray[Any, Any]
    dtype: str


class Adapted(NamedTuple):
    """The extension reads these fields by position."""

    source: Any  # a plain ndarray, a DLPack object or a DeviceArray
    from_dlpack: FromDLPack | None = None  # makes a result of the caller's kind, if not NumPy's
    dtype: str | None = None  # in place of the source's own


def adapt(x: Any, name: str, use: int) -> Adapted:
    if isinstance(x, RawBits):
        return Adapted(x.bits, dtype=x.dtype)
    torch = _torch_if_tensor(x)
    if torch is not None:
        _register(torch)
        plain = _plain_tensor(torch, x, name, Use(use))
        return Adapted(_devices.describe(plain, name) or plain, torch.from_dlpack)
    if described := _devices.describe(x, name):
        return Adapted(described)
    if _jax.is_array(x):
        if use == Use.WRITE:
            raise ValueError(f"{name}: expected a writable array, got a JAX array")
        return Adapted(_jax.as_ndarray(x, name), partial(_jax.from_dlpack, x))
    if not isinstance(x, np.ndarray | np.generic) and hasattr(x, "__dlpack__"):
        has_namespace = hasattr(x, "__array_namespace__")
        return Adapted(x, x.__array_namespace__().from_dlpack if has_namespace else None)
    if use == Use.WRITE and not isinstance(x, np.ndarray):
        raise TypeError(f"{name}: expected an array or a tensor, got {type(x).__name__}")
    array = _as_ndarray(x, name)
    if array.dtype.isnative:
        return Adapted(array)
    if use == Use.WRITE:
        raise TypeError(f"{name}: expected a dtype in native byte order, got {array.dtype}")
    return Adapted(array.astype(array.dtype.newbyteorder("=")))


def is_dask_array(x: object) -> bool:
    # Another thread may be half way through importing the module.
    return isinstance(x, getattr(sys.modules.get("dask.array"), "Array", ()))


def note_written(out: Any) -> None:
    """Let autograd notice if a tensor that it has saved was overwritten."""
    torch = _torch_if_tensor(out)
    if torch is not None and not out.is_inference():
        torch.autograd.graph.increment_version(out)


def as_unsigned(x: Any) -> Any:
    """The same bits as unsigned integers, in the same layout."""
    name = f"uint{8 * x.dtype.itemsize}"
    if (torch := _torch_if_tensor(x)) is not None:
        return _plain_tensor(torch, x, "x", Use.READ).view(getattr(torch, name))
    return _as_ndarray(x, "x").view(np.dtype(name).newbyteorder("=" if x.dtype.isnative else "S"))


@cache
def _register(torch: ModuleType) -> None:
    _core.register_torch(torch)


def _torch_if_tensor(x: object) -> ModuleType | None:
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(x, torch.Tensor) else None


def _plain_tensor(torch: ModuleType, x: Any, name: str, use: Use) -> Any:
    if x.layout != torch.strided or x.is_nested or x.is_quantized:
        kind = "nested" if x.is_nested else x.dtype if x.is_quantized else x.layout
        raise TypeError(f"{name}: expected a dense tensor, got a {kind} one")
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"{name}: expected a tensor that holds its data, got {type(x).__name__}")
    if not (x.is_cpu or (x.is_cuda and torch.version.hip is None)):
        raise ValueError(f"{name}: expected a tensor on the CPU or a CUDA device, got {x.device}")
    if use != Use.READ and _records_gradient(torch, x):
        raise RuntimeError(
            f"{name}: this tensor is recording a gradient, which tenfold would drop. "
            f"The reductions in tenfold.torch keep it. To do without, pass {name}.detach(), "
            "or call this under torch.no_grad()."
        )
    if use == Use.WRITE and (x.is_conj() or x.is_neg()):
        raise ValueError(f"{name}: expected a plain tensor, got a conjugated or negated view")
    return x.detach().resolve_conj().resolve_neg()


def _records_gradient(torch: ModuleType, x: Any) -> bool:
    backward = x.requires_grad and torch.is_grad_enabled()
    return backward or torch.autograd.forward_ad.unpack_dual(x).tangent is not None


def _as_ndarray(x: Any, name: str) -> np.ndarray[Any, Any]:
    if _jax.is_array(x):
        return _jax.as_ndarray(x, name)
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(x, masked.MaskedArray):
        raise TypeError(f"{name}: expected an array without a mask, got a masked array")
    if isinstance(x, list | tuple):
        _check_nested_scalars(x, name)
    elif isinstance(x, bytes) and not isinstance(x, np.generic):
        x = memoryview(x)  # NumPy would make one string of it
    try:
        return np.asarray(x)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _check_nested_scalars(level: Any, name: str) -> None:
    for _ in range(_MAX_RANK):
        kinds = set(map(type, level))
        for kind in kinds:
            if not issubclass(kind, np.generic) and (
                hasattr(kind, "__array__") or hasattr(kind, "__dlpack__")
            ):
                raise TypeError(
                    f"{name}: expected an array or nested lists of scalars, "
                    f"got a list of {kind.__name__}. Stack the arrays first."
                )
        if not any(issubclass(kind, list | tuple) for kind in kinds):
            return
        # Visit each list once. Otherwise a list that holds itself twice doubles at every level.
        lists = {id(item): item for item in level if isinstance(item, list | tuple)}
        level = list(chain.from_iterable(lists.values()))
    raise ValueError(f"{name}: expected at most {_MAX_RANK} dimensions, got deeper lists")
