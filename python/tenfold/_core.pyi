from types import ModuleType
from typing import Any

version: str
operations: dict[str, tuple[int, str]]  # name: (number, summary)

def reduce(
    op: int,
    x: object,
    axis: object,
    keepdims: object,
    dtype: object,
    out: object,
    where: object,
    nan_policy: object,
    correction: object,
    out_shape: object,
    /,
) -> Any: ...
def cudnn_mode(mode: str | int, /) -> int: ...
def set_num_threads(threads: int, /) -> None: ...
def get_num_threads() -> int: ...
def active_isa() -> str: ...
def register_torch(torch: ModuleType, /) -> None: ...
