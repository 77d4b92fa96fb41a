"""Times one case. There are hundreds, so each gets as few rounds as will do."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import tenfold

from ..contest import Call, WrongResultError
from ..peers import plain_calls
from ..turns import Pace
from .check import is_right
from .draw import Draw

_ROUNDS = 3
_PACE = Pace(turn_seconds=0.004, batch_seconds=0.00025, hopeless=2, slow_seconds=0.1)
_SETTLE_SECONDS = 0.02  # for the last contender's threads to stop spinning
_THREADED_BYTES = 1 << 15  # no contender uses threads for less


@dataclass(frozen=True)
class Outcome:
    case: Draw
    tenfold: float
    peer_name: str
    peer: float

    @property
    def lead(self) -> float:
        return self.peer / self.tenfold


def _first_round(calls: Mapping[str, Call]) -> dict[str, float]:
    times = {}
    for name, call in calls.items():
        try:
            times[name] = _PACE.turn(call)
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
        return _PACE.turn(ours)

    calls = plain_calls(case.op, x, case.axis)
    our_best, peers = our_turn(), _first_round(calls)
    for _ in range(_ROUNDS - 1):
        our_best = min(our_best, our_turn())
        for name in _PACE.worth_more_turns(peers, our_best):
            peers[name] = min(peers[name], _PACE.turn(calls[name]))
    fastest = min(peers, key=peers.__getitem__)
    return Outcome(case, our_best, fastest, peers[fastest])
