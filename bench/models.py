"""The parts of a model, and whole models under reproducible(), against plain torch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import tenfold
import tenfold.torch

from .contest import Case, Contest
from .inputs import as_torch, describe, random_array


def _is_close(want: Tensor, got: Tensor) -> bool:
    tolerance = 1e-2 if got.itemsize < 4 else 1e-4
    return bool((got - want).abs().max() <= tolerance * want.abs().max())


def _ids(logits: Tensor) -> Tensor:
    return torch.arange(len(logits)) * 31 % logits.shape[1]


# tenfold's spelling, and torch's.
_SPELLINGS: dict[str, tuple[Callable[..., Tensor], Callable[..., Tensor]]] = {
    "matmul": (tenfold.matmul, torch.matmul),
    "linear": (lambda x, w: tenfold.matmul(x, w.T), functional.linear),
    "attention": (
        lambda x: tenfold.attention(x, x, x, causal=True),
        lambda x: functional.scaled_dot_product_attention(x, x, x, is_causal=True),
    ),
    "softmax": (tenfold.softmax, lambda x: x.softmax(-1)),
    "token_logprobs": (
        lambda x: tenfold.token_logprobs(x, _ids(x)),
        lambda x: -functional.cross_entropy(x, _ids(x), reduction="none"),
    ),
    "entropy": (tenfold.entropy, lambda x: x.logsumexp(1) - (x.softmax(1) * x).sum(1)),
    "rms_norm": (
        partial(tenfold.rms_norm, eps=1e-5),
        lambda x, w: functional.rms_norm(x, w.shape, w, 1e-5),
    ),
    "layer_norm": (
        partial(tenfold.layer_norm, eps=1e-5),
        lambda x, w: functional.layer_norm(x, w.shape, w),
    ),
    "tanh": (tenfold.tanh, torch.tanh),
    "gelu": (tenfold.gelu, functional.gelu),
}


@dataclass(frozen=True)
class Part:
    kind: str
    op: str
    dtype: str
    shapes: tuple[tuple[int, ...], ...]

    @property
    def call(self) -> str:
        return f"{self.op}({', '.join(describe(self.dtype, shape) for shape in self.shapes)})"

    def prepare(self) -> Contest:
        given = [as_torch(random_array(self.dtype, shape)) for shape in self.shapes]
        ours, theirs = _SPELLINGS[self.op]
        return Contest(
            tenfold=partial(ours, *given),
            peers={"torch": partial(theirs, *given)},
            is_right=partial(_is_close, theirs(*(each.double() for each in given))),
            traffic=None,
        )


@dataclass(frozen=True)
class Model:
    """One pass over a batch, and then some tokens from the cache, or a backward pass."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    new_tokens: int = 0
    trains: bool = False

    @property
    def kind(self) -> str:
        return "training" if self.trains else "decoding" if self.new_tokens else "one pass"

    @property
    def call(self) -> str:
        more = f" + {self.new_tokens} tokens" if self.new_tokens else ""
        return f"{self.name.partition('/')[2]} {describe(self.dtype, self.shape)}{more}"

    def prepare(self) -> Contest:
        import transformers

        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        noise = as_torch(random_array(self.dtype, self.shape))
        kind = transformers.AutoModelForCausalLM if self.new_tokens else transformers.AutoModel
        model: Any = kind.from_pretrained(self.name, dtype=noise.dtype)
        x = noise if noise.ndim == 4 else (noise.abs() * 2000).long()

        @torch.set_grad_enabled(self.trains)
        def run() -> Any:
            output = model(x)
            for i in range(self.new_tokens):
                output = model(x[:, i : i + 1], past_key_values=output.past_key_values)
            if self.trains:
                model.zero_grad()
                output[0].square().mean().backward()
            return output[0].detach().float()

        want = run()
        return Contest(
            tenfold=tenfold.torch.reproducible(strict=True)(run),
            peers={"torch": run},
            is_right=lambda got: bool(
                (got - want).norm() <= want.norm() * torch.finfo(noise.dtype).eps ** 0.5
            ),
            traffic=None,
        )


PARTS: list[Case] = [
    Part("one token", "linear", "f32", ((1, 1024), (32_000, 1024))),
    Part("one token", "linear", "bf16", ((1, 2048), (32_000, 2048))),
    Part("a short prompt", "linear", "f32", ((24, 768), (3072, 768))),
    Part("a batch", "matmul", "f32", ((1000, 2048), (2048, 1000))),
    Part("a batch", "linear", "bf16", ((512, 2048), (2048, 2048))),
    Part("small matrices", "matmul", "f32", ((10_000, 4, 4), (10_000, 4, 4))),
    Part("causal", "attention", "f32", ((1, 12, 1024, 64),)),
    Part("rows", "softmax", "f32", ((2000, 1000),)),
    Part("logits", "token_logprobs", "bf16", ((200, 128_256),)),
    Part("logits", "entropy", "f32", ((200, 32_000),)),
    Part("rows", "rms_norm", "bf16", ((2000, 2048), (2048,))),
    Part("rows", "layer_norm", "f32", ((2000, 1024), (1024,))),
    Part("elements", "tanh", "f32", ((2000, 1024),)),
    Part("elements", "gelu", "f32", ((2000, 1024),)),
    Part("elements", "gelu", "f64", ((2000, 1024),)),
]

MODELS: list[Case] = [
    Model("sentence-transformers/all-MiniLM-L6-v2", "f32", (1, 12)),
    Model("sentence-transformers/all-MiniLM-L6-v2", "f32", (32, 64)),
    Model("sentence-transformers/all-MiniLM-L6-v2", "bf16", (32, 64)),
    Model("HuggingFaceTB/SmolLM2-135M-Instruct", "f32", (1, 20), new_tokens=10),
    Model("HuggingFaceTB/SmolLM2-135M-Instruct", "bf16", (1, 20), new_tokens=10),
    Model("microsoft/resnet-50", "f32", (4, 3, 224, 224)),
    Model("distilbert/distilgpt2", "f32", (4, 128), trains=True),
]
