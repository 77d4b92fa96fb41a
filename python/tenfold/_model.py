"""The parts of a whole model. A row's result depends on that row and the weights alone.

They run on the CPU, on float16, bfloat16, float32 and float64.
"""

from typing import Any, Literal, SupportsIndex

from tenfold import _core

Approximation = Literal["none", "tanh"]


def matmul(a: Any, b: Any, *, bias: Any = None) -> Any:
    """`numpy.matmul(a, b) + bias`. Each output is one chain of fused multiply-adds."""
    return _core.matmul(a, b, bias, False)


def attention(
    q: Any, k: Any, v: Any, *, mask: Any = None, causal: bool = False, scale: float | None = None
) -> Any:
    """torch's `scaled_dot_product_attention`, in memory that is linear in the length.

    `k` and `v` may have fewer heads than `q`. False, -inf or the lowest number of its type in
    `mask` leaves a key out, and a query with no key left gives zeros. `causal` lines the last query
    up with the last key, as a cache needs.
    """
    return _core.attention(q, k, v, mask, causal, scale, False, False)


def softmax(x: Any, axis: SupportsIndex = -1) -> Any:
    """A logit of -inf gives exactly 0, and changes no other result."""
    return _core.softmax(x, axis, False, False, False)


def log_softmax(x: Any, axis: SupportsIndex = -1) -> Any:
    """A logit of -inf gives -inf, and changes no other result."""
    return _core.softmax(x, axis, True, False, False)


def token_logprobs(logits: Any, ids: Any) -> Any:
    """`log_softmax` over the last axis, at one id for each row. A negative id gives 0."""
    return _core.token_logprobs(logits, ids, False)


def entropy(logits: Any) -> Any:
    """That of the softmax over the last axis, in nats."""
    return _core.entropy(logits, False)


def rms_norm(x: Any, weight: Any = None, *, eps: float) -> Any:
    """`x / sqrt(mean(x * x) + eps) * weight`, over the last axis."""
    return _core.norm(x, weight, None, eps, False, False, False)


def layer_norm(x: Any, weight: Any = None, bias: Any = None, *, eps: float) -> Any:
    """`(x - mean(x)) / sqrt(var(x) + eps) * weight + bias`, over the last axis."""
    return _core.norm(x, weight, bias, eps, True, False, False)


def gelu_name(approximate: Approximation) -> str:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate: expected 'none' or 'tanh', got {approximate!r}")
    return "gelu" if approximate == "none" else "gelu_tanh"


def gelu(x: Any, approximate: Approximation = "none") -> Any:
    """`x` times the normal distribution's function at `x`, or its approximation through tanh."""
    return _core.elementwise(gelu_name(approximate), x, False)


def pow(x: Any, y: Any) -> Any:
    """`x` to the power `y`. One may be integers, and a scalar does not widen an array's floats."""
    return _core.pow(x, y, False)


def exp(x: Any) -> Any:
    """e to the power `x`."""
    return _core.elementwise("exp", x, False)


def expm1(x: Any) -> Any:
    """`exp(x) - 1`, precise near 0 too."""
    return _core.elementwise("expm1", x, False)


def log(x: Any) -> Any:
    """The natural logarithm."""
    return _core.elementwise("log", x, False)


def log1p(x: Any) -> Any:
    """`log(1 + x)`, precise near 0 too."""
    return _core.elementwise("log1p", x, False)


def log2(x: Any) -> Any:
    """The logarithm to base 2."""
    return _core.elementwise("log2", x, False)


def sqrt(x: Any) -> Any:
    """The square root."""
    return _core.elementwise("sqrt", x, False)


def rsqrt(x: Any) -> Any:
    """`1 / sqrt(x)`."""
    return _core.elementwise("rsqrt", x, False)


def sin(x: Any) -> Any:
    """The sine, of angles of any size."""
    return _core.elementwise("sin", x, False)


def cos(x: Any) -> Any:
    """The cosine, of angles of any size."""
    return _core.elementwise("cos", x, False)


def tanh(x: Any) -> Any:
    """The hyperbolic tangent."""
    return _core.elementwise("tanh", x, False)


def erf(x: Any) -> Any:
    """The error function."""
    return _core.elementwise("erf", x, False)


def sigmoid(x: Any) -> Any:
    """`1 / (1 + exp(-x))`."""
    return _core.elementwise("sigmoid", x, False)


def silu(x: Any) -> Any:
    """`x * sigmoid(x)`."""
    return _core.elementwise("silu", x, False)
