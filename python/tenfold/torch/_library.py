"""Defines `torch.ops.tenfold`, and calls it."""

# mypy: allow-untyped-calls

from functools import partial
from typing import Any

import torch
from torch import Tensor

from tenfold.torch._autograd import autograd_kernel, may_record, record
from tenfold.torch._keys import is_plain, is_profiling
from tenfold.torch._operations import (
    OPERATIONS,
    Dim,
    Operation,
    as_indices,
    compute,
    empty_results,
    listed_dims,
)

_library = torch.library.Library("tenfold", "DEF")


def _schema(op: Operation) -> str:
    keywords = ", *, ScalarType? dtype=None" if op.takes_dtype else ""
    keywords += ", float correction=1.0" if op.takes_correction else ""
    results = ", ".join(f"Tensor {name}" for name in op.results)
    returns = f"({results})" if len(op.results) > 1 else "Tensor"
    return f"{op.name}(Tensor x, int[1]? dim=None, bool keepdim=False{keywords}) -> {returns}"


def _batched(
    op: Operation,
    info: object,
    in_dims: tuple[Any, ...],
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    **options: Any,
) -> tuple[Any, Any]:
    x = x.movedim(in_dims[0], 0)
    dims = [d + 1 for d in listed_dims(op, x.ndim - 1, dim)]
    if x.ndim == 1:  # a batch of scalars, for which an empty `dims` would take in the batch
        x, dims, keepdim = x[:, None], [1], False
    results = OVERLOADS[op.name](x, dims, keepdim, **options)
    return results, (0,) * len(op.results) if len(op.results) > 1 else 0


def _define(op: Operation) -> Any:
    tags = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)
    _library.define(_schema(op), tags=tags)
    overload = getattr(torch.ops.tenfold, op.name).default
    # For every device and layout, so that tenfold's own errors say which it takes.
    _library.impl(op.name, partial(compute, op), "CompositeExplicitAutograd")
    _library.impl(op.name, autograd_kernel(op, overload), "Autograd", with_keyset=True)
    torch.library.register_fake(overload, partial(empty_results, op), lib=_library)
    torch.library.register_vmap(overload, partial(_batched, op), lib=_library)
    return overload


OVERLOADS = {name: _define(op) for name, op in OPERATIONS.items()}


def call(name: str, x: Tensor, dim: Dim, keepdim: bool, **options: Any) -> Any:
    if torch.compiler.is_compiling():
        return OVERLOADS[name](x, dim, keepdim, **options)
    _check_types(x, dim, options.get("dtype"))
    if is_profiling() or not is_plain(x):
        return OVERLOADS[name](x, dim, keepdim, **options)
    # Nothing is watching, and the dispatcher would triple the time of a small call.
    op = OPERATIONS[name]
    if op.differentiable and may_record(x):
        return record(op, x, dim, options, partial(compute, op, x, dim, keepdim, **options))
    return compute(op, x, dim, keepdim, **options)


def _check_types(x: object, dim: Dim, dtype: object) -> None:
    """The dispatcher would take True for a dimension, as in torch's `var(x, True)`."""
    if not isinstance(x, Tensor) and not torch.overrides.is_tensor_like(x):
        raise TypeError(f"x: expected a tensor, got {type(x).__name__}")
    if dim is not None and type(dim) is not int:
        as_indices(dim)
    if dtype is not None and not isinstance(dtype, torch.dtype):
        raise TypeError(f"dtype: expected a torch.dtype, got {dtype!r}")
