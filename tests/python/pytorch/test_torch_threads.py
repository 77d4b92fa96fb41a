"""Calls on torch's tensors run on torch's threads, except where that would hang."""

import sys

import pytest

from support import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")


def test_threads_are_shared_limited_and_safe_to_fork():
    code = """
        import os, signal, torch

        def threads_started_by(call):
            before = len(os.listdir("/proc/self/task"))
            assert call() == 2**22
            return len(os.listdir("/proc/self/task")) - before

        def total(x):
            import tenfold
            return tenfold.sum(x).item()

        def in_child(torch_threads=3):
            if (child := os.fork()) == 0:
                signal.alarm(120)  # a deadlock ends the child
                torch.set_num_threads(torch_threads)
                os._exit(threads_started_by(lambda: total(x)))
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        torch.set_num_threads(3)
        x = torch.ones(2**22)  # starts torch's threads
        print("child, before the import:", in_child())
        print("tensors:", [threads_started_by(lambda: total(y)) for y in (x, x, x.cfloat())])
        print("child:", in_child())
        import tenfold
        tenfold.set_num_threads(2)
        print("child, tenfold's limit:", in_child())
        print("array:", threads_started_by(lambda: total(x.numpy())))
        print("child, torch's limit:", in_child(1))
    """
    assert run_python(code, TENFOLD_NUM_THREADS="5", MKL_DYNAMIC="FALSE").splitlines() == [
        "child, before the import: 2",
        "tensors: [0, 0, 0]",
        "child: 2",
        "child, tenfold's limit: 1",
        "array: 1",
        "child, torch's limit: 0",
    ]
