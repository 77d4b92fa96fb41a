"""`make bench-cuda`, which builds the library of peers and names it."""

import argparse
import ctypes
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import torch

import tenfold

from .cases import LARGE, SMALL, Case
from .indexed import Indexed, indexed_cases
from .timing import Call, kernel_seconds, seconds

_SMALL_CALLS = 200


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
    if isinstance(result, tuple):
        return [bits(part) for part in result]
    if result.is_sparse:
        return bits((result.indices(), result.values()))
    return result.cpu().reshape(-1).view(torch.uint8).numpy().tobytes()


def check(title: object, call: Callable[..., Any], *inputs: torch.Tensor) -> None:
    if bits(call(*inputs)) != bits(call(*(x.cpu() for x in inputs))):
        raise SystemExit(f"bench: {title} differs between the device and the CPU")


def checked_input(case: Case) -> torch.Tensor:
    x = torch.randn(case.shape, dtype=getattr(torch, case.dtype), device="cuda")
    x = x.T if case.transposed else x
    check(case, case.ours, x)
    return x


def large_rows(case: Case, peers: ctypes.CDLL) -> Iterator[list[str]]:
    x = checked_input(case)
    read = seconds(native_call(peers, "read_only", x))
    by_torch = min(map(seconds, case.by_torch(x)), default=math.nan)
    has_cub = case.dtype == "float32" and case.axis is None and hasattr(peers, f"cub_{case.op}")
    by_cub = seconds(native_call(peers, f"cub_{case.op}", x)) if has_cub else math.nan

    def row(note: str, ours: float) -> list[str]:
        leads = ["-" if math.isnan(peer) else f"{peer / ours:.2f}x" for peer in (by_torch, by_cub)]
        return [f"`{case}`{note}", f"{x.nbytes / ours / 1e12:.2f}", f"{read / ours:.0%}", *leads]

    yield row("", seconds(partial(case.ours, x)))
    if case.op == "fingerprint":
        yield row(", without its wait", kernel_seconds(partial(case.ours, x)))


def small_rows(case: Case) -> Iterator[list[str]]:
    x = checked_input(case)
    cells = [f"`{case}`"]
    for clock in (partial(seconds, calls=_SMALL_CALLS), kernel_seconds):
        for calls in ([partial(case.ours, x)], case.by_torch(x)):
            cells.append(f"{min(map(clock, calls)) * 1e6:.1f}" if calls else "-")
    yield cells


def indexed_row(case: Indexed) -> list[str]:
    check(case.title, case.ours, *case.inputs)
    ours, by_torch = (seconds(partial(call, *case.inputs)) for call in (case.ours, case.by_torch))
    return [case.title, f"{ours * 1e3:.2f}", f"{by_torch / ours:.2f}x"]


def print_table(heads: list[str], rows: Iterator[list[str]]) -> None:
    print(f"\n| call | {' | '.join(heads)} |\n|:--|{'--:|' * len(heads)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cuda", description=__doc__)
    parser.add_argument("peers", help="the library built from peers.cu")
    parser.add_argument("ops", nargs="*", metavar="OP", help="only these operations (all)")
    arguments = parser.parse_args()
    peers = ctypes.CDLL(arguments.peers)
    torch.manual_seed(0)

    def chosen(cases: Iterable[Any]) -> Iterator[Any]:
        return (case for case in cases if not arguments.ops or case.op in arguments.ops)

    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    print_table(
        ["TB/s", "of read limit", "lead on torch", "lead on CUB"],
        (row for case in chosen(LARGE) for row in large_rows(case, peers)),
    )
    print_table(
        ["µs a call", "torch's", "µs in kernels", "torch's"],
        (row for case in chosen(SMALL) for row in small_rows(case)),
    )
    print_table(["ms", "lead on torch"], map(indexed_row, chosen(indexed_cases())))


if __name__ == "__main__":
    main()
