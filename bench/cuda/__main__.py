"""`make bench-cuda`, which builds the library of peers and names it."""

import argparse
import ctypes
import math
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import torch

import tenfold

from .cases import CASES, TORCH, Case

Call = Callable[[], Any]

_ROUNDS = 5
_CALLS_PER_ROUND = 10


def seconds(call: Call) -> float:
    """The median time on the device. Calls are queued back to back, as a program's would be."""
    times = []
    for _ in range(_ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
        call()  # keeps the device busy while the first timed call is queued
        start.record()
        for _ in range(_CALLS_PER_ROUND):
            call()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3 / _CALLS_PER_ROUND)
    return float(median(times))


def native_call(peers: ctypes.CDLL, name: str, x: torch.Tensor) -> Call:
    scratch = torch.empty(2**24, dtype=torch.uint8, device=x.device)
    function = getattr(peers, name)
    function.argtypes = [ctypes.c_void_p, ctypes.c_int64] * 2 + [ctypes.c_void_p]
    stream = torch.cuda.current_stream().cuda_stream

    def call() -> None:
        if status := function(x.data_ptr(), x.nbytes, scratch.data_ptr(), scratch.nbytes, stream):
            raise RuntimeError(f"{name} failed with CUDA error {status}")

    return call


def bits(result: Any) -> object:
    if isinstance(result, tenfold.Stats):
        return [bits(getattr(result, field)) for field in result.__slots__]
    if isinstance(result, str):
        return result
    return result.cpu().reshape(-1).view(torch.uint8).numpy().tobytes()


def row(case: Case, peers: ctypes.CDLL) -> list[str]:
    x = torch.randn(case.shape, dtype=getattr(torch, case.dtype), device="cuda")
    if bits(case.ours(x)) != bits(case.ours(x.cpu())):
        raise SystemExit(f"bench: {case} differs between the device and the CPU")
    ours = seconds(partial(case.ours, x))
    read = seconds(native_call(peers, "read_only", x))
    by_torch = min(
        (seconds(partial(peer, x, case.axis)) for peer in TORCH.get(case.op, ())), default=math.nan
    )
    has_cub = case.dtype == "float32" and case.axis is None and hasattr(peers, f"cub_{case.op}")
    by_cub = seconds(native_call(peers, f"cub_{case.op}", x)) if has_cub else math.nan
    leads = ["-" if math.isnan(peer) else f"{peer / ours:.2f}x" for peer in (by_torch, by_cub)]
    return [f"`{case}`", f"{x.nbytes / ours / 1e12:.2f}", f"{read / ours:.0%}", *leads]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cuda", description=__doc__)
    parser.add_argument("peers", help="the library built from peers.cu")
    parser.add_argument("ops", nargs="*", metavar="OP", help="only these operations (all)")
    arguments = parser.parse_args()
    peers = ctypes.CDLL(arguments.peers)
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    print("| call | TB/s | of read limit | lead on torch | lead on CUB |\n|:--|--:|--:|--:|--:|")
    for case in CASES:
        if not arguments.ops or case.op in arguments.ops:
            print(f"| {' | '.join(row(case, peers))} |", flush=True)


if __name__ == "__main__":
    main()
