"""Gives every library the same number of threads."""

import argparse
import os


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="for every library (all cores)")


def set_for_all(parser: argparse.ArgumentParser, threads: int | None) -> int:
    """Call it before anything imports NumPy, whose BLAS reads its number once, as it loads."""
    if threads is not None:
        if threads < 1:
            parser.error("--threads must be at least 1")
        os.environ["OPENBLAS_NUM_THREADS"] = str(threads)

    import torch

    import tenfold

    threads = threads or tenfold.get_num_threads()
    tenfold.set_num_threads(threads)
    torch.set_num_threads(threads)
    return threads
