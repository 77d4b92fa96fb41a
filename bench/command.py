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
_TORCH_DIFF = """
import json, sys, torch
from safetensors import safe_open

rows, totals = [], torch.zeros(4, dtype=torch.float64)
with safe_open(sys.argv[1], "pt") as copy, safe_open(sys.argv[2], "pt") as original:
    stored = set(copy.keys())
    for name in sorted(original.keys()):
        a, b = copy.get_tensor(name).float(), original.get_tensor(name).float()
        if name + "_scale" in stored:
            a *= copy.get_tensor(name + "_scale")
        a, b = a.flatten(), b.flatten()
        gaps = (a - b).abs_()
        max_abs, at = gaps.max(0)
        sums = torch.stack([gaps @ gaps, a @ a, b @ b, a @ b]).double()
        totals += sums
        rows.append(dict(
            name=name, differing=int(gaps.count_nonzero()), at=int(at), max_abs=float(max_abs),
            rel_l2=float((sums[0] / sums[2]).sqrt()),
            cosine=float(sums[3] / (sums[1] * sums[2]).sqrt()),
            flushed_count=int(((a == 0) & (b != 0)).count_nonzero()),
        ))
total = dict(rel_l2=float((totals[0] / totals[2]).sqrt()))
print(json.dumps({"total": total, "tensors": rows}))
"""
_CONVERTER = Path(__file__).parents[1] / "examples" / "convert_to_fp8.py"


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
    exact = ("count", "nan_count", "inf_count", "zero_count", "min", "max")
    _require_agreement(stats, exact)  # which also warms the page cache
    print(f"{path.stat().st_size / 1e6:.0f} MB, from the page cache")
    _race(stats, arguments.rounds)
    _race(
        {"tenfold hash": [*_TENFOLD, "hash", path], "sha256sum": ["sha256sum", path]},
        arguments.rounds,
    )
    with tempfile.TemporaryDirectory() as folder:
        _time_conversion(path, Path(folder), arguments.rounds)
    _time_tiny_tensors()
    return 0


def _race(contest: Mapping[str, Command], rounds: int) -> None:
    (ours, our_time), (peer, peer_time) = _best_times(contest, rounds).items()
    print(f"{ours}: {our_time:.2f} s; {peer}: {peer_time:.2f} s; {peer_time / our_time:.1f}x")


def _time_conversion(path: Path, folder: Path, rounds: int) -> None:
    copy, page = folder / "fp8.safetensors", folder / "report.html"
    _output([sys.executable, _CONVERTER, path, copy])
    diffs: dict[str, Command] = {
        "tenfold diff of an FP8 copy": [*_TENFOLD, "diff", copy, path, "--dequantize", "--json"],
        "safetensors and torch": [sys.executable, "-c", _TORCH_DIFF, copy, path],
    }
    _require_agreement(diffs, ("differing", "flushed_count"))
    _race(diffs, rounds)
    for what, sources in (
        ("the model", [path]),
        ("the copy against it", [copy, path, "--dequantize"]),
    ):
        report: Command = [*_TENFOLD, "report", *sources, "-o", page]
        ours, stats = _best_times(
            {"report": report, "stats": [*_TENFOLD, "stats", path]}, rounds
        ).values()
        size = f"{page.stat().st_size / 1e3:.0f} kB"
        print(f"tenfold report of {what}: {ours:.2f} s, {ours / stats:.1f}x that of stats; {size}")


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
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode != 1 or "diff" not in command:  # a difference is no failure
        done.check_returncode()
    return done.stdout


def _require_agreement(contest: Mapping[str, Command], fields: Sequence[str]) -> None:
    """On fields that are exact. Torch's float32 sums are too rough to compare."""
    ours, theirs = (
        [[row[field] for field in ("name", *fields)] for row in json.loads(text)["tensors"]]
        for text in map(_output, contest.values())
    )
    if ours != theirs:
        sys.exit(f"bench: {' and '.join(contest)} disagree")


if __name__ == "__main__":
    sys.exit(main())
