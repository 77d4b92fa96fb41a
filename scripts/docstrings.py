"""The docstrings of the reductions, in each front end. The tests run their examples."""

import textwrap
from typing import Any

Row = dict[str, Any]

SAMPLE = "[[3.0, -4.0], [0.0, 2.0]]"

# What each operation gives for the rows of SAMPLE. Doctest lets "..." stand for any digits.
_RESULTS = {
    "sum": "[-1.0, 2.0]",
    "prod": "[-12.0, 0.0]",
    "min": "[-4.0, 0.0]",
    "max": "[3.0, 2.0]",
    "absmax": "[4.0, 2.0]",
    "mean": "[-0.5, 1.0]",
    "norm1": "[7.0, 2.0]",
    "norm2": "[5.0, 2.0]",
    "prod_nonzero": "[-12.0, 2.0]",
    "any": "[True, True]",
    "all": "[True, False]",
    "count_nonzero": "[2, 1]",
    "argmin": "[1, 0]",
    "argmax": "[0, 1]",
    "minmax": "[[-4.0, 0.0], [3.0, 2.0]]",
    "min_with_index": "[[-4.0, 0.0], [1, 0]]",
    "max_with_index": "[[3.0, 2.0], [0, 1]]",
    "absmax_with_index": "[[4.0, 2.0], [1, 1]]",
    "var": "[12.25, 1.0]",
    "std": "[3.5, 1.0]",
    "logsumexp": "[3.0009..., 2.1269...]",
    "count": "[2, 2]",
    "reduce": "[5.0, 2.0]",
    "median": "[-0.5, 1.0]",
    "idxmin": "[20, 10]",
    "idxmax": "[10, 20]",
}

# The table of operations describes the other parameters.
_HELP = {
    "x": "a NumPy array, a torch tensor, any DLPack or buffer object, or nested lists",
    "mode": "ADD, MUL, MIN, MAX, AMAX, AVG, NORM1, NORM2 or MUL_NO_ZEROS, or 0 to 8",
    "axis": "None for all axes, an int or a tuple; () reduces nothing",
    "out_shape": "names the axes in place of axis: x's rank, each size x's or 1",
    "keepdims": "keep the reduced axes, with size 1",
    "out": "an array (for two results, a tuple) of exactly the result's shape and dtype",
}
_WIDTH = 88


def plain(op: Row, parameters: list[str], options: list[Row]) -> str:
    known = _HELP | {option["name"]: option["help"] for option in options}
    described = "\n".join(
        textwrap.fill(f"{name}: {known[name]}.", _WIDTH, subsequent_indent="    ")
        for name in parameters
    )
    example = _example(op, f"np.array({SAMPLE})", f"tenfold.{_call(op, 'axis=1')}")
    return _joined(op["summary"], described, example)


def of_torch(op: Row) -> str:
    arguments = "dim=1, correction=0" if "correction" in op["options"] else "dim=1"
    example = _example(op, f"torch.tensor({SAMPLE})", f"tenfold.torch.{_call(op, arguments)}")
    return _joined(op["summary"], example)


def of_dtensors(op: Row) -> str:
    x = f"distribute_tensor(torch.tensor({SAMPLE}), mesh, [Shard(0)])"
    example = _example(op, x, f"tenfold.distributed.{_call(op, 'axis=1')}", ".full_tensor()")
    return _joined(
        f"`tenfold.{op['name']}` of a DTensor, as a DTensor. It takes no `out`.", example
    )


def of_xarray(op: Row) -> str:
    x = f'xr.DataArray({SAMPLE}, {{"y": [1, 2], "x": [10, 20]}})'
    example = _example(op, x, f'x.tenfold.{op["name"]}("x")', ".values")
    return _joined(op["summary"], "`Accessor` describes the arguments.", example)


def _call(op: Row, arguments: str) -> str:
    mode = '"NORM2", ' if op["name"] == "reduce" else ""
    return f"{op['name']}(x, {mode}{arguments})"


def _example(op: Row, x: str, call: str, unwrap: str = "") -> str:
    listed = f"{unwrap}.tolist()"
    shown = call + listed if len(op["results"]) == 1 else f"[each{listed} for each in pair]"
    steps = [f"x = {x}", *([f"pair = {call}"] if len(op["results"]) > 1 else []), shown]
    return "".join(f">>> {step}\n" for step in steps) + _RESULTS[op["name"]]


def _joined(summary: str, *paragraphs: str) -> str:
    return "\n\n".join([textwrap.fill(summary, _WIDTH), *paragraphs])
