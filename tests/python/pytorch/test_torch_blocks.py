"""Where accelerate() is on: in generators, coroutines and checkpoints. And whose errors show."""

import asyncio
import inspect
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch.utils.checkpoint import checkpoint

import tenfold
from support import run_python
from tenfold.torch import accelerate


def is_on():
    """torch's own sum overflows on the way."""
    return torch.tensor([3e38, 3e38]).mean().isfinite().item()


def test_the_probe():
    with accelerate():
        assert is_on()
    assert not is_on()


def test_a_decorated_generator():
    seen = []

    @accelerate()
    def steps():
        try:
            try:
                seen.append((yield is_on()))
                yield is_on()
            except KeyError:
                yield is_on()
            return is_on()
        finally:
            seen.append(is_on())

    assert inspect.isgeneratorfunction(steps)
    running = steps()
    assert [next(running), is_on(), running.send(7), running.throw(KeyError())] == [1, 0, 1, 1]
    with pytest.raises(StopIteration, match="True"):
        next(running)
    unfinished = steps()
    next(unfinished)
    unfinished.close()
    assert seen == [7, True, True]
    assert not is_on()


def test_decorated_coroutines_leave_other_tasks_alone():
    seen = []

    async def watch(name):
        for _ in range(3):
            await asyncio.sleep(0)
            seen.append((name, is_on()))
        return name

    @accelerate()
    async def stream():
        try:
            yield await watch("stream")
            yield "never asked for"
        finally:
            await watch("closing")

    async def consume():
        items = stream()
        assert (await anext(items), is_on()) == ("stream", False)
        await items.aclose()
        assert len([item async for item in stream()]) == 2

    async def main():
        forever = asyncio.create_task(accelerate()(asyncio.sleep)(1000))
        names = await asyncio.gather(accelerate()(watch)("inside"), watch("outside"), consume())
        forever.cancel()
        with pytest.raises(asyncio.CancelledError):
            await forever
        return names

    assert inspect.iscoroutinefunction(accelerate()(watch)) and inspect.isasyncgenfunction(stream)
    assert asyncio.run(main()) == ["inside", "outside", None]
    assert set(seen) == {("inside", True), ("outside", False), ("stream", True), ("closing", True)}


def holding_a_block():
    with accelerate():
        yield


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_blocks_may_end_in_any_order(order):
    generators = holding_a_block(), holding_a_block()
    for each in generators:
        next(each)
    generators[order[0]].close()
    assert is_on()
    generators[order[1]].close()
    assert not is_on()


def test_a_block_that_began_on_another_thread_does_not_end_this_ones():
    generator = holding_a_block()
    other = threading.Thread(target=next, args=(generator,))
    other.start()
    other.join()
    with accelerate():
        generator.close()
        assert is_on()
    assert not is_on()


@pytest.mark.parametrize("use_reentrant", [False, True])
@pytest.mark.parametrize("forward_on", [False, True])
def test_a_checkpoint_is_recomputed_as_it_first_ran(use_reentrant, forward_on):
    means = []

    def layer(x):
        means.append(x.mean(-1, keepdim=True).detach())
        with accelerate():
            x = x * x.sum()
        assert is_on() == forward_on
        return x * means[-1]

    x = torch.randn(70, 3000, generator=torch.Generator().manual_seed(0), requires_grad=True)
    run = lambda: checkpoint(layer, x, use_reentrant=use_reentrant)  # noqa: E731
    result = accelerate()(run)() if forward_on else run()
    backward = lambda: (result.backward(torch.ones_like(x)), is_on())[1]  # noqa: E731
    assert (backward() if forward_on else accelerate()(backward)()) != forward_on
    assert len(means) == 2 and torch.equal(*means)
    assert torch.equal(means[0][:, 0], tenfold.mean(x.detach(), 1)) == forward_on


def test_tenfolds_own_errors_are_raised():
    code = """
        import torch, tenfold.torch

        x = torch.ones(2, 3)
        for call in (x.sum, x.var, lambda: torch.sum(x, 0, out=torch.empty(3)),
                     x.clone().requires_grad_().norm):
            try:
                with tenfold.torch.accelerate():
                    call()
            except ValueError as error:
                print(str(error).split(":")[0])
    """
    assert run_python(code, TENFOLD_ISA="avx-2").split() == ["TENFOLD_ISA"] * 4


def test_one_module_has_all_of_torchs_private_api():
    private = re.compile(r"\b(torch[\w.]*|forward_ad|overload|x)\._[A-Za-z]|from torch\S* import _")
    package = Path(tenfold.__file__).parent
    users = {
        path.name
        for path in package.rglob("*.py")
        if "checkpoint" not in path.parts  # which names torch's classes only as text
        and private.search(
            re.sub(r"tenfold\.torch|x\._(meta|entries)", "", path.read_text("utf-8"))
        )
    }
    assert users == {"_torch_internals.py"}


def test_threads_that_share_a_decorated_function_each_end_their_own_block():
    pause = accelerate()(time.sleep)

    def is_left_on(_):
        for _ in range(500):
            pause(0)
        return is_on()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(32) as pool:
            assert not any(pool.map(is_left_on, range(32)))
    finally:
        sys.setswitchinterval(interval)
