"""The functions of `tenfold._model`, on tensors and with gradients."""

import torch
from torch import Tensor

from tenfold._model import Approximation, gelu_name
from tenfold.torch._model.ops import call

__all__ = [
    "attention",
    "cos",
    "entropy",
    "erf",
    "exp",
    "expm1",
    "gelu",
    "layer_norm",
    "log",
    "log1p",
    "log2",
    "log_softmax",
    "matmul",
    "pow",
    "rms_norm",
    "rsqrt",
    "sigmoid",
    "silu",
    "sin",
    "softmax",
    "sqrt",
    "tanh",
    "token_logprobs",
]


def matmul(a: Tensor, b: Tensor, *, bias: Tensor | None = None) -> Tensor:
    """`a @ b + bias`. Each output is one chain of fused multiply-adds."""
    return call("matmul", a, b, bias)


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    *,
    mask: Tensor | None = None,
    causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """As `tenfold.attention`: `causal` lines the last query up with the last key."""
    return call("attention", q, k, v, mask, causal, scale, False)


def softmax(x: Tensor, dim: int = -1) -> Tensor:
    """A logit of -inf gives exactly 0, and changes no other result."""
    return call("softmax", x, dim)


def log_softmax(x: Tensor, dim: int = -1) -> Tensor:
    """A logit of -inf gives -inf, and changes no other result."""
    return call("log_softmax", x, dim)


def token_logprobs(logits: Tensor, ids: Tensor) -> Tensor:
    """`log_softmax` over the last dimension, at one id for each row. A negative id gives 0."""
    return call("token_logprobs", logits, ids)


def entropy(logits: Tensor) -> Tensor:
    """That of the softmax over the last dimension, in nats."""
    return call("entropy", logits)


def rms_norm(x: Tensor, weight: Tensor | None = None, *, eps: float) -> Tensor:
    """`x / sqrt(mean(x * x) + eps) * weight`, over the last dimension."""
    return call("rms_norm", x, weight, eps)


def layer_norm(
    x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, *, eps: float
) -> Tensor:
    """`(x - mean(x)) / sqrt(var(x) + eps) * weight + bias`, over the last dimension."""
    return call("layer_norm", x, weight, bias, eps)


def gelu(x: Tensor, approximate: Approximation = "none") -> Tensor:
    """`x` times the normal distribution's function at `x`, or its approximation through tanh."""
    return call("elementwise", x, gelu_name(approximate))


def pow(x: Tensor | float, y: Tensor | float) -> Tensor:
    """`x` to the power `y`. One may be integers, and a scalar does not widen a tensor's floats."""
    if not isinstance(x, Tensor):
        x = torch.tensor(x, dtype=torch.float64)
    if not isinstance(y, Tensor):
        y = torch.tensor(y, dtype=torch.float64)
    return call("pow", x, y)


def exp(x: Tensor) -> Tensor:
    """e to the power `x`."""
    return call("elementwise", x, "exp")


def expm1(x: Tensor) -> Tensor:
    """`exp(x) - 1`, precise near 0 too."""
    return call("elementwise", x, "expm1")


def log(x: Tensor) -> Tensor:
    """The natural logarithm."""
    return call("elementwise", x, "log")


def log1p(x: Tensor) -> Tensor:
    """`log(1 + x)`, precise near 0 too."""
    return call("elementwise", x, "log1p")


def log2(x: Tensor) -> Tensor:
    """The logarithm to base 2."""
    return call("elementwise", x, "log2")


def sqrt(x: Tensor) -> Tensor:
    """The square root."""
    return call("elementwise", x, "sqrt")


def rsqrt(x: Tensor) -> Tensor:
    """`1 / sqrt(x)`."""
    return call("elementwise", x, "rsqrt")


def sin(x: Tensor) -> Tensor:
    """The sine, of angles of any size."""
    return call("elementwise", x, "sin")


def cos(x: Tensor) -> Tensor:
    """The cosine, of angles of any size."""
    return call("elementwise", x, "cos")


def tanh(x: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return call("elementwise", x, "tanh")


def erf(x: Tensor) -> Tensor:
    """The error function."""
    return call("elementwise", x, "erf")


def sigmoid(x: Tensor) -> Tensor:
    """`1 / (1 + exp(-x))`."""
    return call("elementwise", x, "sigmoid")


def silu(x: Tensor) -> Tensor:
    """`x * sigmoid(x)`."""
    return call("elementwise", x, "silu")
