"""Compiles a module with IREE, and runs it on NumPy arrays of bits."""

import os
import threading
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

compiler, runtime = import_module("iree.compiler"), import_module("iree.runtime")  # both untyped


_DRIVERS = {"cpu": "local-task", "cuda": "cuda", "vulkan": "vulkan"}
_ELEMENT_TYPES = {
    "float16": "FLOAT_16",
    "bfloat16": "BFLOAT_16",
    "float32": "FLOAT_32",
    "float64": "FLOAT_64",
    **{f"int{bits}": f"SINT_{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"UINT_{bits}" for bits in (8, 16)},
}
_ALIGNMENT = 64  # what IREE's CPU code assumes of its buffers
_CACHED_PROGRAMS = 256
_FIRST_PROCESS = os.getpid()

_Result = tuple[list[int], NDArray[np.uint8]]
"""A shape and the bytes."""


def compile_module(text: str) -> bytes:
    """With the flags in its first line. This needs no device."""
    flags = [word for word in text.partition("\n")[0].split() if word.startswith("--")]
    try:
        binary: bytes = compiler.compile_str(text, extra_args=flags)
    except compiler.CompilerToolError as error:
        raise RuntimeError("IREE cannot compile this reduction") from error
    return binary


class Program:
    """A module's `main`, ready to run."""

    def __init__(self, text: str, target: str) -> None:
        self._target = target
        _device(target)  # fail before the long work
        self._binary = compile_module(text)
        self._load()

    def __call__(self, bits: NDArray[Any], dtype: str) -> list[_Result]:
        if self._process != os.getpid():
            self._load()
        element_type = getattr(runtime.HalElementType, _ELEMENT_TYPES[dtype])
        arguments, results = runtime.VmVariantList(1), runtime.VmVariantList(2)
        # IREE reads this in place, and does not keep it alive. It takes no empty buffer.
        memory = aligned(bits if bits.size else np.zeros(1, bits.dtype)).reshape(-1)
        arguments.push_ref(runtime.HalBufferView(self._buffer(memory), bits.shape, element_type))
        with self._lock:
            self._context.invoke(self._main, arguments, results)
        views = (results.get_as_object(i, runtime.HalBufferView) for i in range(len(results)))
        return [self._read(view) for view in views]

    def _read(self, result: Any) -> _Result:
        if result.byte_length == 0:
            return result.shape, np.empty(0, np.uint8)
        # As bytes, since IREE has no NumPy type for bfloat16; copied, since it may be `memory`.
        flat = runtime.HalBufferView(
            result.get_buffer(), [result.byte_length], runtime.HalElementType.UINT_8
        )
        return result.shape, runtime.DeviceArray(self._device, flat).to_host().copy()

    def _load(self) -> None:
        self._device = _device(self._target)
        instance = runtime.VmInstance()
        module = runtime.VmModule.copy_buffer(instance, self._binary)
        hal = runtime.create_hal_module(instance, self._device)
        self._context = runtime.VmContext(instance, [hal, module])
        self._main = module.lookup_function("main")
        self._lock = threading.Lock()  # a context serves one call at a time
        self._process = os.getpid()

    def _buffer(self, memory: NDArray[Any]) -> Any:
        allocator, usage = self._device.allocator, runtime.BufferUsage.DEFAULT
        kind = runtime.MemoryType
        if self._target != "cpu":
            return allocator.allocate_buffer_copy(kind.DEVICE_LOCAL, usage, self._device, memory)
        shared = int(kind.HOST_LOCAL | kind.DEVICE_VISIBLE)
        return allocator.import_host_allocation(memory, shared, usage)


def aligned(x: NDArray[Any]) -> NDArray[Any]:
    """`x`, or a copy if IREE cannot read it in place."""
    if x.flags.c_contiguous and x.ctypes.data % _ALIGNMENT == 0:
        return x
    memory = np.empty(x.nbytes + _ALIGNMENT, np.uint8)
    copy = np.ndarray(x.shape, x.dtype, memory, -memory.ctypes.data % _ALIGNMENT)
    copy[...] = x
    return copy


program_for = lru_cache(_CACHED_PROGRAMS)(Program)


def _device(target: str) -> Any:
    driver = _DRIVERS[target]
    if target == "cpu" and os.getpid() != _FIRST_PROCESS:
        driver = "local-sync"  # a forked child would wait forever for its parent's workers
    try:
        return runtime.get_device(driver)
    except (RuntimeError, ValueError) as error:
        raise RuntimeError(f"target: IREE finds no {target} device") from error
