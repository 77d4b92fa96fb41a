"""Threads, processes, the environment and what importing costs."""

import os
import platform
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold
from support import FLOAT32, ISAS, OPS, assert_same_bits, call, run_python, sample, threads

PRINT_THREADS = "import tenfold; print(tenfold.get_num_threads())"
PRINT_ISA = "import tenfold; print(tenfold.info()['isa'])"


def test_importing_and_using_tenfold_imports_no_framework():
    code = """
        import sys, tenfold
        tenfold.sum([1.0, 2.0])
        print(sorted({"torch", "jax", "scipy", "dask", "tensorflow"} & set(sys.modules)))
    """
    assert run_python(code) == "[]"


def test_info():
    info = tenfold.info()
    assert type(info) is dict
    assert info["isa"] in ISAS
    assert info["threads"] == tenfold.get_num_threads() >= 1
    assert "cpu" in info["devices"]


def test_set_num_threads():
    for count in (1, 7, 2):
        with threads(count):
            assert tenfold.get_num_threads() == tenfold.info()["threads"] == count


@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (-1, ValueError), (1.5, TypeError), ("2", TypeError)]
)
def test_a_bad_thread_count_is_refused(count, error):
    with threads(3):
        with pytest.raises(error):
            tenfold.set_num_threads(count)
        assert tenfold.get_num_threads() == 3


def test_the_default_thread_count_follows_the_environment():
    assert run_python(PRINT_THREADS, TENFOLD_NUM_THREADS="5") == "5"
    assert run_python(PRINT_THREADS, OMP_NUM_THREADS="3") == "3"
    assert run_python(PRINT_THREADS, TENFOLD_NUM_THREADS="5", OMP_NUM_THREADS="3") == "5"


@pytest.mark.parametrize("value", ["", "0", "-2", "many"])
def test_an_unusable_thread_variable_is_passed_over(value):
    assert run_python(PRINT_THREADS, TENFOLD_NUM_THREADS=value, OMP_NUM_THREADS="3") == "3"


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs affinity masks")
def test_the_default_thread_count_follows_the_affinity_mask():
    cores = os.sched_getaffinity(0)
    assert 1 <= int(run_python(PRINT_THREADS)) <= len(cores)
    assert run_python(f"import os; os.sched_setaffinity(0, [{min(cores)}]); {PRINT_THREADS}") == "1"


def test_the_instruction_set_can_be_capped():
    ladder = ISAS[:3] if platform.machine() in ("x86_64", "AMD64") else ["baseline", "neon"]
    best = ladder.index(run_python(PRINT_ISA))
    for rank, cap in enumerate(ladder):
        assert run_python(PRINT_ISA, TENFOLD_ISA=cap) == ladder[min(rank, best)], cap


def test_the_gil_is_released():
    x = np.ones(2**23, FLOAT32)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that the other thread runs only if the GIL is given up
    try:
        other.start()
        go.set()
        for _ in range(500):
            if not ran:
                tenfold.sum(x)
        ran_during_a_call = bool(ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()
    assert ran_during_a_call


def test_many_python_threads_at_once():
    inputs = [sample("sum", FLOAT32, shape) for shape in [(3, 5), (900, 700)]]
    calls = [(op, x, axis) for op in OPS for x in inputs for axis in (None, 0, 1)]
    want = [call(*arguments) for arguments in calls]

    def work(i):
        if i % 16 == 0:
            tenfold.set_num_threads(1 + i % 5)
        return call(*calls[i % len(calls)])

    with threads(4), ThreadPoolExecutor(8) as pool:
        for i, got in enumerate(pool.map(work, range(4 * len(calls)))):
            assert_same_bits(got, want[i % len(calls)], f"call {i}")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("busy", [False, True], ids=["idle", "during a call"])
def test_fork_after_use(busy):
    code = f"""
        import os, signal, threading
        import numpy as np, tenfold

        x = np.ones(2**22, np.float32)
        assert tenfold.sum(x) == x.size
        stop = threading.Event()

        def keep_busy():
            while {busy} and not stop.is_set():
                tenfold.sum(x)

        other = threading.Thread(target=keep_busy)
        other.start()
        codes = []
        for _ in range(5):
            child = os.fork()
            if child == 0:
                signal.alarm(60)  # a deadlock ends the child
                os._exit(int(tenfold.sum(x) != x.size))
            codes.append(os.waitpid(child, 0)[1])
        stop.set()
        other.join()
        print(codes, tenfold.sum(x) == x.size)
    """
    assert run_python(code, TENFOLD_NUM_THREADS="4") == "[0, 0, 0, 0, 0] True"
