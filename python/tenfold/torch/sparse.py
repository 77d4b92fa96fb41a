"""`tenfold.sparse` with gradients, for torch's COO, CSR and CSC tensors.

Entries that are not stored take no part. So a sparse operand's gradient is sparse, in the operand's
layout and within its pattern, and a dense operand's is dense.
"""

# mypy: allow-untyped-calls

from typing import Any, NamedTuple

import torch
from torch import Tensor

from tenfold import sparse as _plain
from tenfold._torch_internals import never_traced
from tenfold.torch import _reductions
from tenfold.torch._library import check_tensor

__all__ = ["coalesce", "mask", "multiply"]


@never_traced
def multiply(a: Tensor | complex, b: Tensor | complex) -> Tensor:
    """The product at the indices stored in both. One operand may be dense, and is broadcast.

    >>> a = torch.tensor([[0.0, 2.0], [3.0, 0.0]]).to_sparse()
    >>> tenfold.torch.sparse.multiply(a, torch.tensor([10.0, 100.0])).values()
    tensor([200.,  30.])
    """
    for name, operand in (("a", a), ("b", b)):
        if not isinstance(operand, int | float | complex):
            check_tensor(operand, name)
    product: Tensor = _Multiply.apply(a, b)
    return product


@never_traced
def mask(x: Tensor, pattern: Tensor) -> Tensor:
    """`x`, dense or sparse, at every index stored in `pattern`, which gets no gradient.

    >>> pattern = torch.tensor([1, 0, 1]).to_sparse()
    >>> tenfold.torch.sparse.mask(torch.tensor([5.0, 6.0, 7.0]), pattern).values()
    tensor([5., 7.])
    """
    check_tensor(x, "x")
    check_tensor(pattern, "pattern")
    masked: Tensor = _Mask.apply(x, pattern.detach())
    return masked


@never_traced
def coalesce(a: Tensor) -> Tensor:
    """`a` sorted by index, with duplicates summed in stored order and rounded once.

    >>> a = torch.sparse_coo_tensor([[3, 1, 3]], [1.0, 2.0, 4.0], (4,), check_invariants=True)
    >>> tenfold.torch.sparse.coalesce(a).values()
    tensor([2., 5.])
    """
    check_tensor(a, "a")
    coalesced: Tensor = _Coalesce.apply(a)
    return coalesced


def _within(result: Tensor, grad: Tensor) -> Tensor:
    """A result's gradient, which may have any layout and pattern, at the entries that it stores."""
    if grad.layout != torch.strided and grad.sparse_dim() != result.sparse_dim():
        grad = grad.to_dense()
    return mask(grad, result)


class _Form(NamedTuple):
    """What an operand's gradient must look like."""

    shape: torch.Size
    dtype: torch.dtype
    layout: torch.layout

    @classmethod
    def of(cls, x: Tensor) -> "_Form":
        return cls(x.shape, x.dtype, x.layout)

    def gradient(self, spread: Tensor) -> Tensor:
        """From a sparse one of the result's shape, summed over the dimensions that broadcast."""
        if _Form.of(spread) == self:
            return spread
        entries = spread if spread.is_sparse else coalesce(spread.to_sparse_coo())
        indices, values, rank = entries.indices(), entries.values(), entries.sparse_dim()
        shape = [1] * (entries.ndim - len(self.shape)) + list(self.shape)
        indices = indices * indices.new_tensor([size != 1 for size in shape[:rank]])[:, None]
        if dims := [d for d in range(1, values.ndim) if values.shape[d] != shape[rank + d - 1]]:
            values = _reductions.sum(values, dims, True)
        if values.is_complex() and not self.dtype.is_complex:
            values = values.real
        folded = torch.sparse_coo_tensor(indices, values, shape, check_invariants=False)
        total = coalesce(folded).to(self.dtype)
        if self.layout == torch.strided:
            return total.to_dense().reshape(self.shape)
        return total.to_sparse(layout=self.layout)


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *operands: Any) -> Any:
        product = _plain.multiply(*operands)
        ctx.set_materialize_grads(False)
        ctx.numbers = [None if isinstance(each, Tensor) else each for each in operands]
        ctx.save_for_backward(product, *(x if isinstance(x, Tensor) else None for x in operands))
        return product

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None) -> Any:
        if grad is None:
            return None, None
        product, *tensors = ctx.saved_tensors
        grad = _within(product, grad)

        def of_operand(i: int) -> Tensor:
            other = tensors[1 - i]
            slope = ctx.numbers[1 - i].conjugate() if other is None else other.conj()
            return _Form.of(tensors[i]).gradient(multiply(grad, slope))

        return tuple(of_operand(i) if ctx.needs_input_grad[i] else None for i in (0, 1))


class _Mask(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, pattern: Tensor) -> Any:
        masked = _plain.mask(x, pattern)
        ctx.set_materialize_grads(False)
        ctx.form = _Form.of(x)
        ctx.save_for_backward(masked, None if x.layout == torch.strided else x)
        return masked

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None) -> Any:
        if grad is None:
            return None, None
        masked, stored = ctx.saved_tensors
        grad = _within(masked, grad)
        return ctx.form.gradient(grad if stored is None else mask(grad, stored)), None


class _Coalesce(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor) -> Any:
        coalesced = _plain.coalesce(a)
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(coalesced)
        return coalesced

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None) -> Any:
        if grad is None:
            return None
        [coalesced] = ctx.saved_tensors
        return _Form.of(coalesced).gradient(_within(coalesced, grad))
