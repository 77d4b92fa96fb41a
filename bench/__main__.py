"""`python -m bench [GROUP ...] [--threads N] [--markdown]`, from the root of the checkout."""

import argparse
import os
import sys

import bench


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench", description=bench.__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="see bench/cases.py (all)")
    parser.add_argument("--threads", type=int, metavar="N", help="for every library (all cores)")
    parser.add_argument("--markdown", action="store_true", help="print tables for the docs")
    arguments = parser.parse_args()
    if arguments.threads is not None:
        if arguments.threads < 1:
            parser.error("--threads must be at least 1")
        # NumPy's BLAS reads this once, as it loads, so the imports below must wait for it.
        os.environ["OPENBLAS_NUM_THREADS"] = str(arguments.threads)

    import torch

    import tenfold

    from .cases import GROUPS
    from .contest import WrongResultError
    from .report import print_group, print_machine
    from .timing import measure

    for group in arguments.groups:
        if group not in GROUPS:
            parser.error(f"no group {group!r}: choose from {', '.join(GROUPS)}")
    threads = arguments.threads or tenfold.get_num_threads()
    tenfold.set_num_threads(threads)
    torch.set_num_threads(threads)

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
