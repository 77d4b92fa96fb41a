"""Thread counts, the environment and what importing costs."""

import os
import platform
import sys
import threading

import numpy as np
import pytest

import tenfold
from support import FLOAT32, ISAS, run_python, threads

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


def test_the_cap_may_be_in_any_case():
    assert run_python(PRINT_ISA, TENFOLD_ISA="BaseLine") in ("baseline", "neon")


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
