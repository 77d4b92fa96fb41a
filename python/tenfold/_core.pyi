from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
NanPolicy: TypeAlias = Literal["propagate", "omit", "raise"]

class Reduction(Protocol):
    def __call__(
        self,
        x: Any,
        axis: Axis = None,
        *,
        keepdims: bool = False,
        dtype: Any = None,
        out: Any = None,
        where: Any = None,
        nan_policy: NanPolicy = "propagate",
    ) -> Any: ...

class Total(Protocol):
    def __call__(
        self,
        x: Any,
        axis: Axis = None,
        *,
        keepdims: bool = False,
        dtype: Any = None,
        out: Any = None,
        where: Any = None,
        nan_policy: NanPolicy = "propagate",
        exact: bool = False,
    ) -> Any: ...

class Spread(Protocol):
    def __call__(
        self,
        x: Any,
        axis: Axis = None,
        *,
        keepdims: bool = False,
        dtype: Any = None,
        out: Any = None,
        where: Any = None,
        nan_policy: NanPolicy = "propagate",
        correction: float = 0,
    ) -> Any: ...

sum: Total
prod: Reduction
min: Reduction
max: Reduction
absmax: Reduction
mean: Total
norm1: Reduction
norm2: Reduction
prod_nonzero: Reduction
any: Reduction
all: Reduction
count_nonzero: Reduction
argmin: Reduction
argmax: Reduction
minmax: Reduction
min_with_index: Reduction
max_with_index: Reduction
logsumexp: Reduction
var: Spread
std: Spread
version: str
dtype_names: tuple[str, ...]
operation_table: tuple[tuple[str, str, tuple[str, ...], bool, bool, bool], ...]

class Fingerprint:
    def __init__(
        self,
        type_name: str,
        shape: Sequence[SupportsIndex],
        stored_shape: Sequence[SupportsIndex],
        stored_dtype: str,
        seed: int,
        /,
    ) -> None: ...
    def update(
        self, block: Any, offset: SupportsIndex | Sequence[SupportsIndex], cast: bool, /
    ) -> None: ...
    def merge(self, other: Fingerprint, /) -> None: ...
    def hexdigest(self) -> str: ...
    def added(self) -> list[int]: ...
    def add(self, added: Sequence[int], /) -> None: ...

class Partial:
    def __init__(self, *arguments: Any) -> None: ...
    def update(self, block: Any, offset: Sequence[SupportsIndex], where: Any, /) -> None: ...
    def merge(self, other: Partial, /) -> None: ...
    def finish(self) -> list[Any]: ...
    def save(self) -> bytes: ...
    def held_bytes(self) -> int: ...
    def op(self) -> str: ...
    def shape(self) -> tuple[int, ...]: ...
    def dtype(self) -> str: ...
    def axes(self) -> tuple[int, ...]: ...
    def result_dtypes(self) -> list[str]: ...

def set_hooks(hooks: ModuleType, /) -> None: ...
def name_of_mode(mode: str | int, /) -> str: ...
def reduce(
    x: Any,
    mode: str | int,
    axis: Axis = None,
    *,
    out_shape: Sequence[SupportsIndex] | None = None,
    keepdims: bool = False,
    dtype: Any = None,
    out: Any = None,
    where: Any = None,
    nan_policy: NanPolicy = "propagate",
    exact: bool = False,
) -> Any: ...
def stats(x: Any, axis: Axis = None, *, keepdims: bool = False) -> tuple[Any, ...]: ...
def hash_xor(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any: ...
def hash_ordered(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any: ...
def fingerprint(x: Any, seed: int, /) -> str: ...
def unique(*arguments: Any) -> tuple[Any, Any, Any, Any]: ...
def get_unique_indices(*arguments: Any) -> tuple[Any, Any, Any, Any]: ...
def steer_unique(strategy: int, grain: int, /) -> int: ...
def emit_mlir(
    op: Any, shape: Any, dtype: Any, axis: Axis, keepdims: bool, order: Any, out_shape: Any, /
) -> str: ...
def call_compiled(op: str | int, x: Any, run: Any, /) -> Any: ...
def sparse(*arguments: Any) -> tuple[Any, Any, Any, tuple[int, ...]]: ...
def steer_sparse(strategy: int, grain: int, /) -> int: ...
def set_num_threads(threads: int, /) -> None: ...
def get_num_threads() -> int: ...
def has_back_end(device_type: int, /) -> bool: ...
def require_back_end(device_type: int, name: str, /) -> None: ...
def result_dtype_names(op: int, x: Any, dtype: Any, /) -> list[str]: ...
def active_isa() -> str: ...
def register_torch(torch: ModuleType, /) -> None: ...
def torch_shortcut(
    kernel: Callable[..., Any],
    op: int,
    dtypes: Iterable[Any],
    unusual_keys: int,
    above_autograd: bool,
    is_profiling: Callable[[], bool],
    /,
) -> Callable[..., Any]: ...
def watch_torch_shortcuts(names: list[str] | None, /) -> None: ...
