"""The routes of torch's element-wise ops; see `routes`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold._model import gelu_name
from tenfold.torch._model.arguments import (
    EXACT,
    UNSUITED,
    broadcast_together,
    is_inexact,
    share_a_float_type,
    unless_complex,
    unless_inexact,
)
from tenfold.torch._model.gradients import SLOPES, working_dtype
from tenfold.torch._routes import FLOATS, Declined, Route


def _in_order_of(x: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
    """torch lays an element-wise result out as its input is."""
    if x.is_contiguous():
        return compute(x)
    order = sorted(range(x.ndim), key=lambda d: -(x.stride()[d] or math.inf))
    return compute(x.permute(order)).permute([order.index(d) for d in range(x.ndim)])


def _function(name: str, x: Tensor) -> Any:
    if not is_inexact(x) and name not in ("silu", "gelu", "gelu_tanh"):
        x = x.to(torch.get_default_dtype())
    if x.dtype not in FLOATS:
        return UNSUITED
    return _in_order_of(x, lambda x: _core.elementwise(name, x, True))


def _gelu(x: Tensor, *, approximate: Any = "none") -> Any:
    return _function(gelu_name(approximate), x) if approximate in ("none", "tanh") else UNSUITED


def _through(name: str, grad: Tensor, x: Tensor) -> Any:
    if not share_a_float_type(grad, x):
        return UNSUITED
    wide = working_dtype(x)
    return (grad.to(wide) * SLOPES[name](x.to(wide))).to(x.dtype)


def _gelu_backward(grad: Tensor, x: Tensor, *, approximate: Any = "none") -> Any:
    return _through(gelu_name(approximate), grad, x)


def _pow(x: Any, y: Any) -> Any:
    dtype = torch.result_type(x, y)
    if dtype not in FLOATS:
        return unless_inexact(x, y)
    base = x.to(dtype) if isinstance(x, Tensor) else torch.tensor(x, dtype=torch.float64)
    exponent = y if isinstance(y, Tensor) else torch.tensor(y, dtype=torch.float64)
    if exponent.ndim == 0:
        return _in_order_of(base, lambda base: _core.pow(base, exponent, True).to(dtype))
    if not broadcast_together(base.shape, exponent.shape):
        return UNSUITED
    return _core.pow(base, exponent.to(dtype), True).to(dtype)


def _in_float64(compute: Callable[[Tensor], Tensor], x: Tensor) -> Any:
    dtype = x.dtype if is_inexact(x) else torch.get_default_dtype()
    return compute(x.double()).to(dtype) if dtype in FLOATS else UNSUITED


def _unfused(compute: Callable[..., Tensor], *operands: Any) -> Any:
    """For an op that torch computes with a fused multiply-add on some processors only."""
    dtype = torch.result_type(*operands[:2])
    for more in operands[2:]:
        dtype = torch.result_type(operands[0].new_empty(1, dtype=dtype), more)
    if dtype not in FLOATS:
        return unless_inexact(*operands)
    wide = torch.promote_types(dtype, torch.float32)
    return compute(*(x.to(wide) if isinstance(x, Tensor) else x for x in operands)).to(dtype)


def _add(sign: int, x: Any, y: Any, *, alpha: Any = 1) -> Any:
    if alpha == 1:
        return EXACT
    if not isinstance(x, Tensor):  # as in `1 - y`
        x = torch.tensor(x, dtype=torch.result_type(x, y))
    return _unfused(lambda x, y: x + y * (sign * alpha), x, y)


def lerp(start: Tensor, end: Tensor, weight: Any) -> Tensor:
    """From the nearer end, as torch does, so that both are met exactly."""
    gap = end - start
    if isinstance(weight, Tensor):
        return torch.where(weight.abs() < 0.5, start + gap * weight, end - gap * (1 - weight))
    result: Tensor = start + gap * weight if abs(weight) < 0.5 else end - gap * (1 - weight)
    return result


def _div(*arguments: Any, rounding_mode: str | None = None) -> Declined:
    return (unless_inexact if rounding_mode else unless_complex)(*arguments)


ELEMENTWISE_ROUTES: dict[str, Route] = {
    **{name: partial(_function, name) for name in SLOPES if not name.startswith("gelu")},
    "gelu": _gelu,
    "gelu_backward": _gelu_backward,
    "silu_backward": partial(_through, "silu"),
    "pow": _pow,
    "exp2": partial(_in_float64, lambda x: 2**x),
    "log10": partial(_in_float64, lambda x: x.log() / 2.302585092994046),
    "tan": partial(_in_float64, lambda x: x.sin() / x.cos()),
    "add": partial(_add, 1),
    "sub": partial(_add, -1),
    "lerp": partial(_unfused, lerp),
    "addcmul": lambda *xs, value=1: _unfused(lambda x, a, b: x + a * value * b, *xs),
    "addcdiv": lambda *xs, value=1: _unfused(lambda x, a, b: x + a * value / b, *xs),
    "div": _div,
}
