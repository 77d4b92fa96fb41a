"""The gradients of the ops in `ops.py`.

They are made of tenfold's ops and exactly rounded arithmetic, so they too have the same bits on any
machine. Each may have a broadcast shape and a wider type than its argument.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from tenfold.torch import _reductions

Needs = Sequence[bool]
Gradients = tuple[Tensor | None, ...]

_SCORES_AT_A_TIME = 1 << 17  # for each head
_ops: Any = torch.ops.tenfold


def working_dtype(x: Tensor) -> torch.dtype:
    return torch.promote_types(x.dtype, torch.float32)


def _wide(x: Tensor) -> Tensor:
    return x.to(working_dtype(x))


def _sum(x: Tensor, dim: int | list[int]) -> Tensor:
    return _reductions.sum(x, dim, True)


def _mean(x: Tensor) -> Tensor:
    return _reductions.mean(x, -1, True)


def _matmul(a: Tensor, b: Tensor) -> Tensor:
    product: Tensor = _ops.matmul(a, b, None)
    return product


def _at(function: str, x: Tensor) -> Tensor:
    values: Tensor = _ops.elementwise(x, function)
    return values


def summed_to(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Undoes broadcasting."""
    padded = (1,) * (x.ndim - len(shape)) + tuple(shape)
    dims = [d for d in range(x.ndim) if padded[d] != x.shape[d]]
    return (_sum(x, dims) if dims else x).reshape(shape)


def of_matmul(grad: Tensor, needs: Needs, a: Tensor, b: Tensor, _bias: Tensor | None) -> Gradients:
    left = a if a.ndim > 1 else a[None]
    right = b if b.ndim > 1 else b[:, None]
    whole = grad if b.ndim > 1 else grad.unsqueeze(-1)
    whole = whole if a.ndim > 1 else whole.unsqueeze(-2)
    of_a = of_b = None
    if needs[0]:
        of_a = _matmul(whole, right.mT)
    if needs[1]:
        if right.ndim == 2:  # one chain over the whole batch, and no copy of b for each matrix
            left, whole = left.flatten(0, -2), whole.flatten(0, -2)
        of_b = _matmul(left.mT, whole)
        of_b = of_b if b.ndim > 1 else of_b.squeeze(-1)
    return of_a, of_b, grad


def _through_softmax(grad: Tensor, shares: Tensor, dim: int) -> Tensor:
    return shares * (grad - _sum(grad * shares, dim))


def of_softmax(grad: Tensor, _needs: Needs, x: Tensor, dim: int) -> Gradients:
    return (_through_softmax(_wide(grad), _ops.softmax(_wide(x), dim), dim),)


def of_log_softmax(grad: Tensor, _needs: Needs, x: Tensor, dim: int) -> Gradients:
    return (_wide(grad) - _ops.softmax(_wide(x), dim) * _sum(_wide(grad), dim),)


def of_token_logprobs(grad: Tensor, _needs: Needs, logits: Tensor, ids: Tensor) -> Gradients:
    ids = ids.long().unsqueeze(-1)
    is_chosen = torch.arange(logits.shape[-1], device=ids.device) == ids
    slope = is_chosen.to(grad.dtype) - _ops.softmax(_wide(logits), -1)
    return (torch.where(ids < 0, 0, slope * grad.unsqueeze(-1)),)


def of_entropy(grad: Tensor, _needs: Needs, logits: Tensor) -> Gradients:
    logs = _ops.log_softmax(_wide(logits), -1)
    surprise = torch.where(logs == -math.inf, 0, -logs) - _ops.entropy(logits).unsqueeze(-1)
    return (_ops.softmax(_wide(logits), -1) * surprise * grad.unsqueeze(-1),)


def _of_norm(
    grad: Tensor, x: Tensor, weight: Tensor | None, eps: float, centres: bool
) -> Gradients:
    grad, x = _wide(grad), _wide(x)
    normed = _ops.layer_norm(x, None, None, eps) if centres else _ops.rms_norm(x, None, eps)
    inner = grad if weight is None else grad * weight.to(grad.dtype)
    rest = inner - normed * _mean(inner * normed)
    # In float64, the square of a float32 spread is in range.
    spread = (
        _reductions.var(x, -1, True, dtype=torch.float64, correction=0)
        if centres
        else _mean(x.double() * x.double())
    )
    factor = _at("rsqrt", spread + eps).to(x.dtype)
    return (rest - _mean(inner) if centres else rest) * factor, grad * normed, grad


def of_rms_norm(grad: Tensor, _needs: Needs, x: Tensor, weight: Any, eps: float) -> Gradients:
    return _of_norm(grad, x, weight, eps, centres=False)


def of_layer_norm(
    grad: Tensor, _needs: Needs, x: Tensor, weight: Any, _bias: Any, eps: float
) -> Gradients:
    return _of_norm(grad, x, weight, eps, centres=True)


def _gate_slope(x: Tensor, inner: Tensor, inner_slope: Tensor | int) -> Tensor:
    """That of `x * sigmoid(inner)`."""
    gate = _at("sigmoid", inner)
    return gate + gate * _at("sigmoid", -inner) * x * inner_slope


def _gelu_tanh_slope(x: Tensor) -> Tensor:
    x = x.clamp(-30, 30)
    linear, square = 2 * math.sqrt(2 / math.pi), x * x * 0.044715
    return _gate_slope(x, x * (square + 1) * linear, (square * 3 + 1) * linear)


def _gelu_slope(x: Tensor) -> Tensor:
    x = x.clamp(-40, 40)
    bell = _at("exp", x * x * -0.5) * (1 / math.sqrt(2 * math.pi))
    return (_at("erf", x * math.sqrt(0.5)) + 1) * 0.5 + x * bell


SLOPES: dict[str, Callable[[Tensor], Tensor]] = {
    "exp": lambda x: _at("exp", x),
    "expm1": lambda x: _at("exp", x),
    "log": lambda x: 1 / x,
    "log1p": lambda x: 1 / (x + 1),
    "log2": lambda x: 1 / (x * 0.6931471805599453),
    "sqrt": lambda x: _at("rsqrt", x) * 0.5,
    "rsqrt": lambda x: _at("rsqrt", x) / x * -0.5,
    "sin": lambda x: _at("cos", x),
    "cos": lambda x: -_at("sin", x),
    "tanh": lambda x: _at("sigmoid", x * 2) * _at("sigmoid", x * -2) * 4,
    "erf": lambda x: _at("exp", -(x * x)) * (2 / math.sqrt(math.pi)),
    "sigmoid": lambda x: _at("sigmoid", x) * _at("sigmoid", -x),
    "silu": lambda x: _gate_slope(bounded := x.clamp(-800, 800), bounded, 1),
    "gelu": _gelu_slope,
    "gelu_tanh": _gelu_tanh_slope,
}


def of_elementwise(grad: Tensor, _needs: Needs, x: Tensor, function: str) -> Gradients:
    return (_wide(grad) * SLOPES[function](_wide(x)),)


def of_pow(grad: Tensor, needs: Needs, x: Tensor, y: Tensor) -> Gradients:
    grad = _wide(grad)
    x, y = x.to(grad.dtype), y.to(grad.dtype)
    of_x = of_y = None
    if needs[0]:
        of_x = grad * torch.where(y == 0, 0, y * _ops.pow(x, y - 1))
    if needs[1]:
        of_y = grad * torch.where((x == 0) & (y >= 0), 0, _ops.pow(x, y) * _at("log", x))
    return of_x, of_y


def _shares_heads(x: Tensor, q: Tensor) -> bool:
    return x.ndim > 2 and q.ndim > 2 and 1 < x.shape[-3] < q.shape[-3]


def batch_of(q: Tensor, k: Tensor, v: Tensor) -> Sequence[int]:
    """The leading dimensions of attention's result."""
    batches = ((*x.shape[:-3], 1) if _shares_heads(x, q) else x.shape[:-2] for x in (q, k, v))
    shape: Sequence[int] = torch.broadcast_shapes(*batches)  # type: ignore[no-untyped-call]
    return shape


def _finite(x: Tensor) -> Tensor:
    return torch.where(x.isfinite(), x, 0)


def of_attention(
    grad: Tensor,
    needs: Needs,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    causal: bool,
    scale: float | None,
    from_first: bool,
) -> Gradients:
    """Computes the shares again, for a block of queries at a time."""
    grad = _wide(grad)
    queries, keys = q.shape[-2], k.shape[-2]
    scale = 1 / math.sqrt(max(q.shape[-1], 1)) if scale is None else scale
    own_k, own_v = (
        x.repeat_interleave(q.shape[-3] // x.shape[-3], -3) if _shares_heads(x, q) else x
        for x in (k, v)
    )
    of_q, of_mask = [], []
    of_k, of_v = (grad.new_zeros(*grad.shape[:-2], *x.shape[-2:]) for x in (k, v))
    finite_k = _finite(own_k)  # a masked key takes no part, whatever it holds
    step = max(_SCORES_AT_A_TIME // max(keys, 1), 32)
    for first in range(0, max(queries, 1), step):
        rows = slice(first, min(first + step, queries))
        some_q, some_grad = q[..., rows, :].to(grad.dtype), grad[..., rows, :]
        scores = _matmul(some_q, own_k.mT) * scale
        is_masked = torch.zeros((), dtype=torch.bool, device=q.device)
        if causal:
            reach = torch.arange(rows.start, rows.stop) + (0 if from_first else keys - queries)
            is_masked = torch.arange(keys) > reach[:, None]
        if mask is not None:
            some_mask = mask[..., rows, :] if _has_rows(mask) else mask
            if mask.dtype == torch.bool:
                is_masked = is_masked | ~some_mask
            else:
                is_masked = is_masked | (some_mask <= torch.finfo(mask.dtype).min)
                scores = scores + some_mask.to(grad.dtype)
        shares = _ops.softmax(torch.where(is_masked, -math.inf, scores), -1)
        of_shares = torch.where(is_masked, 0, _matmul(some_grad, own_v.mT))
        of_scores = _through_softmax(of_shares, shares, -1)
        of_q.append(_matmul(of_scores, finite_k) * scale)
        of_k = of_k + _matmul(of_scores.mT, _finite(some_q))
        of_v = of_v + _matmul(shares.mT, some_grad)
        if needs[3]:
            of_mask.append(summed_to(of_scores, some_mask.shape))
    if mask is not None and needs[3]:
        of_mask = [torch.cat(of_mask, -2) if _has_rows(mask) else torch.stack(of_mask)]
    return (
        torch.cat(of_q, -2),
        _for_own_heads(of_k * scale, k, q),
        _for_own_heads(of_v, v, q),
        *of_mask,
    )


def _has_rows(mask: Tensor) -> bool:
    return mask.ndim > 1 and mask.shape[-2] > 1


def _for_own_heads(grad: Tensor, x: Tensor, q: Tensor) -> Tensor:
    if not _shares_heads(x, q):
        return grad
    return _sum(torch.unflatten(grad, -3, (x.shape[-3], -1)), -3).squeeze(-3)
