"""`top_k`, `quantile` and `median` on tensors."""

from collections.abc import Sequence

import torch
from torch import Tensor

from tenfold._select import Method, Mode
from tenfold._types import NanPolicy
from tenfold.torch._library import check_tensor
from tenfold.torch._operations import OPERATIONS, Dim, as_indices, listed_dims
from tenfold.torch._select_ops import QUANTILE, TOP_K


def top_k(
    x: Tensor,
    k: int,
    dim: int = -1,
    *,
    mode: Mode = "largest",
    where: Tensor | None = None,
    nan_policy: NanPolicy = "propagate",
) -> tuple[Tensor, Tensor]:
    """As `tenfold.top_k`. A value's gradient goes to the element at its index.

    >>> tenfold.torch.top_k(torch.tensor([3.0, 7.0, 1.0, 7.0]), 2)
    torch.return_types.topk(
    values=tensor([7., 7.]),
    indices=tensor([1, 3]))
    """
    _check(x, dim, where)
    found: tuple[Tensor, Tensor] = torch.return_types.topk(
        TOP_K(x, k, dim, mode, where, nan_policy)
    )
    return found


def quantile(
    x: Tensor,
    q: Tensor | float | Sequence[float],
    dim: Dim = None,
    keepdim: bool = False,
    *,
    method: Method = "linear",
    where: Tensor | None = None,
    nan_policy: NanPolicy = "propagate",
) -> Tensor:
    """As `tenfold.quantile`. The gradient goes to the elements that a result is made of.

    >>> tenfold.torch.quantile(torch.tensor([1.0, 2.0, 3.0, 10.0]), [0.25, 0.5])
    tensor([1.7500, 2.5000])
    """
    _check(x, dim, where)
    q = q if isinstance(q, Tensor) else torch.tensor(q, dtype=torch.float64, device="cpu")
    found: Tensor = QUANTILE(
        x, q, listed_dims(OPERATIONS["mean"], x.ndim, dim), keepdim, method, where, nan_policy
    )
    return found


def median(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    method: Method = "linear",
    where: Tensor | None = None,
    nan_policy: NanPolicy = "propagate",
) -> Tensor:
    """`quantile(x, 0.5, ...)`. For `torch.median`'s values, give `method="lower"`.

    >>> tenfold.torch.median(torch.tensor([1.0, 2.0, 3.0, 10.0]))
    tensor(2.5000)
    """
    return quantile(x, 0.5, dim, keepdim, method=method, where=where, nan_policy=nan_policy)


def _check(x: object, dim: Dim, where: object) -> None:
    if torch.compiler.is_compiling():
        return
    check_tensor(x, "x")
    if where is not None:
        check_tensor(where, "where")
    if dim is not None:
        as_indices(dim)
