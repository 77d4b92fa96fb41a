"""Small `transformers` models, and what `reproducible()` promises for them.

As a script, it prints fingerprints of the results of the weights that were saved in a folder.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
import transformers as tf

import tenfold
from tenfold.torch import reproducible

VOCABULARY = 211
_SIZES = {"vocab_size": VOCABULARY, "hidden_size": 48, "num_hidden_layers": 2}
_TEXT = {**_SIZES, "num_attention_heads": 4, "intermediate_size": 100}
_T5 = {"vocab_size": VOCABULARY, "d_model": 48, "d_kv": 12, "d_ff": 100, "num_layers": 2}

FAMILIES = {
    "bert": (tf.BertForMaskedLM, tf.BertConfig, _TEXT),
    "gpt2": (tf.GPT2LMHeadModel, tf.GPT2Config, {**_SIZES, "n_head": 4}),
    "llama": (tf.LlamaForCausalLM, tf.LlamaConfig, {**_TEXT, "num_key_value_heads": 2}),
    "t5": (tf.T5ForConditionalGeneration, tf.T5Config, {**_T5, "decoder_start_token_id": 0}),
    "resnet": (
        tf.ResNetForImageClassification,
        tf.ResNetConfig,
        {"embedding_size": 8, "hidden_sizes": [16, 32], "depths": [1, 1], "num_labels": 5},
    ),
}


def build(family, dtype=torch.float32, **options):
    kind, config, sizes = FAMILIES[family]
    torch.manual_seed(0)
    return kind(config(**sizes, **options)).to(dtype).eval()


def tokens(*shape):
    return torch.from_numpy(np.random.default_rng(shape).integers(3, VOCABULARY, shape))


def images(count, size=33):
    return torch.from_numpy(np.random.default_rng(1).uniform(-2, 2, (count, 3, size, size))).float()


def padded_outputs(model, texts, side):
    """Of each text's own tokens, from one batch."""
    longest = max(map(len, texts))
    spans = [slice(0, len(t)) if side == "right" else slice(longest - len(t), None) for t in texts]
    ids, mask = torch.zeros(2, len(texts), longest, dtype=torch.long)
    for row, span in enumerate(spans):
        ids[row, span], mask[row, span] = texts[row], 1
    if model.config.is_encoder_decoder:
        more = {"decoder_input_ids": ids, "decoder_attention_mask": mask}
    else:
        more = {"position_ids": (mask.cumsum(1) - 1).clamp(min=0)}
    outputs = model(ids, attention_mask=mask, **more)[0]
    return [outputs[row, span] for row, span in enumerate(spans)]


def whole_outputs(model, text):
    more = {"decoder_input_ids": text[None]} if model.config.is_encoder_decoder else {}
    return model(text[None], **more)[0][0]


def cached_outputs(model, text, steps):
    outputs, cache = [], None
    for part in text[None].split(steps, 1):
        given = (
            {"input_ids": text[None], "decoder_input_ids": part}
            if model.config.is_encoder_decoder
            else {"input_ids": part}
        )
        step = model(**given, past_key_values=cache, use_cache=True)
        outputs.append(step[0][0])
        cache = step.past_key_values
    return torch.cat(outputs)


def batch_for(model):
    if isinstance(model.config, tf.ResNetConfig):
        return {"pixel_values": images(4).to(model.dtype), "labels": torch.tensor([0, 3, 1, 4])}
    ids = tokens(6, 70)
    mask = torch.arange(70) < torch.tensor([70, 70, 61, 40, 33, 9])[:, None]
    return {"input_ids": ids, "attention_mask": mask, "labels": ids.masked_fill(~mask, -100)}


def train(model, steps):
    model.train(isinstance(model.config, tf.ResNetConfig))  # batch statistics, but no dropout
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        model(**batch_for(model)).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


def fingerprints(folder):
    found = {}
    for family in FAMILIES:
        for dtype, steps in ((torch.float32, 10), (torch.bfloat16, 2)):
            model = build(family, dtype)
            model.load_state_dict(torch.load(folder / family))
            with reproducible(strict=True):
                with torch.no_grad():
                    logits = model(**batch_for(model)).logits
                train(model, steps)
            weights = torch.cat([each.detach().flatten() for each in model.parameters()])
            found[f"{family} {dtype}"] = [tenfold.fingerprint(logits), tenfold.fingerprint(weights)]
    return found


if __name__ == "__main__":
    print(json.dumps(fingerprints(Path(sys.argv[1]))))
