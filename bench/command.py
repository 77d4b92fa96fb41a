"""Time the `tenfold` command, start-up included, beside what people would run instead."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import huggingface_hub
import numpy as np
from safetensors.numpy import save_file

Command = Sequence[str | Path]

_TENFOLD = (sys.executable, "-m", "tenfold")
_TINY_TENSORS = 100_000
_TORCH_STATS = """
import json, sys, torch
from safetensors import safe_open

rows = []
with safe_open(sys.argv[1], "pt") as file:
    for name in sorted(file.keys()):
        x = file.get_tensor(name).flatten().float()
        finite = x.isfinite()
        clean = bool(finite.all())
        kept = x if clean else x[finite]
        low, high = map(float, kept.aminmax())
        rows.append(dict(
            name=name, count=x.numel(), zero_count=x.numel() - int(x.count_nonzero()),
            nan_count=0 if clean else int(x.isnan().sum()),
            inf_count=0 if clean else int(x.isinf().sum()),
            first_nonfinite=-1 if clean else int(finite.byte().argmin()),
            min=low, max=high, absmax=max(-low, high), mean=float(kept.mean()),
            std=float(kept.std(correction=0)), norm2=float(kept.norm()),
        ))
print(json.dumps({"tensors": rows}))
"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.command", description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a safetensors file (GPT-2's)")
    parser.add_argument("--rounds", type=int, default=3, help="the best of which counts (3)")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    path = arguments.file or Path(
        huggingface_hub.hf_hub_download("openai-community/gpt2", "model.safetensors")
    )

    stats: dict[str, Command] = {
        "tenfold stats": [*_TENFOLD, "stats", path, "--json"],
        "safetensors and torch": [sys.executable, "-c", _TORCH_STATS, path],
    }
    if not _agree(*map(_output, stats.values())):  # which also warms the page cache
        print("bench: tenfold and torch disagree about the statistics", file=sys.stderr)
        return 1
    print(f"{path.stat().st_size / 1e6:.0f} MB, from the page cache")
    hashes: dict[str, Command] = {
        "tenfold hash": [*_TENFOLD, "hash", path],
        "sha256sum": ["sha256sum", path],
    }
    for contest in (stats, hashes):
        (ours, our_time), (peer, peer_time) = _best_times(contest, arguments.rounds).items()
        print(f"{ours}: {our_time:.2f} s; {peer}: {peer_time:.2f} s; {peer_time / our_time:.1f}x")
    _time_tiny_tensors()
    return 0


def _time_tiny_tensors() -> None:
    values = np.random.default_rng(0).random((_TINY_TENSORS, 4), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tiny.safetensors")
        save_file({f"layers.{i}.weight": row for i, row in enumerate(values)}, path)
        times = _best_times({name: [*_TENFOLD, name, path] for name in ("stats", "hash")}, 1)
    for name, seconds in times.items():
        print(f"tenfold {name} of {_TINY_TENSORS:,} tiny tensors: {seconds:.1f} s")


def _best_times(commands: Mapping[str, Command], rounds: int) -> dict[str, float]:
    best = dict.fromkeys(commands, math.inf)
    for _ in range(rounds):
        for name, command in commands.items():
            start = time.perf_counter()
            _output(command)
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def _output(command: Command) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def _agree(ours: bytes, theirs: bytes) -> bool:
    """On the counts and the extremes. Torch's float32 sums are too rough to compare."""
    exact = ("name", "count", "nan_count", "inf_count", "zero_count", "min", "max")
    a, b = (
        [[row[field] for field in exact] for row in json.loads(text)["tensors"]]
        for text in (ours, theirs)
    )
    return a == b


if __name__ == "__main__":
    sys.exit(main())
