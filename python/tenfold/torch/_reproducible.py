"""Switches on the routes for whole models, for one thread."""

from contextlib import ExitStack
from typing import Self

import torch

from tenfold._shared_change import SharedChange
from tenfold._torch_internals import break_graph, never_traced
from tenfold.torch._accelerate import Block
from tenfold.torch._keys import LOWER_KEY, UPPER_KEY, WATCH_KEY
from tenfold.torch._model import kernels
from tenfold.torch._uncovered import Listener


def _prepare(undo: ExitStack) -> None:
    """Compiled code and torch's fused transformer layer hide their ops from the dispatcher. torch
    can only switch them off for the whole process."""
    kernels.register()
    attention = torch.backends.mha
    undo.enter_context(torch.compiler.set_stance("force_eager"))
    undo.callback(attention.set_fastpath_enabled, attention.get_fastpath_enabled())
    attention.set_fastpath_enabled(False)


_unfused = SharedChange(_prepare)


class reproducible(Block):
    """Within the block, a model gives each token the same bits alone or in any batch, with any
    padding, with or without a cache, and on any threads and instruction set.

    `uncovered` has the names of the ops that ran and may break that. With `strict`, the first one
    raises RuntimeError. It is a decorator too, as `accelerate` is.

    >>> layer, batch = torch.nn.Linear(64, 8), torch.randn(32, 64)
    >>> with tenfold.torch.reproducible(strict=True):
    ...     print(torch.equal(layer(batch)[3], layer(batch[3])))
    True
    """

    def __init__(self, strict: bool = False) -> None:
        listener = Listener(strict)
        super().__init__((UPPER_KEY, WATCH_KEY, LOWER_KEY), listener)
        self.uncovered = listener.uncovered

    @never_traced
    def __enter__(self) -> Self:
        break_graph()
        _unfused.hold()
        self._open()
        return self

    @never_traced
    def __exit__(self, *_: object) -> None:
        self._close()
        _unfused.release()
