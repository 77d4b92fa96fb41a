"""Times one case. There are hundreds, so each gets as few rounds as will do."""

import math
import time
import timeit
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import tenfold

from ..contest import Call, WrongResultError
from ..peers import plain_calls
from .check import is_right
from .draw import Draw

_ROUNDS = 3
_TURN_SECONDS = 0.004
_SETTLE_SECONDS = 0.02  # for the last contender's threads to stop spinning
_THREADED_BYTES = 1 << 15  # nobody shares less out
_HOPELESS = 2


@dataclass(frozen=True)
class Outcome:
    case: Draw
    tenfold: float
    peer_name: str
    peer: float

    @property
    def lead(self) -> float:
        return self.peer / self.tenfold


def best_time(call: Call) -> float:
    timer = timeit.Timer(call)
    best = spent = timer.timeit(1)
    while spent < _TURN_SECONDS:
        batch = 1 + int(_TURN_SECONDS / 16 / best)
        seconds = timer.timeit(batch)
        best, spent = min(best, seconds / batch), spent + seconds
    return best


def _first_round(calls: Mapping[str, Call]) -> dict[str, float]:
    times = {}
    for name, call in calls.items():
        try:
            times[name] = best_time(call)
        except (RuntimeError, TypeError):  # this spelling does not take the dtype or the axes
            continue
    return times


def race(case: Draw) -> Outcome:
    x = case.array()
    ours = partial(getattr(tenfold, case.op), x, case.axis)
    if not is_right(case, x, ours()):
        raise WrongResultError(f"wrong result for {case.call}, {case.kind}")
    calls = plain_calls(case.op, x, case.axis)
    peers, our_best = _first_round(calls), math.inf
    for _ in range(_ROUNDS - 1):
        time.sleep(_SETTLE_SECONDS * (case.nbytes >= _THREADED_BYTES))
        our_best = min(our_best, best_time(ours), best_time(ours))
        limit = _HOPELESS * min(peers.values())
        for name in [name for name, seconds in peers.items() if seconds <= limit]:
            if peers[name] < 0.1 or peers[name] < _HOPELESS * our_best:
                peers[name] = min(peers[name], best_time(calls[name]))
    fastest = min(peers, key=peers.__getitem__)
    return Outcome(case, our_best, fastest, peers[fastest])
