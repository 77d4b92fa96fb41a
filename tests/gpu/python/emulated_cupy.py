"""As much of CuPy as tenfold uses, on the emulator of the CUDA runtime.

Its memory is given back in the stream's order, and poisoned then, as the emulator's own is.
"""

import contextlib
import ctypes
import math
import weakref
from types import SimpleNamespace

import numpy as np

runtime = None  # the emulator's library, which conftest.py loads
pool = SimpleNamespace(used=0, peak=0, limit=math.inf)
cuda = SimpleNamespace(get_current_stream=lambda _index: SimpleNamespace(ptr=0))


class OutOfMemoryError(MemoryError):
    pass


class _Device(contextlib.nullcontext):
    id = 0


class ndarray:
    device = _Device()

    __module__ = "cupy"

    def __init__(self, on_host):
        self._on_host = on_host
        self.data = SimpleNamespace(ptr=on_host.ctypes.data)
        self.shape, self.strides, self.dtype = on_host.shape, on_host.strides, on_host.dtype

    def __array__(self, *arguments, **options):
        raise TypeError("as in CuPy, there is no implicit copy to the host")

    def __getitem__(self, index):
        index = index if isinstance(index, tuple) else (index,)
        return ndarray(self._on_host[index if ... in index else (*index, ...)])

    def __add__(self, other):
        return asarray(asnumpy(self) + asnumpy(other))

    @property
    def T(self):
        return ndarray(self._on_host.T)


def _free(address, size):
    pool.used -= size
    assert runtime.cudaFreeAsync(address, None) == 0


def empty(shape, dtype):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if pool.used + size > pool.limit:
        raise OutOfMemoryError
    pool.used += size
    pool.peak = max(pool.peak, pool.used)
    address = ctypes.c_void_p()
    assert runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(max(size, 1))) == 0
    memory = (ctypes.c_char * size).from_address(address.value)
    weakref.finalize(memory, _free, address, size)
    return ndarray(np.ndarray(shape, dtype, memory))


def asarray(x):
    made = empty(x.shape, x.dtype)
    made._on_host[...] = x
    return made


def asnumpy(x):
    assert runtime.cudaStreamSynchronize(None) == 0
    return x._on_host.copy()
