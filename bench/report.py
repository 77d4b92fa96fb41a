"""Print the machine's description and each group's table, as text or Markdown."""

import platform
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean

import ml_dtypes
import numpy as np
import torch

import tenfold

from .contest import Case
from .timing import Result

_HEADINGS = ("kind", "call", "tenfold", "fastest peer", "peer time", "lead", "of read limit")
_ALIGNMENTS = "<<><>>>"


def print_machine(threads: int) -> None:
    libraries = ", ".join(f"{m.__name__} {m.__version__}" for m in (tenfold, torch, np, ml_dtypes))
    print(f"- CPU: {_cpu_model()}; ISA: {tenfold.info()['isa']}; threads: {threads}")
    print(f"- Python {platform.python_version()}, {libraries}")


def print_group(
    group: str, cases: Sequence[Case], measure: Callable[[Case], Result], markdown: bool
) -> None:
    """Rows appear as they are measured, so the widths are settled beforehand."""
    needed = (max(len(c.kind) for c in cases), max(len(c.call) for c in cases), 9, 17, 9, 7, 4)
    widths = [max(width, len(heading)) for width, heading in zip(needed, _HEADINGS, strict=True)]

    def print_row(cells: Sequence[str]) -> None:
        padded = [f"{c:{a}{w}}" for c, a, w in zip(cells, _ALIGNMENTS, widths, strict=True)]
        print(f"| {' | '.join(padded)} |" if markdown else "  ".join(padded), flush=True)

    print(f"\n### {group}\n" if markdown else f"\n{group}")
    print_row(_HEADINGS)
    if markdown:
        print_row([":--" if alignment == "<" else "--:" for alignment in _ALIGNMENTS])
    results = []
    for case in cases:
        results.append(measure(case))
        print_row([case.kind, f"`{case.call}`" if markdown else case.call, *_cells(results[-1])])
    print(f"\nGeometric means: {_summary(results)}.")
    # The peers are at their best on these two types, so a mean over all would hide them.
    common = [r for c, r in zip(cases, results, strict=True) if re.search(r"\bf(32|64)\[", c.call)]
    if 0 < len(common) < len(results):
        print(f"For float32 and float64 alone: {_summary(common)}.")
    for case, result in zip(cases, results, strict=True):
        if result.baseline:
            ratio, plain = result.tenfold / result.baseline, duration(result.baseline)
            print(f"- {case.kind}: {ratio:.2f}x the time of tenfold's plain call ({plain})")


def _cells(result: Result) -> list[str]:
    return [
        duration(result.tenfold),
        result.peer_name,
        duration(result.peer),
        f"{result.lead:.2f}x",
        f"{result.read / result.tenfold:.0%}" if result.read else "-",
    ]


def _summary(results: Sequence[Result]) -> str:
    leads = [result.lead for result in results]
    text = f"lead {geometric_mean(leads):.2f}x (least {min(leads):.2f}x)"
    ratios = [
        (r.read / r.tenfold, r.read / r.peer, r.read_bytes / r.read) for r in results if r.read
    ]
    if not ratios:
        return text
    ours, peers, speed = map(geometric_mean, zip(*ratios, strict=True))
    return f"{text}; {ours:.0%} of the {speed / 1e9:.1f} GB/s read limit (peers {peers:.0%})"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.2f} us"


def _cpu_model() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return found[1] if found else platform.processor() or platform.machine()
