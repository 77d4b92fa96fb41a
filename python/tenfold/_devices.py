"""Arrays on a GPU: where their data is, which stream to work on, and how to make a result.

Pointers are read directly, since `__dlpack__` would make one stream wait for another.
"""

import sys
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from tenfold import _core
from tenfold._dtypes import numpy_dtype


class DeviceType(IntEnum):
    """The numbers are DLPack's."""

    CUDA = 2
    SYCL = 14


class Stream(Protocol):
    """The caller's stream on one device, in the caller's framework."""

    @property
    def handle(self) -> int:
        """A cudaStream_t, or the address of a sycl::queue."""

    @property
    def identity(self) -> object:
        """Equal for two that are the same stream."""

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any: ...

    def note_queued(self, arrays: Sequence[Any]) -> None:
        """Tell the framework that queued work uses these, if it cannot know."""


class DeviceArray(NamedTuple):
    """The extension reads these fields by position."""

    owner: Any
    address: int
    dtype: str
    shape: tuple[int, ...]
    byte_strides: tuple[int, ...]
    writable: bool
    device_type: DeviceType
    device_index: int
    stream: Stream


class _CudaStream(NamedTuple):
    handle: int
    allocate: Callable[[tuple[int, ...], str], Any]

    @property
    def identity(self) -> object:
        return self.handle

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.allocate(shape, dtype)

    def note_queued(self, arrays: Sequence[Any]) -> None:
        pass  # the frameworks' allocators follow the stream


class _SyclStream(NamedTuple):
    like: Any

    @property
    def handle(self) -> int:
        return int(self.like.sycl_queue.addressof_ref())

    @property
    def identity(self) -> object:
        return self.like.sycl_queue

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        like = self.like
        return like.__array_namespace__().empty(
            shape, dtype=dtype, usm_type=like.usm_type, sycl_queue=like.sycl_queue
        )

    def note_queued(self, arrays: Sequence[Any]) -> None:
        # dpctl frees memory at once, and orders its own work by events.
        from dpctl.utils import SequentialOrderManager  # type: ignore[import-not-found]

        queue = self.like.sycl_queue
        done = queue.submit_barrier()
        released = queue._submit_keep_args_alive(tuple(arrays), [done])
        SequentialOrderManager[queue].add_event_pair(released, done)


def names() -> list[str]:
    """The kinds of device that this build can run on."""
    return ["cpu", *(kind.name.lower() for kind in DeviceType if _core.has_back_end(kind))]


def describe(x: Any, name: str) -> DeviceArray | None:
    """None unless `x` is on a GPU. `name` is the argument that an error blames."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and isinstance(x, torch.Tensor):
        return _describe_torch(torch, x, name) if x.is_cuda else None
    if cupy is not None and isinstance(x, cupy.ndarray):
        return _describe_cupy(cupy, x, name)
    if hasattr(x, "__sycl_usm_array_interface__") and hasattr(x, "__array_namespace__"):
        return _describe_sycl(x, name)
    return None


def _describe_torch(torch: Any, x: Any, name: str) -> DeviceArray:
    def allocate(shape: tuple[int, ...], dtype: str) -> Any:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=x.device)

    _core.require_back_end(DeviceType.CUDA, name)
    stream = _CudaStream(torch.cuda.current_stream(x.device).cuda_stream, allocate)
    dtype = str(x.dtype).removeprefix("torch.")
    strides = tuple(stride * x.element_size() for stride in x.stride())
    where = DeviceType.CUDA, x.device.index
    return DeviceArray(x, x.data_ptr(), dtype, tuple(x.shape), strides, True, *where, stream)


def _describe_cupy(cupy: Any, x: Any, name: str) -> DeviceArray:
    def allocate(shape: tuple[int, ...], dtype: str) -> Any:
        with x.device:
            return cupy.empty(shape, numpy_dtype(dtype))

    _core.require_back_end(DeviceType.CUDA, name)
    stream = _CudaStream(cupy.cuda.get_current_stream(x.device.id).ptr, allocate)
    where = DeviceType.CUDA, x.device.id
    return DeviceArray(x, x.data.ptr, x.dtype.name, x.shape, x.strides, True, *where, stream)


def _describe_sycl(x: Any, name: str) -> DeviceArray:
    _core.require_back_end(DeviceType.SYCL, name)
    face, size = x.__sycl_usm_array_interface__, x.dtype.itemsize
    address = face["data"][0] + face.get("offset", 0) * size
    strides = tuple(stride * size for stride in face["strides"] or ())
    where = DeviceType.SYCL, 0
    return DeviceArray(
        x, address, x.dtype.name, x.shape, strides, x.flags.writable, *where, _SyclStream(x)
    )
