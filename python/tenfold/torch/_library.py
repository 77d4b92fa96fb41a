"""Defines `torch.ops.tenfold`, and calls it."""

# mypy: allow-untyped-calls

from functools import partial
from typing import Any

import torch
from torch import Tensor

from tenfold._torch_internals import is_profiling, never_traced
from tenfold.torch._autograd import autograd_kernel, may_record, record
from tenfold.torch._keys import is_plain
from tenfold.torch._keywords import KEYWORDS
from tenfold.torch._operations import (
    OPERATIONS,
    Dim,
    Operation,
    Options,
    as_indices,
    compute,
    empty_results,
    listed_dims,
)

_library = torch.library.Library("tenfold", "DEF")


def _schema(op: Operation) -> str:
    parameters = ["Tensor x", "int[1]? dim=None", "bool keepdim=False"]
    if op.name == "stats":
        parameters.append("Tensor? where=None")  # torch cannot batch a keyword-only tensor
    if op.defaults:
        parameters.append("*")
    parameters += [f"{KEYWORDS[key].schema_type} {key}={each}" for key, each in op.defaults.items()]
    results = ", ".join(f"Tensor {name}" for name in op.results)
    returns = f"({results})" if len(op.results) > 1 else "Tensor"
    return f"{op.name}({', '.join(parameters)}) -> {returns}"


@never_traced
def _kernel(
    op: Operation,
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    where: Tensor | None = None,
    **given: Any,
) -> Any:
    options = op.defaults | given  # the dispatcher leaves out an argument that has its default
    if where is not None:
        options["where"] = where
    return compute(op, x, dim, keepdim, options)


def _batched(
    op: Operation,
    info: Any,
    in_dims: tuple[Any, ...],
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    where: Tensor | None = None,
    **options: Any,
) -> tuple[Any, Any]:
    """The rule for `vmap`, which may have batched `x`, the mask or both."""
    x = x.expand(info.batch_size, *x.shape) if in_dims[0] is None else x.movedim(in_dims[0], 0)
    dims = [d + 1 for d in listed_dims(op, x.ndim - 1, dim)]
    if x.ndim == 1:  # a batch of scalars, for which an empty `dims` would take in the batch
        x, dims, keepdim = x[:, None], [1], False
    if where is not None:
        where = where[None] if in_dims[3] is None else where.movedim(in_dims[3], 0)
        options["where"] = where[(slice(None),) + (None,) * (x.ndim - where.ndim)]
    results = OVERLOADS[op.name](x, dims, keepdim, **options)
    return results, (0,) * len(op.results) if len(op.results) > 1 else 0


def _define(op: Operation) -> Any:
    tags = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)
    _library.define(_schema(op), tags=tags)
    overload = getattr(torch.ops.tenfold, op.name).default
    # The kernel gets every device and layout, so that it can refuse them with tenfold's own errors.
    _library.impl(op.name, partial(_kernel, op), "CompositeExplicitAutograd")
    _library.impl(op.name, autograd_kernel(op, overload), "Autograd", with_keyset=True)
    torch.library.register_fake(overload, partial(empty_results, op), lib=_library)
    torch.library.register_vmap(overload, partial(_batched, op), lib=_library)
    return overload


OVERLOADS = {name: _define(op) for name, op in OPERATIONS.items()}


def call(name: str, x: Tensor, dim: Dim, keepdim: bool, options: Options) -> Any:
    if torch.compiler.is_compiling():
        return OVERLOADS[name](x, dim, keepdim, **options)
    check_tensor(x, "x")
    if dim is not None and type(dim) is not int:
        as_indices(dim)  # the dispatcher would take True for a dimension, as in `var(x, True)`
    if (dtype := options.get("dtype")) is not None and not isinstance(dtype, torch.dtype):
        raise TypeError(f"dtype: expected a torch.dtype, got {dtype!r}")
    if is_profiling() or not is_plain(x):
        return OVERLOADS[name](x, dim, keepdim, **options)
    # No mode, tracer or profiler needs the dispatcher, which would triple the time of a small call.
    op = OPERATIONS[name]
    if op.differentiable and may_record(x):
        return record(op, x, dim, options, partial(compute, op, x, dim, keepdim, options))
    return compute(op, x, dim, keepdim, options)


def check_tensor(x: object, name: str) -> None:
    if not isinstance(x, Tensor) and not torch.overrides.is_tensor_like(x):
        raise TypeError(f"{name}: expected a tensor, got {type(x).__name__}")
