"""Says how a call would run, without making it."""

from collections.abc import Callable
from typing import Any

from tenfold import _core, _reductions
from tenfold._hashes import hash_name, hash_tensor
from tenfold._stats import stats
from tenfold._types import ArrayLike, Axis

FUNCTIONS = {name: getattr(_reductions, name) for name in _reductions.__all__}
FUNCTIONS |= {"stats": stats, "hash_tensor": hash_tensor}


def explain(op: Callable[..., Any] | str, x: ArrayLike, axis: Axis = None, **options: Any) -> str:
    """A line that names the route, kernel, loader and threads of `op(x, axis, **options)`.

    `op` is one of tenfold's reductions, `reduce`, `stats` or `hash_tensor`, or its name. The
    arguments are checked, but no element is reduced. The wording may change between releases.

    >>> tenfold.explain(tenfold.sum, np.zeros((4096, 4096), np.float32), 0).split(", ")[0]
    'route: columns'
    """
    name = name_of(op, FUNCTIONS)
    if name == "hash_tensor":
        name = hash_name(options.pop("mode", "xor"))
    return _core.explain(name, {"x": x, "axis": axis, **options})


def name_of(op: object, functions: dict[str, Any]) -> str:
    for name, function in functions.items():
        if op is function or (isinstance(op, str) and op == name):
            return name
    kind = ValueError if isinstance(op, str) or callable(op) else TypeError
    raise kind(f"op: expected tenfold's own {', '.join(functions)} or such a name, got {op!r}")
