"""A sentence's embedding changes with its batch in plain torch, and not under reproducible()."""

from typing import Any

import torch
import transformers

import tenfold.torch

NAME = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = ["The cache should find me.", "A longer sentence makes the batch pad the first one."]


def main() -> None:
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(NAME)
    model: Any = transformers.AutoModel.from_pretrained(NAME)

    @torch.no_grad()
    def embed(sentences: list[str]) -> torch.Tensor:
        inputs = tokenizer(sentences, padding=True, return_tensors="pt")
        mask = inputs.attention_mask[:, :, None]
        mean: torch.Tensor = (model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
        return mean

    def report(label: str) -> None:
        alone, in_a_batch = embed(SENTENCES[:1])[0], embed(SENTENCES * 8)[0]
        changed = int((alone != in_a_batch).sum())
        print(f"{label}: {changed} of {len(alone)} numbers change with the batch")
        print(f"  {tenfold.fingerprint(alone)} alone, {tenfold.fingerprint(in_a_batch)} in a batch")

    report("plain torch")
    with tenfold.torch.reproducible(strict=True):
        report("reproducible")


if __name__ == "__main__":
    main()
