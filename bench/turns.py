"""The timing loop. Contenders take turns, which spreads a slow spell over all of them."""

import timeit
from collections.abc import Mapping
from dataclasses import dataclass

from .contest import Call

_WAKING_SECONDS = 0.025  # up to here, waking threads can be much of a first call's time


@dataclass(frozen=True)
class Pace:
    """How much time a benchmark gives each contender."""

    turn_seconds: float
    batch_seconds: float
    """Shorter calls are timed in batches of this length, to hide the clock's own cost."""
    hopeless: float
    """A contender is far behind another if it takes this many times as long."""
    slow_seconds: float
    """A call that takes longer is slow."""

    def turn(self, call: Call) -> float:
        """The call's best time in one turn."""
        timer = timeit.Timer(call)
        best = spent = timer.timeit(1)
        needs_another = best < _WAKING_SECONDS
        while needs_another or spent < self.turn_seconds:
            batch = 1 + int(self.batch_seconds / best)
            seconds = timer.timeit(batch)
            best, spent, needs_another = min(best, seconds / batch), spent + seconds, False
        return best

    def worth_more_turns(self, peers: Mapping[str, float], tenfold: float) -> list[str]:
        """All peers but those far behind the fastest one, or slow and far behind tenfold."""
        limit = min(
            self.hopeless * min(peers.values()), max(self.slow_seconds, self.hopeless * tenfold)
        )
        return [name for name, seconds in peers.items() if seconds <= limit]
