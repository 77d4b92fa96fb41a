"""Sparse products: against the peers, and at ten times the size.

The `sparse` group of `python -m bench` has the first; `python -m bench.sparse` prints the other.
"""

import math
import sys
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse  # type: ignore[import-untyped]
import torch

from tenfold import sparse

from .contest import Call, Contest

_MOST_GROWTH = 15


def _tensor(sizes: tuple[int, ...], count: int, seed: int, row: tuple[int, ...] = ()) -> Any:
    rng = np.random.default_rng(seed)
    indices = torch.from_numpy(np.stack([rng.integers(0, size, count) for size in sizes]))
    values = torch.from_numpy(rng.standard_normal((count, *row), dtype=np.float32))
    return torch.sparse_coo_tensor(indices, values, sizes + row, check_invariants=False)


@dataclass(frozen=True)
class Product:
    kind: str
    sizes: tuple[int, ...]
    counts: tuple[int, int]
    coalesced: bool = True
    row: tuple[int, ...] = ()

    @property
    def call(self) -> str:
        return f"multiply {list(self.sizes + self.row)}, {self.counts[0]} by {self.counts[1]}"

    def operands(self) -> list[Any]:
        made = [_tensor(self.sizes, n, seed, self.row) for seed, n in enumerate(self.counts)]
        return [x.coalesce() for x in made] if self.coalesced else made

    def prepare(self) -> Contest:
        a, b = self.operands()
        peers: dict[str, Call] = {"torch": lambda: a * b}
        if len(self.sizes) == 2 and not self.row:
            p, q = (
                scipy.sparse.coo_array((x._values(), tuple(x._indices())), self.sizes)
                for x in (a, b)
            )
            peers["SciPy"] = lambda: p.multiply(q)

        def is_right(got: Any) -> bool:
            want = (a.coalesce() * b.coalesce()).coalesce()
            same_entries = torch.equal(got.indices(), want.indices())
            return same_entries and torch.allclose(got.values(), want.values(), atol=1e-5)

        return Contest(partial(sparse.multiply, a, b), peers, is_right, traffic=None)


def _graph(nodes: int, edges: int, seed: int) -> Any:
    """An adjacency matrix in which a few nodes take most edges."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(0, nodes, edges, np.int32), (rng.zipf(1.3, edges) % nodes).astype(np.int32)
    return scipy.sparse.coo_array((rng.random(edges, np.float32), ends), (nodes, nodes)).tocsr()


@dataclass(frozen=True)
class GraphProduct:
    kind: str
    partner: Callable[[Any], Any]
    nodes: int = 150_000
    edges: int = 2_500_000

    @property
    def call(self) -> str:
        return f"multiply CSR {[self.nodes, self.nodes]}, {self.edges}"

    def prepare(self) -> Contest:
        a = _graph(self.nodes, self.edges, 0)
        b = self.partner(a)

        def is_right(got: Any) -> bool:
            return bool(abs(got - a.multiply(b)).max() == 0)

        peers: dict[str, Call] = {"SciPy": lambda: a.multiply(b).tocsr()}
        return Contest(partial(sparse.multiply, a, b), peers, is_right, traffic=None)


@dataclass(frozen=True)
class Gradient:
    """Of an embedding, in which a few ids have most of the rows."""

    kind: str
    lookups: int
    width: int

    @property
    def call(self) -> str:
        return f"coalesce {self.lookups} rows of {self.width}"

    def prepare(self) -> Contest:
        rng = np.random.default_rng(0)
        ids = torch.from_numpy(rng.zipf(1.2, (1, self.lookups)) % 10**6)
        rows = torch.from_numpy(rng.standard_normal((self.lookups, self.width), np.float32))
        x = torch.sparse_coo_tensor(ids, rows, (10**6, self.width), check_invariants=False)

        def is_right(got: Any) -> bool:
            return torch.allclose(got.values(), x.double().coalesce().values().float())

        return Contest(partial(sparse.coalesce, x), {"torch": x.coalesce}, is_right, traffic=None)


CASES: list[Product | GraphProduct | Gradient] = [
    Product("coalesced", (20_000, 5_000), (1_500_000, 1_500_000)),
    Product("uncoalesced", (20_000, 5_000), (1_500_000, 1_500_000), coalesced=False),
    Product("uncoalesced, most shared", (1_000, 700), (1_500_000, 1_500_000), coalesced=False),
    Product("lopsided", (20_000, 5_000), (3_000_000, 5_000)),
    Product("many dimensions", (8,) * 8, (800_000, 800_000)),
    Product("dense rows", (500_000,), (100_000, 100_000), row=(128,)),
    Product("small", (300, 300), (2_000, 2_000)),
    GraphProduct("by another graph", lambda a: _graph(a.shape[0], a.nnz, 1)),
    GraphProduct("by its own pattern", lambda a: a.copy()),
    GraphProduct("by its degrees", lambda a: a.sum(1)[:, None]),
    Gradient("an embedding's gradient", 300_000, 96),
]


def _product(count: int, ratio: int = 1, coalesced: bool = True) -> list[Any]:
    return Product("", (count // 100, 2_000), (count, count // ratio), coalesced).operands()


def _duplicates(count: int) -> list[Any]:
    return [_tensor((1, 1), count, seed) for seed in (0, 1)]


def _vast(count: int) -> list[Any]:
    pair = _product(count, coalesced=False)
    return [sparse.COO(x._indices() << 30, x._values(), (2**60, 2**60)) for x in pair]


_KINDS: dict[str, Callable[[int], list[Any]]] = {
    "merge": _product,
    "gallop": partial(_product, ratio=200),
    "hash": partial(_product, coalesced=False),
    "one index": _duplicates,
    "2^120 cells": _vast,
}


def _best_times(calls: list[Call]) -> list[float]:
    best = [math.inf] * len(calls)
    for _ in range(3):  # taking turns spreads a slow spell of the machine over all of them
        best = [
            min(so_far, *timeit.repeat(call, number=1, repeat=2))
            for so_far, call in zip(best, calls, strict=True)
        ]
    return best


def main(counts: tuple[int, ...] = (50_000, 500_000, 5_000_000)) -> int:
    print(f"multiply at {counts} entries: milliseconds, and growth for ten times the entries")
    worst = 0.0
    for kind, make in _KINDS.items():
        times = np.array(_best_times([partial(sparse.multiply, *make(n)) for n in counts]))
        growth = times[1:] / times[:-1]
        worst = max(worst, growth.max())
        print(f"{kind:<12}", *(f"{t * 1e3:8.2f}" for t in times), *(f"{g:6.1f}x" for g in growth))
    print(f"\nWorst growth {worst:.1f}x (aim: {_MOST_GROWTH}).")
    return 0


if __name__ == "__main__":
    sys.exit(main())
