"""Switches the routes on, for one thread."""

import inspect
import threading
import types
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import dataclass
from functools import wraps
from typing import Any, cast

from tenfold._torch_internals import (
    Function,
    break_graph,
    is_included,
    never_traced,
    set_included,
    wrap_recomputations,
)
from tenfold.torch import _kernels  # noqa: F401 (importing it registers them)
from tenfold.torch._keys import UPPER_KEY


@dataclass(slots=True, eq=False)
class _Blocks:
    """Those that a thread has open. They are counted, since generators end theirs in any order."""

    count: int = 0
    was_on: bool = False  # before the first; autograd's threads inherit the key without a block


class _Thread(threading.local):
    def __init__(self) -> None:
        self.blocks = _Blocks()


_thread = _Thread()


class accelerate:
    """Within the block, this thread's torch reductions are tenfold's.

    As a decorator it covers the body of a function, a generator or an `async def`, and nothing that
    runs while one of those is suspended. Arguments, result types and errors stay torch's, and torch
    keeps whatever tenfold cannot do.
    """

    def __init__(self) -> None:
        self._entered: list[_Blocks] = []

    @never_traced
    def __enter__(self) -> None:
        break_graph()
        blocks = _thread.blocks
        if not blocks.count:
            blocks.was_on = is_included(UPPER_KEY)
        blocks.count += 1
        self._entered.append(blocks)
        set_included(UPPER_KEY, True)

    @never_traced
    def __exit__(self, *_: object) -> None:
        own = _thread.blocks
        # A generator may end on another thread than it began on, whose blocks this is not among.
        blocks = own if own in self._entered else self._entered[-1]
        self._entered.remove(blocks)
        blocks.count -= 1
        if blocks is own and not blocks.count:
            set_included(UPPER_KEY, blocks.was_on)

    def __call__(self, function: Function) -> Function:
        def plain(*arguments: Any, **options: Any) -> Any:
            with accelerate():
                return function(*arguments, **options)

        def generator(*arguments: Any, **options: Any) -> Generator[Any, Any, Any]:
            return (yield from _each_step(function(*arguments, **options)))

        async def coroutine(*arguments: Any, **options: Any) -> Any:
            return await _each_step(function(*arguments, **options))

        async def async_generator(*arguments: Any, **options: Any) -> AsyncGenerator[Any, Any]:
            body = function(*arguments, **options)
            step = body.asend(None)
            while True:
                try:
                    item = await _each_step(step)
                except StopAsyncIteration:
                    return
                try:
                    step = body.asend((yield item))
                except BaseException as error:
                    step = body.athrow(error)

        wrapper: Callable[..., Any] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isasyncgenfunction(function):
            wrapper = async_generator
        return cast(Function, wraps(function)(wrapper))


@types.coroutine
def _each_step(body: Any) -> Generator[Any, Any, Any]:
    """Runs a generator or a coroutine, with a block around each stretch between its suspensions."""
    resume, value = body.send, None
    while True:
        try:
            with accelerate():
                item = resume(value)
        except StopIteration as stop:
            return stop.value
        try:
            resume, value = body.send, (yield item)
        except BaseException as error:
            resume, value = body.throw, error


def _as_now(function: Callable[..., Any]) -> Callable[..., Any]:
    """Whenever it is called, it is accelerated if this thread is now, and not otherwise."""
    is_on = is_included(UPPER_KEY)

    def again(*arguments: Any, **options: Any) -> Any:
        blocks, was_on = _thread.blocks, is_included(UPPER_KEY)
        _thread.blocks = _Blocks()
        set_included(UPPER_KEY, is_on)
        try:
            return function(*arguments, **options)
        finally:
            _thread.blocks = blocks
            set_included(UPPER_KEY, was_on)

    return again


wrap_recomputations(_as_now)
