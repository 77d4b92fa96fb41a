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
_EXIT_STATUS = "Exit status: 0, or 1 if check, verify or diff finds something, or 2 on an error."


class UsageError(Exception):
    """The command line is wrong."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would print the usage too, and errors are one line.
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """The options. `command` names a module here. All but `emit` have `fields` and `run`."""
    description = "Inspect, hash and compare the tensors of checkpoints, or emit MLIR."
    parser = _Parser(prog="tenfold", description=description, epilog=_EXIT_STATUS)
    parser.add_argument("--version", action="version", version=f"tenfold {tenfold.__version__}")
    commands = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )

    def add_command(name: str, summary: str, path: str = "PATH") -> _Parser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("path", metavar=path, help=_CHECKPOINT)
        _add_shared_options(command)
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

    add_command("hash", "print a fingerprint of each tensor, and one of the whole")

    verify = add_command("verify", "compare a checkpoint with its saved fingerprints")
    verify.add_argument("manifest", metavar="MANIFEST", help="the output of `tenfold hash --json`")

    diff = add_command("diff", "compare two checkpoints, element by element", path="A")
    diff.add_argument("other", metavar="B", help="another, in any format")
    diff.add_argument("--rtol", type=_tolerance, help="allow gaps of this times |B|")
    diff.add_argument("--atol", type=_tolerance, help="allow gaps of this size, added to that")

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
    command.add_argument("--json", action="store_true", help="print JSON instead of a table")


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
