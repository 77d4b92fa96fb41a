"""Calls from many threads, from forked processes, and while the interpreter exits."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import tenfold
from support import run_python, threads
from workload import digest, digests, operands, workload

SHARED_OUT = (512, 520)  # large enough for every kind of call to use the pool


@pytest.fixture(scope="module")
def calls():
    return workload(*operands(*SHARED_OUT))


@pytest.fixture(scope="module")
def alone(calls):
    with threads(1):
        return digests(calls)


def test_sixteen_threads_at_once(calls, alone):
    start = threading.Barrier(16)

    def work(number):
        start.wait()
        got = {}
        for name in random.Random(number).sample(list(calls), len(calls)):
            tenfold.set_num_threads(1 + (number + len(got)) % 5)
            got[name] = digest(calls[name]())
        return got

    with threads(4), ThreadPoolExecutor(16) as pool:
        assert list(pool.map(work, range(16))) == [alone] * 16


@pytest.mark.parametrize("busy_threads", [0, 3])
def test_fork_after_use(alone, busy_threads):
    code = f"""
        import os, signal, threading
        from workload import digests, operands, workload

        calls = workload(*operands(*{SHARED_OUT}))
        assert digests(calls) == {alone}
        stop = threading.Event()

        def keep_busy(name):
            while not stop.is_set():
                calls[name]()

        names = ["sum, transposed", "unique floats", "multiply"][:{busy_threads}]
        others = [threading.Thread(target=keep_busy, args=(name,)) for name in names]
        for other in others:
            other.start()
        children = []
        for _ in range(4):
            calls["var 0"]()
            if (child := os.fork()) == 0:
                signal.alarm(120)  # a deadlock ends the child
                is_right = digests(calls) == {alone}
                os._exit(0 if is_right and len(os.listdir("/proc/self/task")) == 4 else 1)
            children.append(child)
        stop.set()
        for other in others:
            other.join()
        print([os.waitpid(child, 0)[1] for child in children], digests(calls) == {alone})
    """
    assert run_python(code, TENFOLD_NUM_THREADS="4") == "[0, 0, 0, 0] True"


def test_the_workers_of_a_data_loader(alone):
    calls = workload(*map(torch.from_numpy, operands(*SHARED_OUT)))
    with threads(3):
        assert digests(calls) == alone
        loader = torch.utils.data.DataLoader(
            list(calls),
            batch_size=None,
            collate_fn=lambda name: (name, digest(calls[name]())),
            num_workers=2,
            multiprocessing_context="fork",
            timeout=120,
        )
        assert dict(iter(loader)) == alone


def test_the_interpreter_exits_while_daemon_threads_are_in_calls():
    code = f"""
        import threading, time
        from workload import operands, workload

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)  # so that the calls return to an interpreter that is shutting down
                print("gone")

        def keep_busy(call):
            while True:
                call()

        calls = workload(*operands(*{SHARED_OUT}))
        for name in ("sum 0", "fingerprint", "unique floats", "multiply"):
            threading.Thread(target=keep_busy, args=(calls[name],), daemon=True).start()
        time.sleep(0.1)
        time.slow = SlowToGo()
    """
    assert run_python(code, TENFOLD_NUM_THREADS="2") == "gone"


def test_exit_is_quiet_whatever_daemon_threads_hold_or_do():
    code = """
        import os, sys, threading, time
        import numpy as np, tenfold

        os.dup2(1, 2)

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        class SlowArray:
            def __array__(self, dtype=None, copy=None):
                time.sleep(0.01)  # so that the thread is in Python code below the extension
                return x

        class SlowExporter:
            def __dlpack__(self, **options):
                return np.asarray(SlowArray()).__dlpack__(**options)

        def keep_busy(call):
            held = tenfold.Partial("sum", x.shape, x.dtype), tenfold.Fingerprint(x.shape, x.dtype)
            while True:
                call(*held)

        x = np.ones(20000)
        for call in (
            lambda partial, _: partial.update(x, (0,)),
            lambda partial, _: partial.update(SlowArray(), (0,)),
            lambda *_: time.sleep(100),
            lambda *_: tenfold.sum(SlowArray()),
            lambda *_: tenfold.unique(SlowExporter()),
            lambda *_: tenfold.mean(np.ma.masked_less(x, 0)),
        ):
            threading.Thread(target=keep_busy, args=(call,), daemon=True).start()
        time.sleep(0.1)
        time.slow = SlowToGo()
    """
    assert run_python(code) == ""


def test_a_child_gets_a_whole_partial_that_a_thread_was_updating():
    code = """
        import os, signal, threading
        import numpy as np, tenfold

        block = np.ones((1, 50000))
        partial = tenfold.Partial("mean", (2**40, block.size), block.dtype, 0)
        stop = threading.Event()

        def keep_updating():
            while not stop.is_set():
                partial.update(block, (0, 0))
                partial.save()

        others = [threading.Thread(target=keep_updating) for _ in range(2)]
        for other in others:
            other.start()
        statuses = set()
        for _ in range(12):
            stop.wait(0.013)
            if (child := os.fork()) == 0:
                signal.alarm(20)  # a deadlock ends the child
                partial.update(block, (1, 0))
                tenfold.Partial.load(partial.save())
                os._exit(0)
            statuses.add(os.waitpid(child, 0)[1])
        stop.set()
        for other in others:
            other.join()
        print(statuses)
    """
    assert run_python(code) == "{0}"
