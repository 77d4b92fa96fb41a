"""`python -m bench.sweep [--seed S] [--cases N] [--chart FILE]`, from the root of the checkout."""

import argparse
import random
import sys
import warnings
from pathlib import Path

from .. import sweep
from ..threads import add_option, set_for_all


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.sweep", description=sweep.__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="(a new one)")
    parser.add_argument("--cases", type=int, default=500, metavar="N", help="(500)")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the leads, as SVG")
    add_option(parser)
    arguments = parser.parse_args()
    if arguments.cases < 1:
        parser.error("--cases must be at least 1")
    threads = set_for_all(parser, arguments.threads)

    from rich.progress import track

    from ..contest import WrongResultError
    from ..report import print_machine
    from .draw import draw
    from .race import race
    from .summary import draw_chart, print_summary

    warnings.simplefilter("ignore")  # the peers overflow
    print_machine(threads)
    print(f"- Seed {arguments.seed}, {arguments.cases} cases", flush=True)
    rng = random.Random(arguments.seed)
    try:
        rounds = track(range(arguments.cases), "", auto_refresh=False, transient=True)
        outcomes = [race(draw(rng)) for _ in rounds]
    except WrongResultError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    print_summary(outcomes)
    if arguments.chart:
        draw_chart(outcomes, arguments.chart)
    return 0


if __name__ == "__main__":
    sys.exit(main())
