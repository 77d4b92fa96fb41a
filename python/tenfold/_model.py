"""The parts of a whole model. A row's result depends on that row and the weights alone.

They run on the CPU, on float16, bfloat16, float32 and float64.
"""

from typing import Literal, SupportsIndex

from tenfold import _core
from tenfold._types import Array, ArrayLike

Approximation = Literal["none", "tanh"]


def matmul(a: ArrayLike, b: ArrayLike, *, bias: ArrayLike | None = None) -> Array:
    """`numpy.matmul(a, b) + bias`. Each output is one chain of fused multiply-adds.

    >>> tenfold.matmul(np.array([[1.0, 2.0]]), np.array([[3.0], [4.0]])).tolist()
    [[11.0]]
    """
    return _core.matmul(a, b, bias, False)


def attention(
    q: ArrayLike,
    k: ArrayLike,
    v: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    causal: bool = False,
    scale: float | None = None,
) -> Array:
    """torch's `scaled_dot_product_attention`, in memory that is linear in the length.

    `k` and `v` may have fewer heads than `q`. False, -inf or the lowest number of its type in
    `mask` leaves a key out, and a query with no key left gives zeros. `causal` lines the last query
    up with the last key, as a cache needs.

    >>> q = k = np.ones((2, 4))
    >>> v = np.array([[2.0], [4.0]])
    >>> tenfold.attention(q, k, v, causal=True).tolist()
    [[2.0], [3.0]]
    """
    return _core.attention(q, k, v, mask, causal, scale, False, False)


def softmax(x: ArrayLike, axis: SupportsIndex = -1) -> Array:
    """`exp(x) / sum(exp(x))`. A logit of -inf gives exactly 0, and changes no other result.

    >>> tenfold.softmax(np.array([1.0, 1.0, -np.inf])).tolist()
    [0.5, 0.5, 0.0]
    """
    return _core.softmax(x, axis, False, False, False)


def log_softmax(x: ArrayLike, axis: SupportsIndex = -1) -> Array:
    """The logarithm of `softmax`. A logit of -inf gives -inf, and changes no other result.

    >>> tenfold.log_softmax(np.array([1.0, 1.0, -np.inf])).round(4).tolist()
    [-0.6931, -0.6931, -inf]
    """
    return _core.softmax(x, axis, True, False, False)


def token_logprobs(logits: ArrayLike, ids: ArrayLike) -> Array:
    """`log_softmax` over the last axis, at one id for each row. A negative id gives 0.

    >>> ids = np.array([0, -100])
    >>> tenfold.token_logprobs(np.array([[1.0, 1.0], [2.0, 5.0]]), ids).round(4).tolist()
    [-0.6931, 0.0]
    """
    return _core.token_logprobs(logits, ids, False)


def entropy(logits: ArrayLike) -> Array:
    """The entropy of the softmax over the last axis, in nats.

    >>> tenfold.entropy(np.array([[1.0, 1.0], [9.0, -np.inf]])).round(4).tolist()
    [0.6931, 0.0]
    """
    return _core.entropy(logits, False)


def rms_norm(x: ArrayLike, weight: ArrayLike | None = None, *, eps: float) -> Array:
    """`x / sqrt(mean(x * x) + eps) * weight`, over the last axis.

    >>> tenfold.rms_norm(np.array([1.0, -7.0]), eps=0).round(4).tolist()
    [0.2, -1.4]
    """
    return _core.norm(x, weight, None, eps, False, False, False)


def layer_norm(
    x: ArrayLike, weight: ArrayLike | None = None, bias: ArrayLike | None = None, *, eps: float
) -> Array:
    """`(x - mean(x)) / sqrt(var(x) + eps) * weight + bias`, over the last axis.

    >>> tenfold.layer_norm(np.array([1.0, 5.0]), eps=0).tolist()
    [-1.0, 1.0]
    """
    return _core.norm(x, weight, bias, eps, True, False, False)


def gelu_name(approximate: Approximation) -> str:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate: expected 'none' or 'tanh', got {approximate!r}")
    return "gelu" if approximate == "none" else "gelu_tanh"


def gelu(x: ArrayLike, approximate: Approximation = "none") -> Array:
    """`x` times the normal distribution's function at `x`, or its approximation through tanh.

    >>> tenfold.gelu(np.array([-1.0, 1.0])).round(4).tolist()
    [-0.1587, 0.8413]
    """
    return _core.elementwise(gelu_name(approximate), x, False)


def pow(x: ArrayLike, y: ArrayLike) -> Array:
    """`x` to the power `y`. One may be integers, and a scalar does not widen an array's floats.

    >>> tenfold.pow(np.array([2.0, 9.0]), 0.5).round(4).tolist()
    [1.4142, 3.0]
    """
    return _core.pow(x, y, False)


def exp(x: ArrayLike) -> Array:
    """e to the power `x`.

    >>> tenfold.exp(np.array([0.0, 1.0])).round(4).tolist()
    [1.0, 2.7183]
    """
    return _core.elementwise("exp", x, False)


def expm1(x: ArrayLike) -> Array:
    """`exp(x) - 1`, precise near 0 too.

    >>> tenfold.expm1(np.array([0.0, 1.0])).round(4).tolist()
    [0.0, 1.7183]
    """
    return _core.elementwise("expm1", x, False)


def log(x: ArrayLike) -> Array:
    """The natural logarithm.

    >>> tenfold.log(np.array([1.0, 10.0])).round(4).tolist()
    [0.0, 2.3026]
    """
    return _core.elementwise("log", x, False)


def log1p(x: ArrayLike) -> Array:
    """`log(1 + x)`, precise near 0 too.

    >>> tenfold.log1p(np.array([0.0, 1.0])).round(4).tolist()
    [0.0, 0.6931]
    """
    return _core.elementwise("log1p", x, False)


def log2(x: ArrayLike) -> Array:
    """The logarithm to base 2.

    >>> tenfold.log2(np.array([0.5, 8.0])).tolist()
    [-1.0, 3.0]
    """
    return _core.elementwise("log2", x, False)


def sqrt(x: ArrayLike) -> Array:
    """The square root.

    >>> tenfold.sqrt(np.array([2.0, 9.0])).round(4).tolist()
    [1.4142, 3.0]
    """
    return _core.elementwise("sqrt", x, False)


def rsqrt(x: ArrayLike) -> Array:
    """`1 / sqrt(x)`.

    >>> tenfold.rsqrt(np.array([0.25, 4.0])).tolist()
    [2.0, 0.5]
    """
    return _core.elementwise("rsqrt", x, False)


def sin(x: ArrayLike) -> Array:
    """The sine, of angles of any size.

    >>> tenfold.sin(np.array([0.0, 1.0])).round(4).tolist()
    [0.0, 0.8415]
    """
    return _core.elementwise("sin", x, False)


def cos(x: ArrayLike) -> Array:
    """The cosine, of angles of any size.

    >>> tenfold.cos(np.array([0.0, 1.0])).round(4).tolist()
    [1.0, 0.5403]
    """
    return _core.elementwise("cos", x, False)


def tanh(x: ArrayLike) -> Array:
    """The hyperbolic tangent.

    >>> tenfold.tanh(np.array([0.0, 1.0])).round(4).tolist()
    [0.0, 0.7616]
    """
    return _core.elementwise("tanh", x, False)


def erf(x: ArrayLike) -> Array:
    """The error function.

    >>> tenfold.erf(np.array([0.0, 1.0])).round(4).tolist()
    [0.0, 0.8427]
    """
    return _core.elementwise("erf", x, False)


def sigmoid(x: ArrayLike) -> Array:
    """`1 / (1 + exp(-x))`.

    >>> tenfold.sigmoid(np.array([0.0, 1.0])).round(4).tolist()
    [0.5, 0.7311]
    """
    return _core.elementwise("sigmoid", x, False)


def silu(x: ArrayLike) -> Array:
    """`x * sigmoid(x)`.

    >>> tenfold.silu(np.array([-1.0, 1.0])).round(4).tolist()
    [-0.2689, 0.7311]
    """
    return _core.elementwise("silu", x, False)
