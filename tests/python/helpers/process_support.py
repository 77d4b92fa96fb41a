"""Measure and limit this process's memory, on Linux."""

import contextlib
import ctypes
import resource
from pathlib import Path


def address_space():
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


@contextlib.contextmanager
def memory_limit(spare_bytes):
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (address_space() + spare_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


class _MallocInfo(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_size_t * 10),)


def malloc_bytes():
    """What glibc's malloc has handed out: mapped on its own, and from the heaps."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _MallocInfo
    sizes = mallinfo().sizes
    return sizes[4] + sizes[7]
