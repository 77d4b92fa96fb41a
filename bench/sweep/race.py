"""Times one case. There are hundreds, so each gets as few rounds as will do."""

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
_SLOW_SECONDS = 0.1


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
    calls = 1  # the first wakes the threads, which a quick call should not be judged by
    while spent < _TURN_SECONDS or (calls == 1 and best < _SLOW_SECONDS / 4):
        batch = 1 + int(_TURN_SECONDS / 16 / best)
        seconds = timer.timeit(batch)
        best, spent = min(best, seconds / batch), spent + seconds
        calls += batch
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

    def our_turn() -> float:
        time.sleep(_SETTLE_SECONDS * (case.nbytes >= _THREADED_BYTES))
        return best_time(ours)

    calls = plain_calls(case.op, x, case.axis)
    our_best, peers = our_turn(), _first_round(calls)
    for _ in range(_ROUNDS - 1):
        our_best = min(our_best, our_turn())
        # Only a peer that is far behind, and slow or not the fastest, gets fewer rounds.
        limit = min(_HOPELESS * min(peers.values()), max(_SLOW_SECONDS, _HOPELESS * our_best))
        for name in [name for name, seconds in peers.items() if seconds <= limit]:
            peers[name] = min(peers[name], best_time(calls[name]))
    fastest = min(peers, key=peers.__getitem__)
    return Outcome(case, our_best, fastest, peers[fastest])
