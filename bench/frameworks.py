"""The cases of tenfold inside a torch program, against the same program in torch alone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import torch

import tenfold
import tenfold.torch

from .contest import Call, Case, Contest
from .inputs import as_torch, describe, random_array

_TORCH: dict[str, Callable[..., Any]] = {
    "sum": torch.sum,
    "max": torch.amax,
    "var": partial(torch.var, correction=0),
    "argmax": torch.argmax,
}
_STEPS = 4  # enough for each library's threads to meet the other's


@dataclass(frozen=True)
class Alternating:
    """A matrix product, then a reduction of it, in a loop."""

    op: str
    rows: int
    inner: int
    columns: int
    axis: int
    peer: Literal["torch alone", "own threads"] = "torch alone"

    @property
    def kind(self) -> str:
        return f"{_STEPS} steps, {self.rows * self.columns // 256} KiB"

    @property
    def call(self) -> str:
        a, b = describe("f32", (self.rows, self.inner)), describe("f32", (self.inner, self.columns))
        return f"{self.op}({a} @ {b}, {self.axis})"

    def prepare(self) -> Contest:
        a = as_torch(random_array("f32", (self.rows, self.inner)))
        b = as_torch(random_array("f32", (self.inner, self.columns)))
        product = a @ b

        def loop(reduce: Callable[..., Any], x: Any) -> Any:
            for _ in range(_STEPS):
                torch.mm(a, b, out=product)
                result = reduce(x, self.axis)
            return result

        ours, theirs = getattr(tenfold, self.op), _TORCH[self.op]
        want = theirs(product.double(), self.axis)
        # A NumPy array is reduced on tenfold's own threads.
        peer = (theirs, product) if self.peer == "torch alone" else (ours, product.numpy())
        return Contest(
            tenfold=partial(loop, ours, product),
            peers={self.peer: partial(loop, *peer)},
            is_right=lambda got: torch.allclose(got.to(want.dtype), want, rtol=1e-4, atol=1e-2),
            traffic=None,
            close=True,
        )


@dataclass(frozen=True)
class Generating:
    """Greedy decoding by a model whose norms are written out in torch ops."""

    batch: int
    tokens: int = 5
    model: str = "google-t5/t5-small"

    @property
    def kind(self) -> str:
        return f"accelerate(), batch {self.batch}"

    @property
    def call(self) -> str:
        return f"{self.model}, {self.tokens} tokens"

    def prepare(self) -> Contest:
        import transformers

        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        model: Any = transformers.AutoModelForSeq2SeqLM.from_pretrained(self.model)
        prompt = "translate English to German: The house by the lake is wonderful in the spring."
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(self.model)
        inputs = tokenizer([prompt] * self.batch, return_tensors="pt")
        generate = partial(model.generate, **inputs, max_new_tokens=self.tokens)
        return Contest(
            tenfold=tenfold.torch.accelerate()(generate),
            peers={"torch alone": generate},
            is_right=partial(torch.equal, generate()),
            traffic=None,
            close=True,
        )


@dataclass(frozen=True)
class SmallMean:
    """The cost of a call, through the function, the op or accelerate()."""

    kind: Literal["tenfold.torch", "torch.ops", "accelerate()"]
    recording: bool = False

    @property
    def call(self) -> str:
        return f"100 x mean(f32[1,512], 1){', recording' if self.recording else ''}"

    def prepare(self) -> Contest:
        x = as_torch(random_array("f32", (1, 512))).requires_grad_(self.recording)

        def repeat(mean: Callable[..., Any]) -> Any:
            for _ in range(100):
                result = mean(x, 1)
            return result

        theirs = partial(repeat, torch.mean)
        ours: dict[str, Call] = {
            "tenfold.torch": partial(repeat, tenfold.torch.mean),
            "torch.ops": partial(repeat, torch.ops.tenfold.mean.default),
            "accelerate()": tenfold.torch.accelerate()(theirs),
        }
        return Contest(
            tenfold=ours[self.kind],
            peers={"torch alone": theirs},
            is_right=partial(torch.allclose, theirs(), atol=1e-6),
            traffic=None,
        )


CASES: list[Case] = [
    Alternating("sum", 64, 256, 256, 1),
    Alternating("sum", 256, 128, 512, 1),
    Alternating("sum", 512, 64, 1_024, 0),
    Alternating("max", 512, 64, 1_024, 1),
    Alternating("var", 512, 64, 1_024, 1),
    Alternating("sum", 2_048, 64, 2_048, 1),
    Alternating("argmax", 128, 64, 32_768, 1),
    Alternating("sum", 256, 128, 512, 1, "own threads"),
    Alternating("sum", 512, 64, 1_024, 0, "own threads"),
    Alternating("sum", 2_048, 64, 2_048, 1, "own threads"),
    Generating(1),
    Generating(8),
    SmallMean("tenfold.torch"),
    SmallMean("tenfold.torch", recording=True),
    SmallMean("torch.ops"),
    SmallMean("accelerate()"),
    SmallMean("accelerate()", recording=True),
]
