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
    """`a @ b + bias`. Each output is one chain of fused multiply-adds.

    >>> tenfold.torch.matmul(torch.tensor([[1.0, 2.0]]), torch.tensor([[3.0], [4.0]]))
    tensor([[11.]])
    """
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
    """As `tenfold.attention`: `causal` lines the last query up with the last key.

    >>> q = k = torch.ones((2, 4))
    >>> v = torch.tensor([[2.0], [4.0]])
    >>> tenfold.torch.attention(q, k, v, causal=True).tolist()
    [[2.0], [3.0]]
    """
    return call("attention", q, k, v, mask, causal, scale, False)


def softmax(x: Tensor, dim: int = -1) -> Tensor:
    """`exp(x) / sum(exp(x))`. A logit of -inf gives exactly 0, and changes no other result.

    >>> tenfold.torch.softmax(torch.tensor([1.0, 1.0, -torch.inf]))
    tensor([0.5000, 0.5000, 0.0000])
    """
    return call("softmax", x, dim)


def log_softmax(x: Tensor, dim: int = -1) -> Tensor:
    """The logarithm of `softmax`. A logit of -inf gives -inf, and changes no other result.

    >>> tenfold.torch.log_softmax(torch.tensor([1.0, 1.0, -torch.inf]))
    tensor([-0.6931, -0.6931,    -inf])
    """
    return call("log_softmax", x, dim)


def token_logprobs(logits: Tensor, ids: Tensor) -> Tensor:
    """`log_softmax` over the last dimension, at one id for each row. A negative id gives 0.

    >>> ids = torch.tensor([0, -100])
    >>> tenfold.torch.token_logprobs(torch.tensor([[1.0, 1.0], [2.0, 5.0]]), ids)
    tensor([-0.6931,  0.0000])
    """
    return call("token_logprobs", logits, ids)


def entropy(logits: Tensor) -> Tensor:
    """The entropy of the softmax over the last dimension, in nats.

    >>> tenfold.torch.entropy(torch.tensor([[1.0, 1.0], [9.0, -torch.inf]]))
    tensor([0.6931, 0.0000])
    """
    return call("entropy", logits)


def rms_norm(x: Tensor, weight: Tensor | None = None, *, eps: float) -> Tensor:
    """`x / sqrt(mean(x * x) + eps) * weight`, over the last dimension.

    >>> tenfold.torch.rms_norm(torch.tensor([1.0, -7.0]), eps=0)
    tensor([ 0.2000, -1.4000])
    """
    return call("rms_norm", x, weight, eps)


def layer_norm(
    x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, *, eps: float
) -> Tensor:
    """`(x - mean(x)) / sqrt(var(x) + eps) * weight + bias`, over the last dimension.

    >>> tenfold.torch.layer_norm(torch.tensor([1.0, 5.0]), eps=0)
    tensor([-1.,  1.])
    """
    return call("layer_norm", x, weight, bias, eps)


def gelu(x: Tensor, approximate: Approximation = "none") -> Tensor:
    """`x` times the normal distribution's function at `x`, or its approximation through tanh.

    >>> tenfold.torch.gelu(torch.tensor([-1.0, 1.0]))
    tensor([-0.1587,  0.8413])
    """
    return call("elementwise", x, gelu_name(approximate))


def pow(x: Tensor | float, y: Tensor | float) -> Tensor:
    """`x` to the power `y`. One may be integers, and a scalar does not widen a tensor's floats.

    >>> tenfold.torch.pow(torch.tensor([2.0, 9.0]), 0.5)
    tensor([1.4142, 3.0000])
    """
    if not isinstance(x, Tensor):
        x = torch.tensor(x, dtype=torch.float64)
    if not isinstance(y, Tensor):
        y = torch.tensor(y, dtype=torch.float64)
    return call("pow", x, y)


def exp(x: Tensor) -> Tensor:
    """e to the power `x`.

    >>> tenfold.torch.exp(torch.tensor([0.0, 1.0]))
    tensor([1.0000, 2.7183])
    """
    return call("elementwise", x, "exp")


def expm1(x: Tensor) -> Tensor:
    """`exp(x) - 1`, precise near 0 too.

    >>> tenfold.torch.expm1(torch.tensor([0.0, 1.0]))
    tensor([0.0000, 1.7183])
    """
    return call("elementwise", x, "expm1")


def log(x: Tensor) -> Tensor:
    """The natural logarithm.

    >>> tenfold.torch.log(torch.tensor([1.0, 10.0]))
    tensor([0.0000, 2.3026])
    """
    return call("elementwise", x, "log")


def log1p(x: Tensor) -> Tensor:
    """`log(1 + x)`, precise near 0 too.

    >>> tenfold.torch.log1p(torch.tensor([0.0, 1.0]))
    tensor([0.0000, 0.6931])
    """
    return call("elementwise", x, "log1p")


def log2(x: Tensor) -> Tensor:
    """The logarithm to base 2.

    >>> tenfold.torch.log2(torch.tensor([0.5, 8.0]))
    tensor([-1.,  3.])
    """
    return call("elementwise", x, "log2")


def sqrt(x: Tensor) -> Tensor:
    """The square root.

    >>> tenfold.torch.sqrt(torch.tensor([2.0, 9.0]))
    tensor([1.4142, 3.0000])
    """
    return call("elementwise", x, "sqrt")


def rsqrt(x: Tensor) -> Tensor:
    """`1 / sqrt(x)`.

    >>> tenfold.torch.rsqrt(torch.tensor([0.25, 4.0]))
    tensor([2.0000, 0.5000])
    """
    return call("elementwise", x, "rsqrt")


def sin(x: Tensor) -> Tensor:
    """The sine, of angles of any size.

    >>> tenfold.torch.sin(torch.tensor([0.0, 1.0]))
    tensor([0.0000, 0.8415])
    """
    return call("elementwise", x, "sin")


def cos(x: Tensor) -> Tensor:
    """The cosine, of angles of any size.

    >>> tenfold.torch.cos(torch.tensor([0.0, 1.0]))
    tensor([1.0000, 0.5403])
    """
    return call("elementwise", x, "cos")


def tanh(x: Tensor) -> Tensor:
    """The hyperbolic tangent.

    >>> tenfold.torch.tanh(torch.tensor([0.0, 1.0]))
    tensor([0.0000, 0.7616])
    """
    return call("elementwise", x, "tanh")


def erf(x: Tensor) -> Tensor:
    """The error function.

    >>> tenfold.torch.erf(torch.tensor([0.0, 1.0]))
    tensor([0.0000, 0.8427])
    """
    return call("elementwise", x, "erf")


def sigmoid(x: Tensor) -> Tensor:
    """`1 / (1 + exp(-x))`.

    >>> tenfold.torch.sigmoid(torch.tensor([0.0, 1.0]))
    tensor([0.5000, 0.7311])
    """
    return call("elementwise", x, "sigmoid")


def silu(x: Tensor) -> Tensor:
    """`x * sigmoid(x)`.

    >>> tenfold.torch.silu(torch.tensor([-1.0, 1.0]))
    tensor([-0.2689,  0.7311])
    """
    return call("elementwise", x, "silu")
