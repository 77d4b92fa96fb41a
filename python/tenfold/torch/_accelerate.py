"""Switches the routes on, for one thread."""

import inspect
import threading
import types
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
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
from tenfold.torch import _kernels, _uncovered  # noqa: F401 (importing the first registers them)
from tenfold.torch._keys import UPPER_KEY, included_keys, with_keys
from tenfold.torch._uncovered import Listener


@dataclass(slots=True, eq=False)
class _Blocks:
    """Those that a thread has open. They are counted, since generators end theirs in any order."""

    counts: Counter[Any] = field(default_factory=Counter)  # by key
    # Whether each key was on before the first block. Autograd's threads inherit keys that way.
    was_on: dict[Any, bool] = field(default_factory=dict)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.blocks = _Blocks()


_thread = _Thread()


class Block(AbstractContextManager[Any]):
    """Adds dispatch keys to this thread's calls while it is open."""

    def __init__(self, keys: tuple[Any, ...], listener: Listener | None = None) -> None:
        self._keys = keys
        self._listener = listener
        self._entered: list[tuple[_Blocks, list[Listener]]] = []

    def _open(self) -> None:
        blocks, listeners = _thread.blocks, _uncovered.thread.listeners
        for key in self._keys:
            if not blocks.counts[key]:
                blocks.was_on[key] = is_included(key)
            blocks.counts[key] += 1
            set_included(key, True)
        if self._listener:
            listeners.append(self._listener)
        self._entered.append((blocks, listeners))

    def _close(self) -> None:
        own = _thread.blocks
        # A generator may end on another thread than it began on, whose blocks this is not among.
        entered = self._entered.copy()  # the threads that call a decorated function share the list
        entry = next((each for each in entered if each[0] is own), entered[-1])
        self._entered.remove(entry)
        blocks, listeners = entry
        if self._listener:
            listeners.remove(self._listener)
        for key in self._keys:
            blocks.counts[key] -= 1
            if blocks is own and not blocks.counts[key]:
                set_included(key, blocks.was_on[key])

    def __call__(self, function: Function) -> Function:
        def plain(*arguments: Any, **options: Any) -> Any:
            with self:
                return function(*arguments, **options)

        def generator(*arguments: Any, **options: Any) -> Generator[Any, Any, Any]:
            return (yield from _each_step(self, function(*arguments, **options)))

        async def coroutine(*arguments: Any, **options: Any) -> Any:
            return await _each_step(self, function(*arguments, **options))

        async def async_generator(*arguments: Any, **options: Any) -> AsyncGenerator[Any, Any]:
            body = function(*arguments, **options)
            step = body.asend(None)
            while True:
                try:
                    item = await _each_step(self, step)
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


class accelerate(Block):
    """Within the block, this thread's torch reductions are tenfold's.

    As a decorator it covers the body of a function, a generator or an `async def`, and nothing that
    runs while one of those is suspended. Arguments, result types and errors stay torch's, and torch
    keeps whatever tenfold cannot do.

    >>> with tenfold.torch.accelerate():
    ...     print(torch.tensor([3e20, 4e20]).norm())
    tensor(5.0000e+20)
    """

    def __init__(self) -> None:
        super().__init__((UPPER_KEY,))

    @never_traced
    def __enter__(self) -> None:
        break_graph()
        self._open()

    @never_traced
    def __exit__(self, *_: object) -> None:
        self._close()


@types.coroutine
def _each_step(block: Block, body: Any) -> Generator[Any, Any, Any]:
    """Runs a generator or a coroutine, with a block around each stretch between its suspensions."""
    resume, value = body.send, None
    while True:
        try:
            with block:
                item = resume(value)
        except StopIteration as stop:
            return stop.value
        try:
            resume, value = body.send, (yield item)
        except BaseException as error:
            resume, value = body.throw, error


def _as_now(function: Callable[..., Any]) -> Callable[..., Any]:
    """Whenever it is called, it is within the blocks that this thread is within now."""
    keys, listeners = included_keys(), list(_uncovered.thread.listeners)

    def again(*arguments: Any, **options: Any) -> Any:
        before = _thread.blocks, _uncovered.thread.listeners
        _thread.blocks, _uncovered.thread.listeners = _Blocks(), list(listeners)
        try:
            with with_keys(keys):
                return function(*arguments, **options)
        finally:
            _thread.blocks, _uncovered.thread.listeners = before

    return again


wrap_recomputations(_as_now)
