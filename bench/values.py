"""How much longer each kind of real value takes than normal noise: `python -m bench.values`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import tenfold

from .inputs import DTYPES, REAL_VALUES, random_array
from .report import print_machine
from .turns import Pace

_BYTES = 96 << 20
_WIDTH = 4096
_ROUNDS = 5
_PACE = Pace(turn_seconds=0.001, batch_seconds=0.001, hopeless=math.inf, slow_seconds=math.inf)
_OPS: dict[str, Callable[..., Any]] = {
    "var": tenfold.var,
    "norm2": tenfold.norm2,
    "stats": tenfold.stats,
    "exact sum": partial(tenfold.sum, exact=True),
}
_AXES = {"rows": 1, "columns": 0, "whole": None}


def main() -> None:
    tenfold.set_num_threads(1)
    print_machine(1)
    print("\n| call | noise | " + " | ".join(REAL_VALUES) + " |")
    print("| :-- |" + " --: |" * (1 + len(REAL_VALUES)))
    for dtype in ("f32", "f64", "bf16"):
        shape = (_BYTES // DTYPES[dtype].itemsize // _WIDTH, _WIDTH)
        inputs = [random_array(dtype, shape, kind) for kind in (None, *REAL_VALUES.values())]
        for name, op in _OPS.items():
            for along, axis in _AXES.items():
                calls = [partial(op, x, axis) for x in inputs]
                rounds = [[_PACE.turn(call) for call in calls] for _ in range(_ROUNDS)]
                noise, *others = map(min, zip(*rounds, strict=True))
                ratios = " | ".join(f"{seconds / noise:.2f}x" for seconds in others)
                speed = f"{_BYTES / noise / 1e9:.1f} GB/s"
                print(f"| {name}, {dtype}, {along} | {speed} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
