"""The dense reductions. Each is made from its line in the extension's table of operations."""

from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex

from tenfold import _core

Axis = SupportsIndex | Sequence[SupportsIndex] | None

_ARGUMENTS = """
x: a NumPy array, a torch tensor, any DLPack or buffer object, a scalar or nested lists.
axis: None for all axes, an int or a tuple; () reduces nothing.
keepdims: keep the reduced axes, with size 1.
dtype: the result's type. A wider one widens the arithmetic; x is never rounded first.
out: an array of exactly the result's shape and dtype, to fill and return.

The result is of x's kind. Its bits depend only on the values, their order, and the options.
"""


class Reduction(Protocol):
    def __call__(
        self, x: Any, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Any = None
    ) -> Any: ...


def _publish(function: Any, name: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__module__ = "tenfold"
    function.__doc__ = f"{_core.operations[name][1]}\n{_ARGUMENTS}"


def reduction(name: str) -> Reduction:
    op, run = _core.operations[name][0], _core.reduce

    def function(
        x: Any, axis: Axis = None, *, keepdims: bool = False, dtype: Any = None, out: Any = None
    ) -> Any:
        return run(op, x, axis, keepdims, dtype, out, None)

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
) -> Any:
    """Reduce by a cuDNN mode, given by name (in any case) or number.

    The modes are ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2 and MUL_NO_ZEROS, numbered from 0.
    `out_shape` may name the axes in place of `axis`: it has x's rank, and each size is x's or 1.
    The other arguments are those of `tenfold.sum`.
    """
    return _core.reduce(_core.cudnn_mode(mode), x, axis, keepdims, dtype, out, out_shape)
