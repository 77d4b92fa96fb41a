"""Measures what a call adds to the peak memory of a process."""

import textwrap

from support import run_python

MIB = 2**20

# A process inherits the peak of the one that started it, and a peak never falls. A fork starts from
# what is resident, so each call gets its own.
PROGRAM = """
import os, resource, traceback
import numpy as np, tenfold

def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

{setup}

for expression in {expressions!r}:
    if os.fork() == 0:
        try:
            before = peak()
            result = eval(expression)
            print(peak() - before, result.nbytes, flush=True)
        except Exception:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.wait()[1] == 0, expression
"""


def assert_no_copies(setup, expressions, allowed=32 * MIB):
    """Each expression raises the peak by under `allowed` plus twice the size of its result."""
    control = f"np.ones({64 * MIB}, np.uint8).max()"
    program = PROGRAM.format(setup=textwrap.dedent(setup), expressions=[control, *expressions])
    lines = run_python(program, TENFOLD_NUM_THREADS="2").splitlines()
    (seen, _), *measured = [map(int, line.split()) for line in lines]
    assert seen > 48 * MIB, "the measurement missed a 64 MiB temporary"
    for expression, (growth, size) in zip(expressions, measured, strict=True):
        assert growth < allowed + 2 * size, f"{expression} took {growth / MIB:.0f} MiB"
