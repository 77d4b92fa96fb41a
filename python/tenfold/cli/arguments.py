"""The commands and their options."""

import argparse
import math
from collections.abc import Sequence
from typing import NoReturn

import tenfold

from . import emit

_CHECKPOINT = (
    "a .safetensors, .npy, .npz, .pt, .bin, .gguf or .onnx file, a shard index, a folder, "
    "or a Hugging Face model (owner/name, owner/name@revision or hf://owner/name/file)"
)
_OF_VALUES = ("stats", "check", "diff", "report")  # the other commands look at bytes
_EXIT_STATUS = "Exit status: 0, or 1 if check, verify or diff finds something, or 2 on an error."


class UsageError(Exception):
    """The command line is wrong."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would print the usage too, and errors are one line.
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """The options. `command` names a module here. All but `emit` have `fields` and `run`.

    One that prints no table has `show` too.
    """
    description = "Inspect, hash and compare the tensors of checkpoints, or emit MLIR."
    parser = _Parser(prog="tenfold", description=description, epilog=_EXIT_STATUS)
    parser.add_argument("--version", action="version", version=f"tenfold {tenfold.__version__}")
    parser.set_defaults(json=False, dequantize=False, strip_prefix=[], rename=[])
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )

    def add_command(name: str, summary: str, path: str = "PATH") -> _Parser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("path", metavar=path, help=_CHECKPOINT)
        _add_shared_options(command)
        if name in _OF_VALUES:
            command.add_argument(
                "--dequantize",
                action="store_true",
                help="multiply each weight by the weight_scale or weight_scale_inv beside it",
            )
        if name != "report":
            command.add_argument(
                "--json", action="store_true", help="print JSON instead of a table"
            )
        return command

    stats = add_command("stats", "print statistics of each tensor")
    stats.add_argument(
        "--quantiles",
        type=_quantiles,
        default=(),
        metavar="Q,...",
        help="also print these exact quantiles of the finite values, such as 0.5,0.999",
    )

    check = add_command("check", "name the tensors that hold NaN or Inf, and where")
    check.add_argument(
        "--fits", metavar="DTYPE", help="also name those that would overflow DTYPE, such as float16"
    )

    check.add_argument(
        "--underflow",
        action="store_true",
        help="with --fits, also name those with values that would round to 0; this never fails",
    )

    add_command("hash", "print a fingerprint of each tensor, and one of the whole")

    verify = add_command("verify", "compare a checkpoint with its saved fingerprints")
    verify.add_argument("manifest", metavar="MANIFEST", help="the output of `tenfold hash --json`")

    diff = add_command("diff", "compare two checkpoints, element by element", path="A")
    diff.add_argument(
        "other", metavar="B", help="the reference, such as the original of a conversion"
    )
    _add_comparison_options(diff)

    report = add_command("report", "write a page with a table, histograms and charts by layer")
    report.add_argument("other", metavar="OTHER", nargs="?", help="a reference to compare it with")
    report.add_argument("-o", "--output", required=True, metavar="FILE.html", help="the page")
    _add_comparison_options(report)

    add_command("dups", "list groups of identical tensors, and the bytes that they waste")

    summary = "print a reduction as a torch-dialect MLIR module"
    emit.add_options(commands.add_parser("emit", help=summary, description=summary))

    return parser.parse_args(argv)


def _add_shared_options(command: _Parser) -> None:
    patterns = {
        "--filter": "take only names that contain PATTERN or match it as a glob (repeatable)",
        "--exclude": "leave out such names, or this file or subfolder of a folder (repeatable)",
    }
    for option, summary in patterns.items():
        command.add_argument(option, action="append", default=[], metavar="PATTERN", help=summary)
    command.add_argument("--sort", metavar="COLUMN", help="order the rows by COLUMN, least first")
    command.add_argument("--reverse", action="store_true", help="reverse the order of the rows")
    command.add_argument(
        "--top",
        type=_positive,
        metavar="N",
        help="keep the first N rows; for a comparison without --sort, the most damaged",
    )
    command.add_argument(
        "--columns", metavar="COLUMN,...", help="show these beside the name, or `all`"
    )
    command.add_argument(
        "--group-by",
        type=_positive,
        metavar="DEPTH",
        help="merge the rows whose dotted names share their first DEPTH parts",
    )


def _add_comparison_options(command: _Parser) -> None:
    command.add_argument("--rtol", type=_tolerance, help="allow gaps of this times |reference|")
    command.add_argument("--atol", type=_tolerance, help="allow gaps of this size, added to that")
    command.add_argument(
        "--strip-prefix",
        action="append",
        default=[],
        metavar="PREFIX",
        help="remove PREFIX from names, on both sides (repeatable)",
    )
    command.add_argument(
        "--rename",
        action="append",
        default=[],
        type=_replacement,
        metavar="OLD=NEW",
        help="then replace OLD within names, on both sides (repeatable)",
    )


def _positive(text: str) -> int:
    try:
        if (value := int(text)) > 0:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, got {text!r}")


def _replacement(text: str) -> tuple[str, str]:
    old, sign, new = text.partition("=")
    if not old or not sign:
        raise argparse.ArgumentTypeError(f"expected OLD=NEW, got {text!r}")
    return old, new


def _tolerance(text: str) -> float:
    try:
        if 0 <= (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a finite number of at least 0, got {text!r}")


def _quantiles(text: str) -> tuple[float, ...]:
    """Without repeats, since each names a column."""
    try:
        values = [float(part) for part in text.split(",")]
        if all(0 <= value <= 1 for value in values):
            return tuple(dict.fromkeys(map(abs, values)))
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected numbers from 0 to 1, as in 0.5,0.999, got {text!r}")
