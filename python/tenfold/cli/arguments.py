"""The commands and their options."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

import tenfold


class UsageError(Exception):
    """The command line is wrong."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse would print the usage too, and errors are one line.
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """The options, with `run` set to the command that takes them and returns an exit status."""
    parser = _Parser(prog="tenfold", description="Inspect the tensors of a checkpoint.")
    parser.add_argument("--version", action="version", version=f"tenfold {tenfold.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    summary = "print statistics of each tensor"
    stats = commands.add_parser("stats", help=summary, description=summary)
    stats.add_argument(
        "path",
        metavar="PATH",
        help="a safetensors file, a shard index, a folder, or a Hugging Face model (owner/name)",
    )
    stats.add_argument("--json", action="store_true", help="print JSON instead of a table")
    stats.set_defaults(run=_stats)

    return parser.parse_args(argv)


def _stats(arguments: argparse.Namespace) -> int:
    from .stats import print_stats  # each command imports only what it needs

    print_stats(arguments.path, as_json=arguments.json)
    return 0
