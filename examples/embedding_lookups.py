"""A compiled training step over 32 embedding tables, which fetches each row only once."""

import torch
from torch import Tensor
from torch.nn import functional

import tenfold.torch

TABLES, ROWS, FEATURES = 32, 5000, 16


def loss_of(pooled: Tensor, head: Tensor, clicks: Tensor) -> Tensor:
    scores = pooled.reshape(-1, TABLES * FEATURES) @ head
    return functional.binary_cross_entropy_with_logits(scores, clicks)


@torch.compile(fullgraph=True, dynamic=True)
def step(weights: Tensor, head: Tensor, ids: Tensor, offsets: Tensor, clicks: Tensor) -> Tensor:
    distinct, inverse = tenfold.torch.unique(ids, return_inverse=True)
    rows = weights[distinct]  # the slow step, when tables are remote or on disk
    return loss_of(tenfold.torch.sum(rows[inverse], 0, offsets=offsets), head, clicks)


def plain_step(
    weights: Tensor, head: Tensor, ids: Tensor, offsets: Tensor, clicks: Tensor
) -> Tensor:
    return loss_of(functional.embedding_bag(ids, weights, offsets[:-1], mode="sum"), head, clicks)


def make_batch(samples: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each sample has a bag of up to 7 ids for each table, and a few ids are far the commonest."""
    lengths = torch.randint(8, (samples * TABLES,))
    tables = torch.arange(TABLES).repeat(samples).repeat_interleave(lengths)
    # The tables are stacked, so an id plus its table's first row names a row among all of them.
    ids = (ROWS ** torch.rand(len(tables))).long() - 1 + tables * ROWS
    return ids, functional.pad(lengths.cumsum(0), (1, 0)), torch.rand(samples).round()


def main() -> None:
    torch.manual_seed(0)
    weights = torch.randn(TABLES * ROWS, FEATURES, requires_grad=True)
    head = (torch.randn(TABLES * FEATURES) / 50).requires_grad_()
    optimizer = torch.optim.SGD([weights, head], lr=0.01)
    for samples in (1024, 700):
        ids, offsets, clicks = make_batch(samples)
        optimizer.zero_grad()
        torch.autograd.backward(step(weights, head, ids, offsets, clicks))

        plain = plain_step(weights, head, ids, offsets, clicks)
        expected = torch.autograd.grad(plain, [weights, head])
        for got, wanted in zip([weights.grad, head.grad], expected, strict=True):
            torch.testing.assert_close(
                got, wanted, rtol=1e-4, atol=1e-5 * wanted.abs().max().item()
            )
        fetched = len(tenfold.torch.unique(ids))
        print(f"{len(ids)} look-ups fetch {fetched} rows, and the gradients are plain torch's")

        tenfold.torch.clip_grad_norm_([weights, head], 1.0)
        optimizer.step()


if __name__ == "__main__":
    main()
