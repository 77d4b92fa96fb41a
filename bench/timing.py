"""Check a case's result, then time its contenders under the same conditions."""

import math
import time
from dataclasses import dataclass

from .contest import Case, WrongResultError
from .read_limit import read_calls
from .turns import Pace

_ROUNDS = 5
_CLOSE_ROUNDS = 30
_PACE = Pace(turn_seconds=0.03, batch_seconds=0.001, hopeless=2.5, slow_seconds=0.2)
_SETTLE_SECONDS = 0.025  # OpenMP and BLAS workers spin for a while after a call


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
    for finished in range(1, (_CLOSE_ROUNDS if contest.close else _ROUNDS) + 1):
        for name, call in {**ours, **readers, **peers}.items():
            time.sleep(_SETTLE_SECONDS)
            best[name] = min(best.get(name, math.inf), _PACE.turn(call))
        if finished >= 2 and not contest.close:
            times = {name: best[name] for name in contest.peers}
            peers = {
                name: contest.peers[name] for name in _PACE.worth_more_turns(times, best["tenfold"])
            }
    fastest = min(contest.peers, key=best.__getitem__)
    return Result(
        tenfold=best["tenfold"],
        peer_name=fastest,
        peer=best[fastest],
        read=min((best[name] for name in readers), default=None),
        read_bytes=0 if contest.traffic is None else contest.traffic.size,
        baseline=best.get("baseline"),
    )
