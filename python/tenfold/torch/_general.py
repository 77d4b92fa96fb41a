"""The ops `OP_general`, which take a mask, weights and groups: their kernel, and their rules
for fake tensors and for `vmap`."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from tenfold._torch_internals import check_value, never_traced
from tenfold.torch._keywords import SELECTING
from tenfold.torch._operations import (
    Dim,
    Operation,
    compute,
    listed_dims,
    reduced_dims,
    result_dtypes,
)

SCHEMA = ", ".join(f"{keyword.schema_type} {name}" for name, keyword in SELECTING.items())


class Selection(NamedTuple):
    """The arguments of `SCHEMA`."""

    where: Tensor | None = None
    weights: Tensor | None = None
    by: Tensor | None = None
    groups: int | None = None
    offsets: Tensor | None = None
    fill_value: complex | None = None

    @property
    def is_grouped(self) -> bool:
        return self.by is not None or self.offsets is not None


@never_traced
def kernel(op: Operation, x: Tensor, dim: Dim, keepdim: bool, *given: Any, **options: Any) -> Any:
    selection = Selection(*given)
    options = op.defaults | options  # the dispatcher leaves out an argument that has its default
    options |= {name: value for name, value in selection._asdict().items() if value is not None}
    if selection.weights is not None:
        options |= {
            "weights": selection.weights.detach(),
            "dtype": _weighted_dtype(x, selection.weights, options.get("dtype")),
        }
    return compute(op, x, dim, keepdim, options)


def empty_results(
    op: Operation, x: Tensor, dim: Dim, keepdim: bool, *given: Any, **options: Any
) -> Any:
    selection, dtype = Selection(*given), options.get("dtype")
    if selection.weights is not None:
        dtype = _weighted_dtype(x, selection.weights, dtype)
    dims = listed_dims(op, x.ndim, dim) if selection.is_grouped else reduced_dims(op, x, dim)
    sizes: dict[int, Any] = dict.fromkeys(dims, 1 if keepdim else None)
    if selection.is_grouped:
        sizes[dims[0] if dims else 0] = _group_count(selection, [x.shape[d] for d in dims])
    shape = [each for d, size in enumerate(x.shape) if (each := sizes.get(d, size)) is not None]
    results = tuple(x.new_empty(shape, dtype=each) for each in result_dtypes(op, x.dtype, dtype))
    return results if len(results) > 1 else results[0]


def _group_count(selection: Selection, sizes: list[int]) -> Any:
    if (offsets := selection.offsets) is not None:
        check_value(
            offsets.ndim == len(sizes) == 1,
            lambda: "offsets: expected a vector, and one reduced dimension",
        )
        return offsets.shape[0] - 1
    assert selection.by is not None
    check_value(
        selection.by.ndim == len(sizes) > 0,
        lambda: "by: expected the shape of the reduced dimensions",
    )
    if selection.groups is not None:
        return selection.groups
    return torch.library.get_ctx().new_dynamic_size()


def _weighted_dtype(x: Tensor, weights: Tensor, dtype: torch.dtype | None) -> torch.dtype:
    """That of torch's `x * weights`, if it is one that a mean can have."""
    if dtype is not None:
        return dtype
    a, b = (
        torch.float32 if t.is_floating_point() and t.itemsize == 1 else t.dtype
        for t in (x, weights)
    )
    inexact = [each for each in (a, b) if each.is_floating_point or each.is_complex]
    return torch.promote_types(inexact[0], inexact[-1]) if inexact else torch.get_default_dtype()


def batched(
    overload: Any,
    op: Operation,
    info: Any,
    in_dims: tuple[Any, ...],
    *arguments: Any,
    **options: Any,
) -> tuple[Any, Any]:
    """The rule for `vmap`. It also serves the plain ops, whose arguments begin alike."""
    defaults: list[Any] = [None, False]
    x, dim, keepdim, *given = [*arguments, *defaults[len(arguments) - 1 :]]
    out_dims = (0,) * len(op.results) if len(op.results) > 1 else 0
    members_have_own_groups = any(isinstance(d, int) for d in in_dims[5:])
    if members_have_own_groups:
        members = [
            overload(
                *(
                    a.select(d, i) if isinstance(d, int) else a
                    for a, d in zip(arguments, in_dims, strict=True)
                ),
                **options,
            )
            for i in range(info.batch_size)
        ]
        if len(op.results) == 1:
            return torch.stack(members), out_dims
        return tuple(map(torch.stack, zip(*members, strict=True))), out_dims

    x = x.expand(info.batch_size, *x.shape) if in_dims[0] is None else x.movedim(in_dims[0], 0)
    dims = [d + 1 for d in listed_dims(op, x.ndim - 1, dim)]
    if x.ndim == 1:  # a batch of scalars, for which an empty `dims` would take in the batch
        x, dims, keepdim = x[:, None], [1], False
    for i, beside in enumerate(given[:2]):  # the mask and the weights
        if beside is not None:
            moved = beside[None] if in_dims[3 + i] is None else beside.movedim(in_dims[3 + i], 0)
            given[i] = moved[(slice(None),) + (None,) * (x.ndim - moved.ndim)]
    return overload(x, dims, keepdim, *given, **options), out_dims
