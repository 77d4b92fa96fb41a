"""torch's dense tensors. The extension takes the plainest ones itself, once it has met torch."""

import sys
from functools import cache, lru_cache, partial
from types import ModuleType
from typing import Any

from tenfold import _core
from tenfold._adapters.adapted import Adapted, Use, is_instance
from tenfold._adapters.device import CudaStream, DeviceArray, DeviceType


def recognises(x: object) -> bool:
    return is_instance(x, "torch", "Tensor")


def is_dtensor(x: object) -> bool:
    return is_instance(x, "torch.distributed.tensor", "DTensor")


def module_of(x: object) -> Any:
    """torch, if `x` is a tensor, and otherwise None."""
    return sys.modules["torch"] if recognises(x) else None


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    plain = _plain(x, name, use)
    return Adapted(_on_cuda(plain, name) if x.is_cuda else plain, sys.modules["torch"].from_dlpack)


def view_as(x: Any, dtype: str) -> Any:
    return _plain(x, "x", Use.READ).view(getattr(sys.modules["torch"], dtype))


def note_written(out: Any) -> None:
    """Let autograd notice if a tensor that it has saved was overwritten."""
    if recognises(out) and not out.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(out)


def cuda_stream(index: int) -> CudaStream:
    return _stream_with(internals().current_cuda_stream(index), index)


def refuse_tracers(name: str) -> None:
    if tracer := internals().active_tracer():
        raise RuntimeError(
            f"{name}: {tracer} cannot see this call, and would keep its result as a constant. "
            "Use the reductions in tenfold.torch, which are traced, or call this outside the trace."
        )


@cache
def internals() -> ModuleType:
    from tenfold import _torch_internals  # not at the top, because it imports torch

    _core.register_torch(sys.modules["torch"], _torch_internals)
    return _torch_internals


def _plain(x: Any, name: str, use: Use) -> Any:
    """A tensor of the same values that DLPack can export. It keeps the storage alive."""
    torch = sys.modules["torch"]
    refuse_tracers(name)
    if x.layout != torch.strided or x.is_nested or x.is_quantized:
        kind = "nested" if x.is_nested else x.dtype if x.is_quantized else x.layout
        raise TypeError(f"{name}: expected a dense tensor, got a {kind} one")
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(
            f"{name}: expected a tensor that holds its data, got {type(x).__name__}. "
            "Under torch.export or with a subclass, use the reductions in tenfold.torch."
        )
    if not (x.is_cpu or (x.is_cuda and torch.version.hip is None)):
        raise ValueError(f"{name}: expected a tensor on the CPU or a CUDA device, got {x.device}")
    if use in (Use.DIFFERENTIATE, Use.WRITE) and _records_gradient(torch, x):
        raise RuntimeError(
            f"{name}: this tensor is recording a gradient, which tenfold would drop. "
            f"The reductions in tenfold.torch keep it. To do without, pass {name}.detach(), "
            "or call this under torch.no_grad()."
        )
    if use == Use.WRITE and (x.is_conj() or x.is_neg()):
        raise ValueError(f"{name}: expected a plain tensor, got a conjugated or negated view")
    if use != Use.WRITE and internals().stands_for_zeros(x):
        return torch.zeros((), dtype=x.dtype, device=x.device).expand(x.shape)
    x = x.detach()
    _check_storage(x, name)
    return x.resolve_conj().resolve_neg()


def _records_gradient(torch: ModuleType, x: Any) -> bool:
    backward = x.requires_grad and torch.is_grad_enabled()
    return backward or torch.autograd.forward_ad.unpack_dual(x).tangent is not None


def _check_storage(x: Any, name: str) -> None:
    """A storage can be shrunk or freed under its tensors, as FSDP does with weights."""
    if not x.numel():
        return
    try:
        storage = x.untyped_storage()
        held = storage.nbytes() if storage.data_ptr() else 0
    except RuntimeError as error:
        raise RuntimeError(
            f"{name}: expected a tensor that has memory, got one without. Under the transforms of "
            "torch.func, use the reductions in tenfold.torch."
        ) from error
    last = sum((size - 1) * stride for size, stride in zip(x.shape, x.stride(), strict=True))
    if (needed := (x.storage_offset() + last + 1) * x.element_size()) > held:
        raise ValueError(
            f"{name}: expected a tensor whose storage holds its {needed} bytes, got one of {held}. "
            "The storage has been freed or resized."
        )


@lru_cache
def _stream_with(handle: int, index: int) -> CudaStream:
    return CudaStream(handle, partial(_empty_on_cuda, index))


def _empty_on_cuda(index: int, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
    torch = sys.modules["torch"]
    made = torch.empty(shape, dtype=getattr(torch, dtype), device=_cuda_device(index))
    return made, made.data_ptr()


@cache
def _cuda_device(index: int) -> Any:
    return sys.modules["torch"].device("cuda", index)


def _on_cuda(x: Any, name: str) -> DeviceArray:
    _core.require_back_end(DeviceType.CUDA, name)
    stream = cuda_stream(x.device.index)
    dtype = str(x.dtype).removeprefix("torch.")
    strides = tuple(stride * x.element_size() for stride in x.stride())
    where = DeviceType.CUDA, x.device.index
    return DeviceArray(x, x.data_ptr(), dtype, tuple(x.shape), strides, True, *where, stream)
