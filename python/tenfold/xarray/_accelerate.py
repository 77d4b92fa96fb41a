"""Puts the routes in place of xarray's own functions, for as long as any block is open."""

import functools
import importlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

import xarray as xr

from tenfold._shared_change import SharedChange
from tenfold.xarray._routes import Hook, Route, hooks

_is_on = ContextVar("tenfold.xarray.accelerate", default=False)


def _put_hooks_in(undo: ExitStack) -> None:
    """All threads share them, and those that are not within a block pass through."""
    for owner, name, route in [_find(hook) for hook in hooks()]:
        undo.callback(setattr, owner, name, original := getattr(owner, name))
        setattr(owner, name, _routed(original, route))


_hooks = SharedChange(_put_hooks_in)


def _find(hook: Hook) -> tuple[Any, str, Route]:
    *owners, name = hook.path.split(".")
    try:
        owner = functools.reduce(getattr, owners, importlib.import_module(hook.module))
        getattr(owner, name)
    except (ImportError, AttributeError) as error:
        raise RuntimeError(
            f"accelerate() cannot work with xarray {xr.__version__}, as it finds no "
            f"{hook.module}.{hook.path}. The .tenfold accessor needs no such hook."
        ) from error
    return owner, name, hook.route


def _routed(original: Callable[..., Any], route: Route) -> Callable[..., Any]:
    @functools.wraps(original)
    def routed(*arguments: Any, **options: Any) -> Any:
        found = route(original, *arguments, **options) if _is_on.get() else NotImplemented
        return original(*arguments, **options) if found is NotImplemented else found

    return routed


@contextmanager
def accelerate() -> Iterator[None]:
    """Within the block, xarray's reductions on this thread are tenfold's.

    Labels and dtypes stay xarray's, and it keeps whatever tenfold cannot do. A lazy result that is
    made within the block is tenfold's wherever it is computed. It is a decorator too.

    >>> with tenfold.xarray.accelerate():
    ...     print(xr.DataArray(np.float32([2e38, 2e38, np.nan])).mean().values)
    2e+38
    """
    _hooks.hold()
    token = _is_on.set(True)
    try:
        yield
    finally:
        _hooks.release()
        _is_on.reset(token)
