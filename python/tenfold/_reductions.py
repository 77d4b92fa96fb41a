"""The dense reductions. Each is made from its line in the extension's table of operations."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, SupportsIndex

from tenfold import _core

Axis = SupportsIndex | Sequence[SupportsIndex] | None
NanPolicy = Literal["propagate", "omit", "raise"]

_ARGUMENTS = """
x: a NumPy array, a torch tensor, any DLPack or buffer object, a scalar or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type. A wider one widens the arithmetic; x is never rounded first.
out: an array of exactly the result's shape and dtype, to fill and return; for two
    results, a tuple of two.
where: bools, broadcast to x; elements where it is false are skipped.
nan_policy: "propagate", "omit" to skip NaNs, or "raise" for a ValueError on one.

The result is of x's kind. Its bits depend only on the values, their order, and the options.
"""


class Reduction(Protocol):
    def __call__(
        self, x: Any, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Any = None, where: Any = None, nan_policy: NanPolicy = "propagate",
    ) -> Any: ...


class Spread(Protocol):
    def __call__(
        self, x: Any, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Any = None, where: Any = None, nan_policy: NanPolicy = "propagate", correction: float = 0,
    ) -> Any: ...


def _publish(function: Any, name: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__module__ = "tenfold"
    function.__doc__ = f"{_core.operations[name][1]}\n{_ARGUMENTS}"


def reduction(name: str) -> Reduction:
    op, run = _core.operations[name][0], _core.reduce

    def function(
        x: Any, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Any = None, where: Any = None, nan_policy: NanPolicy = "propagate",
    ) -> Any:
        return run(op, x, axis, keepdims, dtype, out, where, nan_policy, 0.0, None)

    _publish(function, name)
    return function


def spread(name: str) -> Spread:
    op, run = _core.operations[name][0], _core.reduce

    def function(
        x: Any, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Any = None, where: Any = None, nan_policy: NanPolicy = "propagate", correction: float = 0,
    ) -> Any:
        return run(op, x, axis, keepdims, dtype, out, where, nan_policy, correction, None)

    _publish(function, name)
    return function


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
) -> Any:
    """Reduce by a cuDNN mode, given by name (in any case) or number.

    The modes are ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2 and MUL_NO_ZEROS, numbered from 0.
    `out_shape` may name the axes in place of `axis`: it has x's rank, and each size is x's or 1.
    The other arguments are those of `tenfold.sum`.
    """
    op = _core.cudnn_mode(mode)
    return _core.reduce(op, x, axis, keepdims, dtype, out, where, nan_policy, 0.0, out_shape)
