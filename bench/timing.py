"""Check a case's result, then time its contenders under the same conditions."""

import math
import time
import timeit
from collections.abc import Mapping
from dataclasses import dataclass

from .contest import Call, Case, WrongResultError
from .read_limit import read_calls

_ROUNDS = 5
_CLOSE_ROUNDS = 30
_TURN_SECONDS = 0.03
_BATCH_SECONDS = 0.001  # shorter calls are timed in batches, to hide the clock's own cost
_SETTLE_SECONDS = 0.025  # OpenMP and BLAS workers spin for a while after a call
_HOPELESS = 2.5  # a peer this many times slower than the best gets no more than two rounds
_SLOW_SECONDS = 0.2  # nor does one that takes this long and is as far behind tenfold


@dataclass(frozen=True)
class Result:
    """Best times in seconds."""

    tenfold: float
    peer_name: str
    peer: float
    read: float | None
    read_bytes: int
    baseline: float | None

    @property
    def lead(self) -> float:
        return self.peer / self.tenfold


def measure(case: Case, threads: int) -> Result:
    contest = case.prepare()
    if not contest.is_right(contest.tenfold()):
        raise WrongResultError(f"wrong result for {case.call}")

    readers = {} if contest.traffic is None else read_calls(contest.traffic, threads)
    ours = {"tenfold": contest.tenfold}
    if contest.baseline:
        ours["baseline"] = contest.baseline
    best: dict[str, float] = {}
    peers = contest.peers
    # Taking turns spreads a slow spell of the machine over all the contenders.
    for finished in range(1, (_CLOSE_ROUNDS if contest.close else _ROUNDS) + 1):
        _run_round({**ours, **readers, **peers}, best)
        fastest = min(contest.peers, key=lambda name: best[name])
        if finished >= 2 and not contest.close:
            limit = min(_HOPELESS * best[fastest], max(_SLOW_SECONDS, _HOPELESS * best["tenfold"]))
            peers = {name: call for name, call in peers.items() if best[name] <= limit}
    return Result(
        tenfold=best["tenfold"],
        peer_name=fastest,
        peer=best[fastest],
        read=min((best[name] for name in readers), default=None),
        read_bytes=0 if contest.traffic is None else contest.traffic.size,
        baseline=best.get("baseline"),
    )


def _run_round(calls: Mapping[str, Call], best: dict[str, float]) -> None:
    for name, call in calls.items():
        time.sleep(_SETTLE_SECONDS)
        timer, spent = timeit.Timer(call), 0.0
        while spent < _TURN_SECONDS:
            so_far = best.get(name, math.inf)
            batch = 1 + int(_BATCH_SECONDS / so_far)
            seconds = timer.timeit(batch)
            best[name] = min(so_far, seconds / batch)
            spent += seconds
