"""Reductions as torch-dialect MLIR, and as functions that IREE has compiled from it."""

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Literal, SupportsIndex

import numpy as np

from tenfold import _core, _dtypes
from tenfold._types import ArrayLike, Axis, DTypeLike

__all__ = ["compile", "emit"]

Shape = Sequence[SupportsIndex | None]


def emit(
    op: str | int,
    shape: Shape,
    dtype: DTypeLike,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    permutation: Sequence[SupportsIndex] | None = None,
    out_shape: Shape | None = None,
    result_dtype: DTypeLike | None = None,
    nan_policy: Literal["propagate", "omit"] = "propagate",
    target: Literal["cpu", "cuda", "vulkan"] = "cpu",
) -> str:
    """A torch-dialect module with one function, `main`, under the command that compiles it.

    op: a cuDNN mode, the name of its tenfold function, or that of a search, such as "argmax".
    shape: the logical sizes; None is a dynamic one.
    permutation: the order of the logical axes in the argument; (0, 2, 3, 1) is NHWC. The result is
        in logical order.
    out_shape: names the axes in place of axis: shape's rank, each size shape's or 1.
    result_dtype: the native functions' dtype.
    nan_policy: "propagate" or "omit".
    target: "cpu", "cuda" or "vulkan".

    >>> "func.func @main" in tenfold.mlir.emit("NORM2", (None, 64), "float16", axis=1)
    True
    """
    return _core.emit_mlir(
        op, shape, dtype, axis, keepdims, permutation, out_shape, result_dtype, nan_policy, target
    )


def compile(
    op: str | int,
    shape: Shape,
    dtype: DTypeLike,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    permutation: Sequence[SupportsIndex] | None = None,
    out_shape: Shape | None = None,
    result_dtype: DTypeLike | None = None,
    nan_policy: Literal["propagate", "omit"] = "propagate",
    target: Literal["cpu", "cuda", "vulkan"] = "cpu",
) -> Callable[[ArrayLike], Any]:
    """`emit`'s module as a function that IREE runs. It takes and returns any kind of CPU array.

    >>> norms = tenfold.mlir.compile("NORM2", (None, 2), "float32", axis=1)
    >>> norms(np.float32([[3, 4], [0, 2]])).tolist()
    [5.0, 2.0]
    """
    options: dict[str, Any]
    options = {"result_dtype": result_dtype, "nan_policy": nan_policy, "target": target}
    text = emit(
        op,
        shape,
        dtype,
        axis,
        keepdims=keepdims,
        permutation=permutation,
        out_shape=out_shape,
        **options,
    )
    try:
        from tenfold.mlir import _iree
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "tenfold.mlir.compile needs IREE: pip install 'tenfold[iree]'", name=error.name
        ) from error
    program = _iree.program_for(text, target)
    dtype_name = _dtypes.dtype_name(dtype)
    order = range(len(shape)) if permutation is None else list(map(operator.index, permutation))
    logical = [None if size is None else operator.index(size) for size in shape]
    sizes = tuple(logical[i] for i in order)
    bits = f"u{_dtypes.numpy_dtype(dtype_name).itemsize}"

    def run(address: int, name: str, got: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        if name != dtype_name:
            raise TypeError(f"x: expected dtype {dtype_name}, got {name}")
        if len(got) != len(sizes) or any(
            size not in (None, actual) for size, actual in zip(sizes, got, strict=True)
        ):
            raise ValueError(f"x: expected shape {sizes}, got {got}")
        if 0 in got or result_dtype is not None:
            check_length(tuple(got[order.index(i)] for i in range(len(got))))
        layout = {"data": (address, False), "typestr": f"={bits}", "shape": got, "strides": strides}
        return program(np.asarray(SimpleNamespace(__array_interface__=layout)), name)

    @lru_cache  # it writes a whole module
    def check_length(actual: tuple[int, ...]) -> None:
        """The module would refuse these sizes too, but not with the native call's error."""
        kept = out_shape and [a if n is None else n for a, n in zip(actual, out_shape, strict=True)]
        emit(op, actual, dtype, axis, out_shape=kept, **options)

    def main(x: ArrayLike) -> Any:
        first, *others = _core.call_compiled(op, x, result_dtype, run)
        return (first, *others) if others else first

    return main
