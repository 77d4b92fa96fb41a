"""Deduplication: against the peers, on awkward patterns, and at ten times the size.

The `unique` group of `python -m bench` has the first; `python -m bench.unique` prints the others.
"""

import math
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import tenfold

from . import specialists
from .contest import Call, Case, Contest

Ids = NDArray[np.integer[Any]]

_MOST_CLIFF = 3
_MOST_GROWTH = 15


def embedding_ids(count: int, rows: int, skew: float | None = None, dtype: str = "int64") -> Ids:
    """Uniform ids, or Zipf-distributed ones that a hash has scattered over the table."""
    rng = np.random.default_rng(7)
    if skew is None:
        return rng.integers(0, rows, count).astype(dtype)
    hashed = rng.zipf(skew, count).astype(np.uint64) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray((hashed ^ hashed >> np.uint64(31)) % np.uint64(rows), dtype)


def _all_equal(got: Any, want: Any) -> bool:
    return all(np.array_equal(a, b) for a, b in zip(got, want, strict=True))


@dataclass(frozen=True)
class _OnIds:
    kind: str
    count: int
    rows: int
    skew: float | None
    dtype: str

    def describe(self, function: str) -> str:
        spread = "uniform" if self.skew is None else f"Zipf {self.skew}"
        return f"{function} {self.dtype}[{self.count}] < {self.rows:.0e}, {spread}"

    def ids(self) -> Ids:
        return embedding_ids(self.count, self.rows, self.skew, self.dtype)


class Indices(_OnIds):
    """get_unique_indices with all its results, against a stable sort and its runs."""

    @property
    def call(self) -> str:
        return self.describe("get_unique_indices")

    def prepare(self) -> Contest:
        ids = self.ids()

        def by_numpy() -> Any:
            return *np.unique(ids, return_counts=True), np.argsort(ids, kind="stable")

        def by_torch() -> Any:
            ordered, positions = torch.from_numpy(ids).sort(stable=True)
            return ordered.unique_consecutive(return_counts=True), positions.int()  # type: ignore[no-untyped-call]

        want = by_numpy()

        def is_right(got: Any) -> bool:
            values, (length,), counts, positions = got
            return _all_equal((values[:length], counts[:length], positions), want)

        ours = partial(tenfold.get_unique_indices, ids, self.rows, True, True)
        contest = Contest(ours, {"numpy": by_numpy, "torch": by_torch}, is_right, traffic=None)
        return specialists.joined_by(specialists.fbgemm_unique_indices(ids, self.rows), contest)


def _unique_contest(x: Ids, inverse: bool, axis: int | None = None) -> Contest:
    by_numpy: Call = partial(np.unique, x, False, inverse, True, axis)
    by_torch = partial(torch.unique, torch.from_numpy(x), True, inverse, True, axis)
    return Contest(
        tenfold=partial(tenfold.unique, x, False, inverse, True, axis),
        peers={"numpy": by_numpy, "torch": by_torch},
        is_right=partial(_all_equal, by_numpy()),
        traffic=None,
    )


@dataclass(frozen=True)
class Elements(_OnIds):
    """unique with counts."""

    inverse: bool = True

    @property
    def call(self) -> str:
        return self.describe("unique+inverse" if self.inverse else "unique")

    def prepare(self) -> Contest:
        ids = self.ids()

        def by_pandas(factorize: Any) -> Any:
            codes, values = factorize(ids, sort=True)
            counts = np.bincount(codes)
            return (values, codes, counts) if self.inverse else (values, counts)

        contest = _unique_contest(ids, self.inverse)
        return specialists.joined_by(specialists.with_factorize(by_pandas), contest)


class FirstSeen(_OnIds):
    """unique with its inverse, in the order of first occurrence: just what factorize does."""

    @property
    def call(self) -> str:
        return self.describe("unique+inverse, first seen")

    def prepare(self) -> Contest:
        ids = self.ids()

        def by_numpy() -> Any:
            values, first, inverse = np.unique(ids, True, True)
            order = np.argsort(first)
            return values[order], np.argsort(order)[inverse]

        ours = partial(tenfold.unique, ids, return_inverse=True, order="first")
        contest = Contest(ours, {"numpy": by_numpy}, partial(_all_equal, by_numpy()), traffic=None)
        by_pandas = specialists.with_factorize(lambda factorize: factorize(ids)[::-1])
        return specialists.joined_by(by_pandas, contest)


@dataclass(frozen=True)
class Rows:
    """The distinct rows of a million points, with their inverse and counts."""

    kind: str
    side: int

    @property
    def call(self) -> str:
        return f"unique+inverse int32[1000000, 3] < {self.side:.0e}, axis=0"

    def prepare(self) -> Contest:
        points = embedding_ids(3_000_000, self.side, dtype="int32").reshape(-1, 3)
        return _unique_contest(points, inverse=True, axis=0)


ID_CASES: list[Case] = [
    Indices("small batch", 50_000, 2_000_000, 1.15, "int32"),
    Indices("skewed ids", 3_000_000, 20_000_000, 1.15, "int32"),
    Indices("uniform ids", 3_000_000, 4_000_000_000, None, "int64"),
    Elements("tokens", 3_000_000, 128_256, 1.15, "int64"),
    Elements("hashed ids", 3_000_000, 2**63, 1.15, "int64"),
    Elements("histogram", 3_000_000, 700_000, None, "int32", inverse=False),
    Indices("large batch", 6_000_000, 20_000_000, 1.15, "int32"),
    Elements("large batch", 6_000_000, 128_256, 1.15, "int64"),
    FirstSeen("hashed ids", 3_000_000, 2**63, 1.15, "int64"),
]
ROW_CASES: list[Case] = [Rows("voxels", 100)]

_CALLS: Mapping[str, Callable[[Ids], Any]] = {
    "get_unique_indices": lambda ids: tenfold.get_unique_indices(ids, 1, True, True),
    "unique": lambda ids: tenfold.unique(ids, return_inverse=True, return_counts=True),
}


def _awkward(uniform: Ids, rows: int) -> dict[str, Ids]:
    """Patterns over the same range as the uniform ids, or over one that only looks wider."""
    count = len(uniform)
    chance = np.random.default_rng(8).random(count)
    return {
        "multiples of a power of two": uniform % min(rows, 2**30) << 32,
        "one id is half": np.where(chance < 0.5, rows // 3, uniform),
        "one id is 99%": np.where(chance < 0.99, rows // 3, uniform),
        # Each thread's share looks repetitive for long, and so is hashed in vain.
        "misleading start": np.where(np.arange(count) % (count // 2) < count // 5, 0, uniform),
        "misleading end": np.where(np.arange(count) < count // 2, uniform, 0),
        "a third is padding, 2^63 - 1": np.where(chance < 0.33, 2**63 - 1, uniform),
        "sorted": np.sort(uniform),
        "every scale": uniform >> (chance * math.log2(rows)).astype(np.int64),
    }


def _best_times(call: Callable[[Ids], Any], inputs: Mapping[str, Ids]) -> dict[str, float]:
    best = dict.fromkeys(inputs, math.inf)
    for _ in range(3):  # taking turns spreads a slow spell over all of them
        for name, ids in inputs.items():
            best[name] = min(best[name], *timeit.repeat(partial(call, ids), number=1, repeat=2))
    return best


def _print_table(title: str, columns: Mapping[str, Mapping[str, float]]) -> float:
    """Returns the largest ratio."""
    print(f"\n| {title} | {' | '.join(columns)} |\n|:--|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(f'{ratios[row]:.2f}' for ratios in columns.values())} |")
    return max(max(ratios.values()) for ratios in columns.values())


def cliffs(count: int = 2_000_000) -> float:
    columns = {}
    for label, rows in {"1e5": 10**5, "1e9": 10**9, "2^62": 2**62}.items():
        uniform = embedding_ids(count, rows)
        patterns = _awkward(uniform, rows)
        for function, call in _CALLS.items():
            times = _best_times(call, {"uniform": uniform, **patterns})
            columns[f"{function} < {label}"] = {p: times[p] / times["uniform"] for p in patterns}
    return _print_table("time / uniform ids' time", columns)


def growth(counts: tuple[int, ...] = (100_000, 1_000_000, 10_000_000)) -> float:
    columns: dict[str, dict[str, float]] = {}
    kinds = {
        "uniform < 1e5": (10**5, None),
        "uniform < 1e9": (10**9, None),
        "Zipf < 1e7": (10**7, 1.15),
        "Zipf < 2^62": (2**62, 1.15),
    }
    for kind, (rows, skew) in kinds.items():
        ids = embedding_ids(counts[-1], rows, skew)
        for function, call in _CALLS.items():
            times = _best_times(call, {str(count): ids[:count] for count in counts})
            for count in counts[1:]:
                column = columns.setdefault(f"{function}, to {count:.0e}", {})
                column[kind] = times[str(count)] / times[str(count // 10)]
    return _print_table("time / time of a tenth of the ids", columns)


def main() -> None:
    cliff, grown = cliffs(), growth()
    print(f"\nThe worst pattern takes {cliff:.2f}x, and the aim is {_MOST_CLIFF}x at most.")
    print(f"The worst growth is {grown:.1f}x, and the aim is {_MOST_GROWTH}x at most.")


if __name__ == "__main__":
    main()
