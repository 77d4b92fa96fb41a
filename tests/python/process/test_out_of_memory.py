"""A failed allocation is a MemoryError, a failed thread is done without, and calls work again."""

import json

import numpy as np
import pytest
import torch

import tenfold
from support import run_python
from workload import digests, operands, workload

# With this threshold, malloc asks the system for each large block, and keeps none to spare.
STRICT_MALLOC = {"MALLOC_MMAP_THRESHOLD_": "16384", "MALLOC_ARENA_MAX": "1"}


def test_each_call_under_a_rising_limit():
    code = '''
        import json, os
        from process_support import memory_limit
        from workload import digest, operands, workload

        def attempts(call):
            """How often it fails, what it then gives, and what it gives without a limit."""
            failures = 0
            while True:
                try:
                    with memory_limit(int(2**15 * 1.5**failures)):
                        result = call()
                    return failures, digest(result), digest(call())
                except MemoryError:
                    failures += 1

        for name, call in workload(*operands(512, 520)).items():
            if os.fork() == 0:  # so that no call finds the blocks that another has freed
                print(json.dumps([name, *attempts(call)]), flush=True)
                os._exit(0)
            assert os.wait()[1] == 0, name
    '''
    lines = run_python(code, TENFOLD_NUM_THREADS="2", **STRICT_MALLOC).splitlines()
    report = list(map(json.loads, lines))
    want = digests(workload(*operands(512, 520)))
    assert {name: got for name, _, *got in report} == {k: [v, v] for k, v in want.items()}
    failed = {name for name, failures, *_ in report if failures}
    assert {"sum, of no axes", "fingerprint", "unique floats", "multiply", "apply"} <= failed


def test_calls_go_on_when_no_thread_can_start():
    code = """
        import os, threading
        import numpy as np, tenfold
        from process_support import memory_limit

        def count_threads():
            return len(os.listdir("/proc/self/task"))

        x, before = np.ones(2**22, np.float32), count_threads()
        with memory_limit(2**20):  # less than a thread's stack
            print(tenfold.sum(x) == x.size, count_threads() - before)
        print(tenfold.sum(x) == x.size, count_threads() - before)
    """
    assert run_python(code, TENFOLD_NUM_THREADS="4").splitlines() == ["True 0", "True 3"]


@pytest.mark.parametrize("op", ["sum", "minmax", "stats", "hash_tensor", "unique"])
def test_a_result_that_no_machine_could_hold(op):
    for x in (np.broadcast_to(np.float32(1), (2**55, 2)), torch.ones(1).expand(2**55, 2)):
        with pytest.raises(MemoryError):
            getattr(tenfold, op)(x, axis=1)
        assert tenfold.sum(x[:3]) == 6


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_no_freed_block_is_kept_under_a_limit(limit):
    code = f"""
        import resource
        import numpy as np, tenfold
        from process_support import address_space

        x = np.random.default_rng(0).random(2**23)
        tenfold.sum(x)
        before = address_space()
        tenfold.sum(x, ())
        print(address_space() - before >= x.nbytes)
        resource.setrlimit(resource.{limit}, (before + 6 * x.nbytes, resource.RLIM_INFINITY))
        tenfold.unique(x)
        tenfold.sum(x, ())
        print(np.empty(5 * x.size).size > 0, address_space() - before < x.nbytes / 4)
    """
    assert run_python(code, TENFOLD_NUM_THREADS="1", **STRICT_MALLOC).split() == ["True"] * 3
