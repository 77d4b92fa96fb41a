"""`python -m bench [GROUP ...] [--threads N] [--markdown]`, from the root of the checkout."""

import argparse
import sys

import bench

from .threads import add_option, set_for_all


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=bench.__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="see bench/cases.py (all)")
    add_option(parser)
    parser.add_argument("--markdown", action="store_true", help="print tables for the docs")
    arguments = parser.parse_args()
    threads = set_for_all(parser, arguments.threads)

    from .cases import GROUPS
    from .contest import WrongResultError
    from .report import print_group, print_machine
    from .timing import measure

    for group in arguments.groups:
        if group not in GROUPS:
            parser.error(f"no group {group!r}: choose from {', '.join(GROUPS)}")

    print_machine(threads)
    try:
        for group in arguments.groups or GROUPS:
            print_group(group, GROUPS[group], lambda c: measure(c, threads), arguments.markdown)
    except WrongResultError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
