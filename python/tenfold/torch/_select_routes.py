"""The routes of torch's `topk`, medians and quantiles; see `_routes`. They take CPU tensors."""

from functools import partial
from typing import Any, get_args

import torch
from torch import Tensor

from tenfold import _core, _reductions
from tenfold._select import Method
from tenfold._torch_internals import is_profiling
from tenfold.torch._autograd import may_record
from tenfold.torch._keys import without_keys
from tenfold.torch._routes import NUMBERS, UNSUITED, Route
from tenfold.torch._select_ops import QUANTILE, TOP_K, index_at_rank


def _suits(x: Tensor, dim: int | None) -> bool:
    is_dense = x.is_cpu and x.dtype in NUMBERS and x.numel() > 0 and 0 < x.ndim < _core.max_rank
    return is_dense and (dim is None or -x.ndim <= dim < x.ndim)


def _dims(x: Tensor, dim: int | None) -> list[int]:
    return list(range(x.ndim)) if dim is None else [dim % x.ndim]


def _topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, _sorted: bool = True) -> Any:
    if not _suits(x, dim) or not 0 <= k <= x.shape[dim]:
        return UNSUITED
    # To torch a NaN is the largest, so it comes last among the smallest.
    mode, nan_policy = ("largest", "propagate") if largest else ("smallest", "omit")
    arguments = (x, k, dim, mode, None, nan_policy)
    values, indices = TOP_K(*arguments) if is_profiling() else _core.top_k(*arguments, True)
    if not largest and k > 0 and _reductions.min(indices) < 0:
        with without_keys():
            # Those come first among the largest, in their order.
            nans = _core.top_k(x, k, dim, "largest", None, "propagate", True)[1]
            missing = indices < 0
            nth = (missing.cumsum(dim) - 1).clamp(min=0)
            indices = torch.where(missing, nans.gather(dim, nth), indices)
    return values, indices


def _lower_median(nan_policy: str, x: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    dims = _dims(x, dim)
    if is_profiling():
        half = torch.tensor(0.5, device="cpu")
        found: Tensor = QUANTILE(x, half, dims, keepdim, "lower", None, nan_policy)
    else:
        found = _core.quantile(x, 0.5, dims, "lower", keepdim, None, nan_policy, False, True)
    return found


def _median(nan_policy: Any, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if not _suits(x, dim):
        return UNSUITED
    if dim is None:
        return _lower_median(nan_policy, x, None, False)
    with without_keys():
        rows = x.detach().movedim(dim, -1)
        count = _reductions.count(rows, -1, keepdims=True, nan_policy=nan_policy)
        index = index_at_rank(
            rows, _lower_median(nan_policy, rows, -1, True), (count - 1) // 2, None
        )
        results = (rows.gather(-1, index), index)
        return tuple(
            (each.movedim(-1, dim) if keepdim else each.squeeze(-1)).clone(
                memory_format=torch.contiguous_format
            )
            for each in results
        )


def _are_shares(q: Any, dtype: torch.dtype) -> bool:
    is_plain = type(q) is Tensor and q.is_cpu and q.dtype == dtype and q.ndim <= 1
    return is_plain and not may_record(q) and bool(((q >= 0) & (q <= 1)).all())


def _quantile(
    nan_policy: str,
    x: Tensor,
    q: Tensor | float,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Any:
    is_float = x.dtype in (torch.float32, torch.float64)
    if not (is_float and _suits(x, dim) and interpolation in get_args(Method)):
        return UNSUITED
    if not isinstance(q, Tensor) and 0 <= q <= 1:
        q = torch.tensor(q, dtype=x.dtype, device="cpu")  # torch too rounds it to that type
    elif not _are_shares(q, x.dtype):
        return UNSUITED
    return QUANTILE(x, q, _dims(x, dim), keepdim, interpolation, None, nan_policy)


_aten: Any = torch.ops.aten
_OVERLOADS: list[tuple[Any, str, Route]] = [
    (_aten.topk, "default values", _topk),
    (_aten.median, "default out dim dim_values", partial(_median, "propagate")),
    (_aten.nanmedian, "default out dim dim_values", partial(_median, "omit")),
    (_aten.quantile, "default scalar out scalar_out", partial(_quantile, "propagate")),
    (_aten.nanquantile, "default scalar out scalar_out", partial(_quantile, "omit")),
]

SELECT_ROUTES: dict[Any, Route] = {
    getattr(packet, overload): route
    for packet, overloads, route in _OVERLOADS
    for overload in overloads.split()
}

# torch's autograd would break these up into a sort and more. So their routes record by themselves.
SELF_RECORDING = frozenset(
    overload for op in (_aten.quantile, _aten.nanquantile) for overload in (op.default, op.scalar)
)
