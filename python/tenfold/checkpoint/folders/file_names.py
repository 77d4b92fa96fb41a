"""What the name of a file or folder says about the weights in it.

These are the names that transformers, diffusers, PEFT, Accelerate, DeepSpeed and Optimum write.
A name that is not here is read, so a gap in these lists costs time but hides nothing.
"""

import re
from typing import NamedTuple

from tenfold.checkpoint.formats.series import split_number
from tenfold.checkpoint.formats.table import (
    FORMATS,
    OPENVINO,
    SAFETENSORS,
    TORCH,
    Format,
    split_suffix,
)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE | re.DOTALL)


_PRECISION = r"""(?:fp|bf|nf|float|bfloat|q?u?int|mxfp|nvfp)\d+ | f16 | f32 | half | \d+bits?
    | quantized"""
# Outside an export, q1.pt and q2.pt are as likely to be two networks as two precisions.
_EXPORT_PRECISION = rf"{_PRECISION} | [it]?q\d(?:f16)? | bnb4 | o[1-4]"
_DETAIL = r"[ksml01] | x+[sl] | nl | avx\d+ | vnni | arm64 | e\dm\d\w* | scaled | moe | quantized"
_PRECISION_TAGS = {
    is_export: _pattern(rf"(?:\A|[-_.]) ((?:{tags}) (?:_(?:{_DETAIL}))*) \Z")
    for is_export, tags in ((False, _PRECISION), (True, _EXPORT_PRECISION))
}
# A variant, such as fp16, may stand on either side of "index".
_INDEX = _pattern(
    r"(.*?\.(?:safetensors|bin|pth?|h5|msgpack)) (\.[^.]+)? \.index (\.[^.]+)? \.json"
)
_FRAMEWORK = _pattern(r"(?<![a-z]) (?:pytorch|tf|flax|rust|openvino)_ (?=model)")
_DISTRIBUTED = _pattern(r"(__\d+)?\.metadata")
# In the order in which their libraries would take them from one folder.
_LIBRARY_NAMES = [
    *((stem, SAFETENSORS) for stem in ("model", "diffusion_pytorch_model", "adapter_model")),
    *((stem, TORCH) for stem in ("pytorch_model", "diffusion_pytorch_model", "adapter_model")),
    (".metadata", TORCH),
]

TRAINING_STATE = _pattern(r"""
    (optimizer | optim | (lr_)?scheduler | scaler | sampler | rng_state | random_states
     | training_args | train(ing|er)_state | dl_state_dict | custom_checkpoint)
    (_state)? ([-_.](rank)?\d+)*
    | .*_optim_states""")
NOT_WEIGHTS = _pattern(r"""
    \..* | .*\.(jsonl? | txt | md | py | ya?ml | csv | log | jpe?g | png | wav)
    | (openvino_)? ((de)?tokenizer | vocab | merges | spiece | sentencepiece) \.(bin | pkl | pickle)
    """)
BACKUP = _pattern(r"(.*?) (\.[^.]+ | ~)")
"""A copy of another file, if the first group is that one's name."""
SNAPSHOT = _pattern(r"""
    (tmp-)? (checkpoint | ckpt | (global_)?step | epoch | iter) [-_=]? \d+ (-step=\d+)? (-v\d+)?
    | checkpoints | last-checkpoint""")
COPY_FOLDER = _pattern(rf"""
    onnx | openvino | coreml | tflite | gguf | metal | original | export(s|ed)?
    | .*\.ml(package|modelc) | ({_EXPORT_PRECISION}) (_({_DETAIL}))*""")
ONE_RANK = _pattern(r"consolidated\.\d+ | .*rank_?\d.* | __\d+\.metadata")
"""One process's share of a model, whose tensors have the names of every other share's."""
_CONSOLIDATED = _pattern(r"consolidated(\.\d+)?")
_EXPORTED_MODEL = _pattern(r"(ggml-)?model | (en|de)coder(_with_past)?_model(_merged)?")


class FileName(NamedTuple):
    stem: str
    """Without a shard's number, a precision or a suffix."""
    format: Format
    precision: str = ""
    is_index: bool = False
    is_shard: bool = False
    is_configured: bool = False
    """Whether the folder's settings name it as the model."""

    @property
    def family(self) -> str:
        """The same for copies of one set of weights: model.safetensors and tf_model.h5."""
        return _FRAMEWORK.sub("", self.stem)

    @property
    def library_order(self) -> int | None:
        """None unless a library would load a file of this name as the folder's model."""
        key = self.stem, self.format
        return _LIBRARY_NAMES.index(key) if key in _LIBRARY_NAMES else None

    @property
    def is_whole_model(self) -> bool:
        return self.library_order is not None and self.stem != "adapter_model"

    @property
    def is_copy_of_model(self) -> bool:
        """If it lies beside a whole model, whatever that one is called."""
        if not self.format.is_export:
            return bool(_CONSOLIDATED.fullmatch(self.stem))
        return bool(self.precision or _EXPORTED_MODEL.fullmatch(self.family))

    @property
    def rank(self) -> tuple[int, ...]:
        """Of a family, the copy with the least rank is read."""
        # transformers takes one whole file before an index, and diffusers the other way round.
        index_rank = -1 if self.stem == "diffusion_pytorch_model" else 1
        return (
            not self.is_configured,
            self.format.reader is None,
            self.format.is_export,
            bool(self.precision),
            self.library_order is None,
            FORMATS.index(self.format),
            index_rank if self.is_index else 2 * self.is_shard,
        )

    def ties_with(self, other: "FileName") -> bool:
        """Two precisions tie if neither is the plain one, however they are stored."""
        compared = 4 if self.precision != other.precision else None
        return self.rank[:compared] == other.rank[:compared]


CONFIGURED = FileName("model", SAFETENSORS, is_configured=True)


def parse(name: str, *, has_xml: bool = False) -> FileName | None:
    """None if the name is not one that weights have. OpenVINO has an XML file beside its .bin."""
    if _DISTRIBUTED.fullmatch(name):
        return FileName(name, TORCH)
    variant, is_shard = "", False
    if index := _INDEX.fullmatch(name):
        name, variant = index[1], index[2] or index[3] or ""
    if NOT_WEIGHTS.fullmatch(name) or not (named := split_suffix(name)):
        return None
    stem, form = named
    if has_xml and name.endswith(".bin"):
        form = OPENVINO
    if numbered := split_number(stem):
        stem, is_shard = numbered[0].unnumbered, True
    stem += variant
    if tag := _PRECISION_TAGS[form.is_export].search(stem):
        stem = stem[: tag.start()]
    return FileName(stem, form, tag[1].lower() if tag else "", bool(index), is_shard)
