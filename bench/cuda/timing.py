"""Two ways to time a call that queues work on the device."""

from collections.abc import Callable
from statistics import median
from typing import Any

import torch
from torch.profiler import DeviceType, ProfilerActivity, profile

Call = Callable[[], Any]

_ROUNDS = 5


def seconds(call: Call, calls: int = 10) -> float:
    """Calls are queued back to back, as a program's would be, so the slower of host and device."""
    times = []
    for _ in range(_ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
        call()  # keeps the device busy while the first timed call is queued
        start.record()
        for _ in range(calls):
            call()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3 / calls)
    return float(median(times))


def kernel_seconds(call: Call, calls: int = 20) -> float:
    """The time within the call's kernels, without its launches, copies and waits."""
    call()
    torch.cuda.synchronize()
    with profile(activities=[ProfilerActivity.CUDA], acc_events=True) as trace:
        for _ in range(calls):
            call()
        torch.cuda.synchronize()
    kernels = [
        event.device_time
        for event in trace.events()
        if event.device_type == DeviceType.CUDA and not event.name.startswith("Mem")
    ]
    if len(kernels) < calls:
        raise SystemExit("bench: torch's profiler does not see the kernels")
    return float(sum(kernels)) / 1e6 / calls
