"""What stands in for torch's products, convolutions, softmax, norms and element-wise functions.

A route is as in `tenfold.torch._routes`. It runs beneath autograd, on dense tensors on the CPU, and
the torch ops that it calls are checked like any other.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold import _torch_internals as internals
from tenfold._model import gelu_name
from tenfold.torch._model.convolution import Convolution, bias_gradient
from tenfold.torch._model.gradients import of_elementwise, working_dtype
from tenfold.torch._model.safe_ops import SAFE_ON_INTEGERS, SAFE_ON_REALS
from tenfold.torch._routes import FLOATS, Declined, Route

_aten: Any = torch.ops.aten

_EXACT = Declined("torch's own result is exact", is_exact=True)
_UNSUITED = Declined("torch refuses these arguments, or tenfold has no kernel for them")


def _is_inexact(x: Any) -> bool:
    if isinstance(x, Tensor):
        return x.is_floating_point() or x.is_complex()
    return isinstance(x, float | complex)


def _unless_inexact(*arguments: Any, **_: Any) -> Declined:
    return _UNSUITED if any(map(_is_inexact, arguments)) else _EXACT


def _unless_complex(*arguments: Any, **_: Any) -> Declined:
    kinds = (x.is_complex() if isinstance(x, Tensor) else isinstance(x, complex) for x in arguments)
    return _UNSUITED if any(kinds) else _EXACT


def _div(*arguments: Any, rounding_mode: str | None = None) -> Declined:
    return (_unless_inexact if rounding_mode else _unless_complex)(*arguments)


def _share_a_float_type(*tensors: Tensor | None) -> bool:
    dtypes = {each.dtype for each in tensors if each is not None}
    return len(dtypes) == 1 and dtypes <= FLOATS


def broadcasts(shape: Sequence[int], to: Sequence[int]) -> bool:
    pairs = zip(reversed(shape), reversed(to), strict=False)
    return len(shape) <= len(to) and all(own in (1, size) for own, size in pairs)


def _product(
    ranks: tuple[int, int],
    bias: Tensor | None,
    a: Tensor,
    b: Tensor,
    *,
    beta: Any = 1,
    alpha: Any = 1,
) -> Any:
    if not _share_a_float_type(a, b, bias) or (a.ndim, b.ndim) != ranks:
        return _unless_inexact(a)
    shape = (*a.shape[:-1], *b.shape[-1:][: b.ndim - 1])
    if a.shape[-1] != b.shape[max(b.ndim - 2, 0)] or a.shape[:-2] != b.shape[:-2]:
        return _UNSUITED
    if bias is not None and not broadcasts(bias.shape, shape):
        return _UNSUITED
    if bias is not None and beta != 1:
        bias = bias.to(working_dtype(a)) * beta if beta != 0 else None
    if alpha == 1:
        return _core.matmul(a, b, bias, True)
    scaled = _core.matmul(a.to(working_dtype(a)), b, None, True) * alpha
    return (scaled if bias is None else scaled + bias).to(a.dtype)


def _in_order_of(x: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
    """torch lays an element-wise result out as its input is."""
    if x.is_contiguous():
        return compute(x)
    order = sorted(range(x.ndim), key=lambda d: -x.stride(d) if x.stride(d) else -math.inf)
    return compute(x.permute(order)).permute([order.index(d) for d in range(x.ndim)])


def _function(name: str, x: Tensor) -> Any:
    if not _is_inexact(x) and name not in ("silu", "gelu", "gelu_tanh"):
        x = x.to(torch.get_default_dtype())
    if x.dtype not in FLOATS:
        return _UNSUITED
    return _in_order_of(x, lambda x: _core.elementwise(name, x, True))


def _gelu(x: Tensor, *, approximate: Any = "none") -> Any:
    return _function(gelu_name(approximate), x) if approximate in ("none", "tanh") else _UNSUITED


def _through(name: str, grad: Tensor, x: Tensor) -> Any:
    if not _share_a_float_type(grad, x):
        return _UNSUITED
    return of_elementwise(grad, [True], x, name)[0].to(x.dtype)  # type: ignore[union-attr]


def _gelu_backward(grad: Tensor, x: Tensor, *, approximate: Any = "none") -> Any:
    return _through(gelu_name(approximate), grad, x)


def _pow(x: Any, y: Any) -> Any:
    dtype = torch.result_type(x, y)
    if dtype not in FLOATS:
        return _unless_inexact(x, y)
    base = x.to(dtype) if isinstance(x, Tensor) else torch.tensor(x, dtype=torch.float64)
    exponent = y if isinstance(y, Tensor) else torch.tensor(y, dtype=torch.float64)
    if exponent.ndim == 0:
        return _in_order_of(base, lambda base: _core.pow(base, exponent, True).to(dtype))
    base, exponent = torch.broadcast_tensors(base, exponent) if base.ndim else (base, exponent)
    return _core.pow(base, exponent.to(dtype), True).to(dtype)


def _in_float64(compute: Callable[[Tensor], Tensor], x: Tensor) -> Any:
    dtype = x.dtype if _is_inexact(x) else torch.get_default_dtype()
    return compute(x.double()).to(dtype) if dtype in FLOATS else _UNSUITED


def _unfused(compute: Callable[..., Tensor], *operands: Any) -> Any:
    """For an op that torch computes with a fused multiply-add on some processors only."""
    dtype = torch.result_type(*operands[:2])
    for more in operands[2:]:
        dtype = torch.result_type(operands[0].new_empty(1, dtype=dtype), more)
    if dtype not in FLOATS:
        return _unless_inexact(*operands)
    wide = torch.promote_types(dtype, torch.float32)
    return compute(*(x.to(wide) if isinstance(x, Tensor) else x for x in operands)).to(dtype)


def _add(sign: int, x: Any, y: Any, *, alpha: Any = 1) -> Any:
    if alpha == 1:
        return _EXACT
    if not isinstance(x, Tensor):  # as in `1 - y`
        x = torch.tensor(x, dtype=torch.result_type(x, y))
    return _unfused(lambda x, y: x + y * (sign * alpha), x, y)


def _lerp(start: Tensor, end: Tensor, weight: Any) -> Tensor:
    """From the nearer end, as torch does, so that both are met exactly."""
    gap = end - start
    if isinstance(weight, Tensor):
        return torch.where(weight.abs() < 0.5, start + gap * weight, end - gap * (1 - weight))
    result: Tensor = start + gap * weight if abs(weight) < 0.5 else end - gap * (1 - weight)
    return result


def _softmax(is_log: bool, x: Tensor, dim: int, half_to_float: bool) -> Any:
    if half_to_float or x.dtype not in FLOATS or not -max(x.ndim, 1) <= dim < max(x.ndim, 1):
        return _UNSUITED
    if x.ndim == 0:
        return _softmax(is_log, x[None], 0, False)[0]
    return _core.softmax(x, dim, is_log, True, True)


def _safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    x = x.to(dtype or x.dtype)
    return _core.softmax(x, dim, False, False, True) if x.dtype in FLOATS and x.ndim else _UNSUITED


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
        return _UNSUITED
    if not x.numel():
        return _EXACT
    flat = (None if each is None else each.flatten() for each in (weight, bias))
    normed, *moments = _core.norm(x.flatten(outer), *flat, eps, True, True, True)
    kept = (*x.shape[:outer], *[1] * len(shape))
    dtype = given[0].dtype if given else x.dtype  # as torch's own backward pass expects
    return normed.view(x.shape), *(each.view(kept).to(dtype) for each in moments)


def _convolution_of(
    x: Tensor, y_shape: Sequence[int], weight: Tensor, is_transposed: bool, *geometry: Any
) -> Convolution:
    *lists, groups = geometry
    stride, padding, dilation = (each * (x.ndim - 2) if len(each) == 1 else each for each in lists)
    shapes = (y_shape, x.shape) if is_transposed else (x.shape, y_shape)
    return Convolution(*shapes, weight, stride, padding, dilation, groups)


def _in_format_of(result: Tensor, *inputs: Tensor) -> Tensor:
    formats = {internals.memory_format_of(each) for each in inputs} - {torch.contiguous_format}
    return result.contiguous(memory_format=formats.pop()) if formats else result


def _convolution(x: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Any:
    stride, padding, dilation, is_transposed, _, groups = options
    if not _share_a_float_type(x, weight, bias):
        return _unless_inexact(x)
    if not x.numel() or not weight.numel():
        return _EXACT
    shape = _shape_of_convolution(
        x.shape,
        weight.shape,
        None if bias is None else bias.shape,
        *(tuple(each) if isinstance(each, list) else each for each in options),
    )
    if shape is None:
        return _UNSUITED
    convolution = _convolution_of(
        x, shape, weight, is_transposed, stride, padding, dilation, groups
    )
    return _in_format_of(
        (convolution.images if is_transposed else convolution.maps)(x, bias), x, weight
    )


def _shape_of_convolution(
    x: torch.Size, weight: torch.Size, bias: torch.Size | None, *options: Any
) -> list[int] | None:
    """None where torch refuses the arguments."""
    *lists, groups = (each for each in options if not isinstance(each, bool))
    rank, is_transposed = len(x) - 2, options[3]
    lists = [each * rank if len(each) == 1 else each for each in lists]
    if not 1 <= rank <= 3 or len(weight) != len(x) or groups < 1 or weight[0] % groups:
        return None
    taken, given = (weight[0], weight[1] * groups)[:: 1 if is_transposed else -1]
    if x[1] != taken or bias not in (None, (given,)) or any(len(each) != rank for each in lists):
        return None
    shape = [x[0], given]
    for size, kernel, stride, padding, dilation, extra in zip(
        x[2:], weight[2:], *lists, strict=True
    ):
        if min(stride, dilation) < 1 or padding < 0 or not 0 <= extra < max(stride, dilation):
            return None
        span = dilation * (kernel - 1) + 1 - 2 * padding
        shape.append(
            (size - 1) * stride + span + extra if is_transposed else (size - span) // stride + 1
        )
    return shape if min(shape) > 0 else None


def _convolution_backward(grad: Tensor, x: Tensor, weight: Tensor, _: Any, *options: Any) -> Any:
    stride, padding, dilation, is_transposed, _, groups, needs = options
    if not _share_a_float_type(grad, x, weight):
        return _UNSUITED
    if not grad.numel() or not x.numel():
        return _EXACT
    convolution = _convolution_of(
        x, grad.shape, weight, is_transposed, stride, padding, dilation, groups
    )
    back = convolution.maps if is_transposed else convolution.images
    images, maps = (grad, x) if is_transposed else (x, grad)
    return (
        _in_format_of(back(grad, None), x, weight) if needs[0] else None,
        convolution.weight_gradient(images, maps) if needs[1] else None,
        bias_gradient(grad) if needs[2] else None,
    )


def _arange(start: Any, end: Any, step: Any = 1, *, out: Tensor) -> Tensor:
    internals.cpu_kernel_of(_aten.arange.start_out)(start, end, step, out=out)
    if out.is_floating_point():
        out.copy_((torch.arange(out.numel()).double() * step + start).view(out.shape))
    return out


def _linspace(start: Any, end: Any, steps: int, *, out: Tensor) -> Any:
    if out.is_complex() or steps < 2:
        return _UNSUITED if steps > 1 else _EXACT
    ends = (torch.tensor(each, dtype=torch.float64) for each in (start, end))
    values = _lerp(*ends, torch.arange(steps).double() / (steps - 1))  # type: ignore[call-arg]
    return out.resize_(steps).copy_(values)


def _index_put(x: Tensor, indices: Any, values: Tensor, adds: bool = False, *rest: Any) -> Any:
    """torch adds float32 on several threads at once, and any other type in order."""
    if not adds or x.dtype != torch.float32 or values.dtype != x.dtype:
        return _EXACT
    return x.copy_(_aten._index_put_impl_(x.double(), indices, values.double(), adds, *rest))


def _nll_loss(op: Any, x: Tensor, target: Tensor, weight: Any, reduction: int, ignored: int) -> Any:
    classes = x.shape[min(x.ndim, 2) - 1] if x.ndim else 0
    if ((target != ignored) & ((target < 0) | (target >= classes))).any():
        return _UNSUITED
    return internals.decomposition_of(op)(x, target, weight, reduction, ignored)


def _scatter(*_: Any, reduce: str | None = None) -> Declined:
    return _EXACT if reduce is None else _UNSUITED


_FUNCTIONS = "exp expm1 log log1p log2 sqrt rsqrt sin cos tanh erf sigmoid silu".split()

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
    "convolution": _convolution,
    "convolution_backward": _convolution_backward,
    "_softmax": partial(_softmax, False),
    "_log_softmax": partial(_softmax, True),
    "_safe_softmax": _safe_softmax,
    "native_layer_norm": _layer_norm,
    **{name: partial(_function, name) for name in _FUNCTIONS},
    "gelu": _gelu,
    "gelu_backward": _gelu_backward,
    "silu_backward": partial(_through, "silu"),
    "pow": _pow,
    "exp2": partial(_in_float64, lambda x: 2**x),
    "log10": partial(_in_float64, lambda x: x.log() / 2.302585092994046),
    "tan": partial(_in_float64, lambda x: x.sin() / x.cos()),
    "add": partial(_add, 1),
    "sub": partial(_add, -1),
    "lerp": partial(_unfused, _lerp),
    "addcmul": lambda *xs, value=1: _unfused(lambda x, a, b: x + a * value * b, *xs),
    "addcdiv": lambda *xs, value=1: _unfused(lambda x, a, b: x + a * value / b, *xs),
    "sort": lambda x, *rest, stable=None, **options: (
        _EXACT
        if stable
        else torch.sort(
            x, stable=True, **dict(zip(("dim", "descending"), rest, strict=False)), **options
        )
    ),
    "nll_loss_forward": partial(_nll_loss, _aten.nll_loss_forward.default),
    "nll_loss2d_forward": partial(_nll_loss, _aten.nll_loss2d_forward.default),
    "scatter": _scatter,
    "div": _div,
    **dict.fromkeys(SAFE_ON_REALS, _unless_complex),
    **dict.fromkeys(SAFE_ON_INTEGERS, _unless_inexact),
}

# These get their `out`, or change their first argument, themselves.
_WRITING_ROUTES: dict[Any, Route] = {
    _aten.arange.start_out: _arange,
    _aten.linspace.out: _linspace,
    _aten._index_put_impl_.default: _index_put,
}

# torch can spell these out in simpler ops.
_DECOMPOSED = frozenset(
    """
    _adaptive_avg_pool2d _log_softmax_backward_data _native_batch_norm_legit _softmax_backward_data
    _weight_norm_interface addr binary_cross_entropy binary_cross_entropy_backward
    binary_cross_entropy_with_logits celu elu elu_backward glu glu_backward hardsigmoid
    hardsigmoid_backward hardswish hardswish_backward huber_loss huber_loss_backward log_sigmoid_backward
    log_sigmoid_forward logaddexp logit logit_backward mish mish_backward mse_loss mse_loss_backward native_batch_norm
    native_batch_norm_backward native_group_norm native_group_norm_backward
    native_layer_norm_backward nll_loss2d_backward nll_loss_backward
    sigmoid_backward smooth_l1_loss smooth_l1_loss_backward softplus
    softplus_backward tanh_backward upsample_bicubic2d upsample_bilinear2d upsample_linear1d xlogy
    _prelu_kernel _prelu_kernel_backward
    """.split()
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
            return _UNSUITED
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
        route = internals.decomposition_of(
            op if name == whole_name and not outs else getattr(_aten, name).default
        )
    else:
        route = _ROUTES.get(name)
    return partial(_written, route, outs) if route and (outs or name != whole_name) else route
