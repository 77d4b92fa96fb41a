"""Tells a thread's `reproducible()` blocks of the ops that may break their promise."""

import threading
from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True, eq=False)
class Listener:
    is_strict: bool
    uncovered: set[str] = field(default_factory=set)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.listeners: list[Listener] = []


thread = _Thread()


def report(op: Any) -> None:
    name = op.name().partition(".")[0]
    for listener in thread.listeners:
        listener.uncovered.add(name)
    if any(listener.is_strict for listener in thread.listeners):
        raise RuntimeError(
            f"reproducible(strict=True): {name} is not covered here, so its bits may depend on the "
            "batch, the threads or the processor. If it is dropout's, call model.eval(). With "
            "strict=False it runs, and is listed in `uncovered`."
        )
