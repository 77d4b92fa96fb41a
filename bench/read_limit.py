"""The read limit: reader.c, compiled for this machine."""

import ctypes
import os
import shlex
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .contest import Call


def read_calls(data: NDArray[np.uint8], threads: int) -> dict[str, Call]:
    """Ways to read `data`. Which of them suits the prefetchers depends on the processor."""
    return {f"read x{streams}": partial(_read, data, threads, streams) for streams in (1, 4)}


def _read(data: NDArray[np.uint8], threads: int, streams: int) -> None:
    sizes = map(ctypes.c_size_t, (data.size, threads, streams))
    if error := _library().read_buffer(ctypes.c_void_p(data.ctypes.data), *sizes):
        raise OSError(error, os.strerror(error))


@cache
def _library() -> ctypes.CDLL:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    source = str(Path(__file__).with_name("reader.c"))
    with tempfile.TemporaryDirectory() as scratch:
        target = os.path.join(scratch, "reader.so")
        options = ["-O3", "-march=native", "-pthread", "-fPIC", "-shared"]
        subprocess.run([*compiler, *options, source, "-o", target], check=True)
        return ctypes.CDLL(target)
