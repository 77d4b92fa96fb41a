"""Threads, instruction set and devices."""

from typing import TypedDict

from tenfold import _core
from tenfold._adapters import device


class Info(TypedDict):
    isa: str
    threads: int
    devices: list[str]


def set_num_threads(n: int) -> None:
    """Use at most `n` threads in each later call. No result depends on it.

    >>> tenfold.set_num_threads(1)
    """
    _core.set_num_threads(n)


def get_num_threads() -> int:
    """The most threads that a call uses.

    The default is TENFOLD_NUM_THREADS, else OMP_NUM_THREADS, else the usable cores.

    >>> tenfold.set_num_threads(3)
    >>> tenfold.get_num_threads()
    3
    """
    return _core.get_num_threads()


def info() -> Info:
    """The instruction set and threads in use, and the devices that this build can run on.

    >>> "cpu" in tenfold.info()["devices"]
    True
    """
    return {"isa": _core.active_isa(), "threads": get_num_threads(), "devices": device.names()}
