"""What stands in for torch's products, convolutions, softmax, norms and element-wise functions.

A route is as in `tenfold.torch._routes`. It runs beneath autograd, on dense tensors on the CPU, and
the torch ops that it calls are checked like any other.
"""

import math
from functools import cache, partial
from typing import Any, cast

import torch
from torch import Tensor

from tenfold import _core
from tenfold import _torch_internals as internals
from tenfold.torch._model import convolution
from tenfold.torch._model.arguments import (
    EXACT,
    UNSUITED,
    broadcasts,
    share_a_float_type,
    unless_complex,
    unless_inexact,
)
from tenfold.torch._model.elementwise import ELEMENTWISE_ROUTES, lerp
from tenfold.torch._model.gradients import working_dtype
from tenfold.torch._model.safe_ops import SAFE_ON_INTEGERS, SAFE_ON_REALS, words
from tenfold.torch._routes import FLOATS, Declined, Route

_aten: Any = torch.ops.aten


def _product(
    ranks: tuple[int, int],
    bias: Tensor | None,
    a: Tensor,
    b: Tensor,
    *,
    beta: Any = 1,
    alpha: Any = 1,
) -> Any:
    if not share_a_float_type(a, b, bias) or (a.ndim, b.ndim) != ranks:
        return unless_inexact(a)
    shape = (*a.shape[:-1], *b.shape[-1:][: b.ndim - 1])
    if a.shape[-1] != b.shape[max(b.ndim - 2, 0)] or a.shape[:-2] != b.shape[:-2]:
        return UNSUITED
    if bias is not None and not broadcasts(bias.shape, shape):
        return UNSUITED
    if bias is not None and beta != 1:
        bias = bias.to(working_dtype(a)) * beta if beta != 0 else None
    if alpha == 1:
        return _core.matmul(a, b, bias, True)
    scaled = _core.matmul(a.to(working_dtype(a)), b, None, True) * alpha
    return (scaled if bias is None else scaled + bias).to(a.dtype)


def _softmax(is_log: bool, x: Tensor, dim: int, half_to_float: bool) -> Any:
    if half_to_float or x.dtype not in FLOATS or not -max(x.ndim, 1) <= dim < max(x.ndim, 1):
        return UNSUITED
    if x.ndim == 0:
        return _softmax(is_log, x[None], 0, False)[0]
    return _core.softmax(x, dim, is_log, True, True)


def _safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    x = x.to(dtype or x.dtype)
    return _core.softmax(x, dim, False, False, True) if x.dtype in FLOATS and x.ndim else UNSUITED


def _layer_norm(x: Tensor, shape: list[int], weight: Any, bias: Any, eps: float) -> Any:
    given = [each for each in (weight, bias) if each is not None]
    outer = x.ndim - len(shape)
    if (
        x.dtype not in FLOATS
        or not shape
        or not 0 <= eps < math.inf
        or any(list(each) != shape for each in (x.shape[outer:], *(p.shape for p in given)))
        or any(each.dtype not in (x.dtype, working_dtype(x)) for each in given)
    ):
        return UNSUITED
    if not x.numel():
        return EXACT
    flat = (None if each is None else each.flatten() for each in (weight, bias))
    normed, *moments = _core.norm(x.flatten(outer), *flat, eps, True, True, True)
    kept = (*x.shape[:outer], *[1] * len(shape))
    dtype = given[0].dtype if given else x.dtype  # as torch's own backward pass expects
    return normed.view(x.shape), *(each.view(kept).to(dtype) for each in moments)


def _batch_norm(x: Tensor, *given: Any) -> Any:
    """With running statistics, it takes two passes over `x`, where torch's spelling takes four."""
    weight, bias, mean, variance, is_training, _, eps = given
    if x.dtype not in FLOATS or x.ndim < 2:
        return UNSUITED
    if is_training or mean is None or variance is None:
        return internals.decomposition_of(_aten.native_batch_norm.default)(x, *given)
    wide, per_channel = working_dtype(x), (-1, *[1] * (x.ndim - 2))
    factor = (variance.to(wide) + eps).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - mean * factor
    normed = (x * factor.view(per_channel)).add_(shift.view(per_channel)).to(x.dtype)
    return normed, mean.new_empty(0), mean.new_empty(0)


def _arange(start: Any, end: Any, step: Any = 1, *, out: Tensor) -> Tensor:
    internals.cpu_kernel_of(_aten.arange.start_out)(start, end, step, out=out)
    if out.is_floating_point():
        out.copy_((torch.arange(out.numel()).double() * step + start).view(out.shape))
    return out


def _linspace(start: Any, end: Any, steps: int, *, out: Tensor) -> Any:
    if steps < 2 or not out.is_floating_point():
        return UNSUITED if steps > 1 else EXACT
    first, last = torch.tensor([start, end], dtype=torch.float64)
    values = lerp(first, last, torch.arange(steps).double() / (steps - 1))
    return out.resize_(steps).copy_(values)


def _index_put(x: Tensor, indices: Any, values: Tensor, adds: bool = False, *rest: Any) -> Any:
    """torch adds float32 on several threads at once, and any other type in order."""
    if not adds or x.dtype != torch.float32 or values.dtype != x.dtype:
        return EXACT
    return x.copy_(_aten._index_put_impl_(x.double(), indices, values.double(), adds, *rest))


def _nll_loss(op: Any, x: Tensor, target: Tensor, weight: Any, reduction: int, ignored: int) -> Any:
    classes = x.shape[min(x.ndim, 2) - 1] if x.ndim else 0
    if ((target != ignored) & ((target < 0) | (target >= classes))).any():
        return UNSUITED
    return internals.decomposition_of(op)(x, target, weight, reduction, ignored)


def _sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> Any:
    """Otherwise the order of ties depends on the instruction set."""
    return EXACT if stable else torch.sort(x, stable=True, dim=dim, descending=descending)


def _scatter(*_: Any, reduce: str | None = None) -> Declined:
    return EXACT if reduce is None else UNSUITED


# By an op's name. Each serves all its overloads, and its in-place and `out` forms.
_ROUTES: dict[str, Route] = {
    "mm": partial(_product, (2, 2), None),
    "bmm": partial(_product, (3, 3), None),
    "mv": partial(_product, (2, 1), None),
    "dot": partial(_product, (1, 1), None),
    "vdot": partial(_product, (1, 1), None),
    "addmm": partial(_product, (2, 2)),
    "baddbmm": partial(_product, (3, 3)),
    "addmv": partial(_product, (2, 1)),
    "convolution": convolution.forward,
    "convolution_backward": convolution.backward,
    "_softmax": partial(_softmax, False),
    "_log_softmax": partial(_softmax, True),
    "_safe_softmax": _safe_softmax,
    "native_layer_norm": _layer_norm,
    "native_batch_norm": _batch_norm,
    "nll_loss_forward": partial(_nll_loss, _aten.nll_loss_forward.default),
    "nll_loss2d_forward": partial(_nll_loss, _aten.nll_loss2d_forward.default),
    "scatter": _scatter,
    "sort": _sort,
    **ELEMENTWISE_ROUTES,
    **dict.fromkeys(SAFE_ON_REALS, unless_complex),
    **dict.fromkeys(SAFE_ON_INTEGERS, unless_inexact),
}

# These get their `out`, or change their first argument, themselves.
_WRITING_ROUTES: dict[Any, Route] = {
    _aten.arange.start_out: _arange,
    _aten.linspace.out: _linspace,
    _aten._index_put_impl_.default: _index_put,
}

# torch can spell these out in simpler ops.
_DECOMPOSED = words(
    """
    _adaptive_avg_pool2d _log_softmax_backward_data _native_batch_norm_legit _prelu_kernel
    _prelu_kernel_backward _softmax_backward_data _weight_norm_interface addr binary_cross_entropy
    binary_cross_entropy_backward binary_cross_entropy_with_logits celu elu elu_backward glu
    glu_backward hardsigmoid hardsigmoid_backward hardswish hardswish_backward huber_loss
    huber_loss_backward log_sigmoid_backward log_sigmoid_forward logaddexp logit logit_backward mish
    mish_backward mse_loss mse_loss_backward native_batch_norm_backward
    native_group_norm native_group_norm_backward native_layer_norm_backward nll_loss2d_backward
    nll_loss_backward sigmoid_backward smooth_l1_loss smooth_l1_loss_backward softplus
    softplus_backward tanh_backward upsample_bicubic2d upsample_bilinear2d upsample_linear1d xlogy
    """
)


def _written(route: Route, outs: list[str], /, *arguments: Any, **options: Any) -> Any:
    """Puts a route's results into the `out`s or, if there are none, into the first argument."""
    targets = [options.pop(name) for name in outs] or [arguments[0]]
    if isinstance(returned := route(*arguments, **options), Declined):
        return returned
    pairs = list(zip(targets, returned if len(targets) > 1 else [returned], strict=True))
    for target, result in pairs:
        resizes = outs and not target.numel()
        if not torch.can_cast(result.dtype, target.dtype) or not (
            resizes or target.shape == result.shape
        ):
            return UNSUITED
    for target, result in pairs:
        (target if target.shape == result.shape else target.resize_(result.shape)).copy_(result)
    return tuple(targets) if len(targets) > 1 else targets[0]


@cache
def route_of(op: Any) -> Route | None:
    if op in _WRITING_ROUTES:
        return _WRITING_ROUTES[op]
    whole_name = op.overloadpacket.__name__
    name, outs = whole_name.removesuffix("_"), internals.names_of_outs(op)
    if op.namespace != "aten" or "dtype" in op.__name__:
        return None
    if name in _DECOMPOSED:
        route = internals.decomposition_of(op)  # these write their results themselves
    elif (route := _ROUTES.get(name)) and (outs or name != whole_name):
        route = partial(_written, route, outs)
    return cast(Route | None, route)
