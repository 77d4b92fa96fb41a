"""Defines `torch.ops.tenfold`, and calls it."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from functools import partial
from numbers import Integral, Number
from typing import Any

import torch
from torch import Tensor

from tenfold._torch_internals import is_profiling, never_traced
from tenfold.torch import _general
from tenfold.torch._autograd import autograd_kernel, general_autograd_kernel, may_record, record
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
)

Kernel = Callable[..., Any]

_library = torch.library.Library("tenfold", "DEF")


def _schema(op: Operation, is_general: bool) -> str:
    if is_general:
        parameters = ["Tensor x", "int[1]? dim", "bool keepdim", _general.SCHEMA]
    else:
        parameters = ["Tensor x", "int[1]? dim=None", "bool keepdim=False"]
        if op.name == "stats":
            parameters.append("Tensor? where=None")  # torch cannot batch a keyword-only tensor
    if op.defaults:
        parameters.append("*")
    parameters += [f"{KEYWORDS[key].schema_type} {key}={each}" for key, each in op.defaults.items()]
    results = ", ".join(f"Tensor {name}" for name in op.results)
    returns = f"({results})" if len(op.results) > 1 else "Tensor"
    return f"({', '.join(parameters)}) -> {returns}"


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


def define(
    schema: str, kernel: Kernel, empty_results: Kernel, autograd: Callable[[Any], Kernel]
) -> Any:
    """Adds an op. `autograd` makes the kernel for that key, given the op."""
    name = schema.partition("(")[0]
    _library.define(schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout))
    overload = getattr(torch.ops.tenfold, name).default
    # The kernel gets every device and layout, so that it can refuse them with tenfold's own errors.
    _library.impl(name, kernel, "CompositeExplicitAutograd")
    _library.impl(name, autograd(overload), "Autograd", with_keyset=True)
    torch.library.register_fake(overload, empty_results, lib=_library)
    return overload


def _define(op: Operation, is_general: bool) -> Any:
    name = f"{op.name}_general" if is_general else op.name
    kernel, fake, autograd = (
        (_general.kernel, _general.empty_results, general_autograd_kernel)
        if is_general
        else (_kernel, empty_results, autograd_kernel)
    )
    schema = name + _schema(op, is_general)
    overload = define(schema, partial(kernel, op), partial(fake, op), partial(autograd, op))
    torch.library.register_vmap(overload, partial(_general.batched, overload, op), lib=_library)
    return overload


OVERLOADS = {name: _define(op, False) for name, op in OPERATIONS.items()}
GENERAL_OVERLOADS = {name: _define(op, True) for name, op in OPERATIONS.items()}


def call(name: str, x: Tensor, dim: Dim, keepdim: bool, options: Options, *selection: Any) -> Any:
    """`selection` has all the fields of a `Selection`, or none."""
    for given in selection:
        if given is not None:
            if not torch.compiler.is_compiling():
                _check(x, dim, options)
                _check_selection(_general.Selection(*selection))
            return GENERAL_OVERLOADS[name](x, dim, keepdim, *selection, **options)
    if torch.compiler.is_compiling():
        return OVERLOADS[name](x, dim, keepdim, **options)
    _check(x, dim, options)
    if is_profiling() or not is_plain(x):
        return OVERLOADS[name](x, dim, keepdim, **options)
    # No mode, tracer or profiler needs the dispatcher, which would triple the time of a small call.
    op = OPERATIONS[name]
    if op.differentiable and may_record(x):
        return record(op, x, dim, options, partial(compute, op, x, dim, keepdim, options))
    return compute(op, x, dim, keepdim, options)


def _check(x: object, dim: Dim, options: Options) -> None:
    check_tensor(x, "x")
    if dim is not None and type(dim) is not int:
        as_indices(dim)  # the dispatcher would take True for a dimension, as in `var(x, True)`
    if (dtype := options.get("dtype")) is not None and not isinstance(dtype, torch.dtype):
        raise TypeError(f"dtype: expected a torch.dtype, got {dtype!r}")


def _check_selection(selection: _general.Selection) -> None:
    for name in ("where", "weights", "by", "offsets"):
        if (given := getattr(selection, name)) is not None:
            check_tensor(given, name)
    for name, kind, expected in (
        ("groups", Integral, "an int"),
        ("fill_value", Number, "a number"),
    ):
        if not isinstance(given := getattr(selection, name), kind | torch.SymInt | None):
            raise TypeError(f"{name}: expected {expected}, got {type(given).__name__}")


def check_tensor(x: object, name: str) -> None:
    if not isinstance(x, Tensor) and not torch.overrides.is_tensor_like(x):
        raise TypeError(f"{name}: expected a tensor, got {type(x).__name__}")
