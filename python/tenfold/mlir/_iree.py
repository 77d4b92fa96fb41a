"""Compiles a module with IREE, and runs it on NumPy arrays of bits."""

import os
import threading
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

compiler, runtime = import_module("iree.compiler"), import_module("iree.runtime")  # both untyped


class _Target(NamedTuple):
    driver: str
    flags: tuple[str, ...]


_TARGETS = {
    "cpu": _Target(
        "local-task",
        (
            "--iree-hal-target-device=local",
            "--iree-hal-local-target-device-backends=llvm-cpu",
            "--iree-llvmcpu-target-cpu=host",
        ),
    ),
    "cuda": _Target("cuda", ("--iree-hal-target-device=cuda",)),
    "vulkan": _Target("vulkan", ("--iree-hal-target-device=vulkan",)),
}
_KEEP_FLOAT64 = "--iree-input-demote-f64-to-f32=false"
_ELEMENT_TYPES = {
    "float16": "FLOAT_16",
    "bfloat16": "BFLOAT_16",
    "float32": "FLOAT_32",
    "float64": "FLOAT_64",
    "int32": "SINT_32",
    "int64": "SINT_64",
}
_ALIGNMENT = 64  # what IREE's CPU code assumes of its buffers
_CACHED_PROGRAMS = 256
_FIRST_PROCESS = os.getpid()


class Program:
    """A module's `main`, ready to run."""

    def __init__(self, text: str, target: str) -> None:
        self._target = target
        _device(target)  # fail before the long work
        flags = [*_TARGETS[target].flags, _KEEP_FLOAT64]
        try:
            self._binary = compiler.compile_str(text, input_type="torch", extra_args=flags)
        except compiler.CompilerToolError as error:
            raise RuntimeError(f"IREE cannot compile this reduction for {target}") from error
        self._load()

    def __call__(self, bits: NDArray[Any], dtype: str) -> tuple[list[int], NDArray[np.uint8]]:
        """The result's shape and bytes."""
        if self._process != os.getpid():
            self._load()
        element_type = getattr(runtime.HalElementType, _ELEMENT_TYPES[dtype])
        arguments, results = runtime.VmVariantList(1), runtime.VmVariantList(1)
        # IREE reads this in place, and does not keep it alive. It takes no empty buffer.
        memory = aligned(bits if bits.size else np.zeros(1, bits.dtype)).reshape(-1)
        arguments.push_ref(runtime.HalBufferView(self._buffer(memory), bits.shape, element_type))
        with self._lock:
            self._context.invoke(self._main, arguments, results)
        result = results.get_as_object(0, runtime.HalBufferView)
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


def program_for(text: str, target: str) -> Program:
    if not isinstance(target, str) or target not in _TARGETS:
        raise ValueError(f"target: expected one of {', '.join(_TARGETS)}, got {target!r}")
    return _cached_program(text, target)


_cached_program = lru_cache(_CACHED_PROGRAMS)(Program)


def _device(target: str) -> Any:
    driver = _TARGETS[target].driver
    if target == "cpu" and os.getpid() != _FIRST_PROCESS:
        driver = "local-sync"  # a forked child would wait forever for its parent's workers
    try:
        return runtime.get_device(driver)
    except (RuntimeError, ValueError) as error:
        raise RuntimeError(f"target: IREE finds no {target} device") from error
