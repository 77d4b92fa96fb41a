"""Defines the ops in `torch.ops.tenfold` that are no reductions, and calls them."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, cast

import torch
from torch import Tensor

from tenfold import _core
from tenfold import _torch_internals as internals
from tenfold._torch_internals import never_traced
from tenfold.torch._autograd import at_this_level, may_record
from tenfold.torch._model import gradients
from tenfold.torch._model.gradients import working_dtype


@dataclass(frozen=True, slots=True)
class _Op:
    parameters: str
    kernel: Callable[..., Tensor]
    empty_result: Callable[..., Tensor]
    # Takes the result's gradient, which tensors need one, and the op's arguments.
    gradients: Callable[..., tuple[Tensor | None, ...]]


def _promoted(*tensors: Tensor) -> torch.dtype:
    return reduce(torch.promote_types, (each.dtype for each in tensors))


def _like(x: Tensor, *_: Any) -> Tensor:
    return x.new_empty(x.shape)


def _one_for_each_row(logits: Tensor, *_: Any) -> Tensor:
    return logits.new_empty(logits.shape[:-1], dtype=working_dtype(logits))


def _empty_product(a: Tensor, b: Tensor, _bias: Tensor | None) -> Tensor:
    return _like(a.to(_promoted(a, b)) @ b.to(_promoted(a, b)))


def _empty_attention(q: Tensor, k: Tensor, v: Tensor, *_: Any) -> Tensor:
    shape = (*gradients.batch_of(q, k, v), q.shape[-2], v.shape[-1])
    has_heads_inside = q.ndim == len(shape) == 4 and q.stride(1) < q.stride(2)
    order = (0, 2, 1, 3) if has_heads_inside else tuple(range(len(shape)))
    return torch.empty_permuted(shape, order, dtype=_promoted(q, k, v), device=q.device)


def _empty_power(x: Tensor, y: Tensor) -> Tensor:
    return x.new_empty(torch.broadcast_shapes(x.shape, y.shape), dtype=torch.result_type(x, y))


_OPS = {
    "matmul": _Op(
        "Tensor a, Tensor b, Tensor? bias",
        lambda a, b, bias: _core.matmul(a, b, bias, True),
        _empty_product,
        gradients.of_matmul,
    ),
    "attention": _Op(
        "Tensor q, Tensor k, Tensor v, Tensor? mask, bool causal, float? scale, bool from_first",
        lambda *arguments: _core.attention(*arguments, True),
        _empty_attention,
        gradients.of_attention,
    ),
    "softmax": _Op(
        "Tensor x, int dim",
        lambda x, dim: _core.softmax(x, dim, False, False, True),
        _like,
        gradients.of_softmax,
    ),
    "log_softmax": _Op(
        "Tensor x, int dim",
        lambda x, dim: _core.softmax(x, dim, True, False, True),
        _like,
        gradients.of_log_softmax,
    ),
    "token_logprobs": _Op(
        "Tensor logits, Tensor ids",
        lambda logits, ids: _core.token_logprobs(logits, ids, True),
        _one_for_each_row,
        gradients.of_token_logprobs,
    ),
    "entropy": _Op(
        "Tensor logits",
        lambda logits: _core.entropy(logits, True),
        _one_for_each_row,
        gradients.of_entropy,
    ),
    "rms_norm": _Op(
        "Tensor x, Tensor? weight, float eps",
        lambda x, weight, eps: _core.norm(x, weight, None, eps, False, False, True),
        _like,
        gradients.of_rms_norm,
    ),
    "layer_norm": _Op(
        "Tensor x, Tensor? weight, Tensor? bias, float eps",
        lambda x, weight, bias, eps: _core.norm(x, weight, bias, eps, True, False, True),
        _like,
        gradients.of_layer_norm,
    ),
    "elementwise": _Op(
        "Tensor x, str function",
        lambda x, function: _core.elementwise(function, x, True),
        _like,
        gradients.of_elementwise,
    ),
    "pow": _Op(
        "Tensor x, Tensor y", lambda x, y: _core.pow(x, y, True), _empty_power, gradients.of_pow
    ),
}


class _Node(internals.SingleLevelFunction):
    """It saves only the arguments. So its gradients can be differentiated in turn."""

    @staticmethod
    def forward(ctx: Any, op: _Op, run: Callable[[], Tensor], *arguments: Any) -> Tensor:
        ctx.op = op
        ctx.constants = [None if isinstance(each, Tensor) else each for each in arguments]
        ctx.save_for_backward(*(each if isinstance(each, Tensor) else None for each in arguments))
        return run()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        pairs = zip(ctx.saved_tensors, ctx.constants, strict=True)
        arguments = [constant if tensor is None else tensor for tensor, constant in pairs]
        needs = ctx.needs_input_grad[2:]
        found = ctx.op.gradients(grad, needs, *arguments)
        fitted = [
            gradients.summed_to(found[i], argument.shape).to(argument.dtype) if needs[i] else None
            for i, argument in enumerate(arguments)
        ]
        return None, None, *fitted


_library = torch.library.Library("tenfold", "FRAGMENT")


def _define(name: str, op: _Op) -> Any:
    tags = (torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides)
    _library.define(f"{name}({op.parameters}) -> Tensor", tags=tags)
    overload = getattr(torch.ops.tenfold, name).default

    @never_traced
    def with_autograd(keys: Any, *arguments: Any) -> Any:
        run = partial(internals.call_below_autograd, overload, keys, *arguments)
        if not any(isinstance(each, Tensor) and may_record(each) for each in arguments):
            return run()
        return at_this_level(lambda run: cast(Any, _Node).apply(op, run, *arguments), run)

    _library.impl(name, never_traced(op.kernel), "CompositeExplicitAutograd")
    _library.impl(name, with_autograd, "Autograd", with_keyset=True)
    torch.library.register_fake(overload, op.empty_result, lib=_library)
    return overload


_OVERLOADS = {name: _define(name, op) for name, op in _OPS.items()}


def call(name: str, *arguments: Any) -> Tensor:
    result: Tensor = _OVERLOADS[name](*arguments)
    return result
