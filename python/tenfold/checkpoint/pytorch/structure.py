"""What each kind of unpickled record holds, and under which keys."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..limits import MAX_NAME_BYTES
from .arrays import is_numeric_array
from .keys import is_modest
from .storages import Storage
from .unpickler import Blob, Global, Instance

Keys = tuple[str | int, ...]
_Parts = Iterator[tuple[Keys, Any]]

REBUILD = "torch._utils._rebuild_"
_TENSOR_MAKERS = {
    *(REBUILD + kind for kind in ("tensor", "tensor_v2", "tensor_v3", "meta_tensor_no_storage")),
    "torch.storage._load_from_bytes",
}
# The arguments in which a call passes on its contents, which then need no key of their own.
_WRAPPERS = {
    REBUILD + "parameter": (0,),
    REBUILD + "parameter_with_state": (0, 3),
    REBUILD + "device_tensor_from_cpu_tensor": (0,),
    REBUILD + "device_tensor_from_numpy": (0,),
    "torch.nn.parameter.Parameter": (0,),
    "torch.jit._pickle.restore_type_tag": (0,),
    "torch.jit._pickle.build_tensorlist": (0,),
    "copyreg._reconstructor": (2,),
}
_FROM_TYPE = ("torch._tensor._rebuild_from_type", "torch._tensor._rebuild_from_type_v2")
_MODULE_TABLES = ("_parameters", "_buffers", "_modules")


def is_tensor(node: Any) -> bool:
    if isinstance(node, Instance):
        return node.maker in _TENSOR_MAKERS or is_numeric_array(node)
    return isinstance(node, Storage | np.ndarray)


def parts_of(node: Any) -> _Parts:
    if isinstance(node, dict):
        yield from _entries(node.items())
    elif isinstance(node, list | tuple | set | frozenset):
        yield from (((position,), part) for position, part in enumerate(node))
    elif isinstance(node, Instance):
        yield from _arguments(node.maker, node.args)
        yield from _attributes(node.state)
        yield from _entries((node.items or {}).items())


def _entries(pairs: Iterable[tuple[Any, Any]]) -> _Parts:
    for position, (key, value) in enumerate(pairs):
        if (label := _label(key)) is not None:
            yield (label,), value
        else:  # an optimizer's state, for one, is keyed by tensors
            yield (position, "key"), key
            yield (position, "value"), value


def _label(key: Any) -> str | int | None:
    match key:
        case str():
            return key
        case int() if key.bit_length() <= 64:
            return key
        case float() | bytes() | None:
            return repr(key)
        case Blob(data) if data.size <= MAX_NAME_BYTES:
            return data.tobytes().decode(errors="surrogateescape")
        case tuple() if is_modest(key) and None not in (labels := tuple(map(_label, key))):
            return repr(labels)
    return None


def _attributes(state: Any) -> _Parts:
    match state:
        case {"_parameters": _, "_modules": _}:  # a whole module gets its state dict's names
            for keys, part in _entries(state.items()):
                yield () if keys[0] in _MODULE_TABLES else keys, part
        case (dict() | None as attributes, dict() as slots):
            yield (), attributes
            yield (), slots
        case _:
            yield (), state


def _arguments(maker: str, args: Any) -> _Parts:
    match maker.removeprefix(REBUILD), args:
        case _, (Global() as function, _, tuple(inner), state) if maker in _FROM_TYPE:
            yield (), function(*inner)
            yield from _attributes(state)
        case _, tuple() if maker in _WRAPPERS:
            for position, argument in enumerate(args):
                yield () if position in _WRAPPERS[maker] else (position,), argument
        case "sparse_tensor", (_, (indices, values, size, bool() | None) | (indices, values, size)):
            yield from _named(indices=indices, values=values, size=_sizes(size))
        case "sparse_tensor", (_, (compressed, plain, values, size)):
            yield from _named(compressed_indices=compressed, plain_indices=plain)
            yield from _named(values=values, size=_sizes(size))
        case "nested_tensor", (values, sizes, strides, offsets):
            yield from _named(values=values, sizes=sizes, strides=strides, offsets=offsets)
        case "qtensor", (storage, offset, size, stride, (_, scale, zero_point, *axis), *_):
            yield (), Instance(REBUILD + "tensor", (storage, offset, size, stride))
            numbers = zip(("scale", "zero_point", "axis"), (scale, zero_point, *axis), strict=False)
            yield from _named(**{name: _as_tensor(value) for name, value in numbers})
        case "collections.OrderedDict", (list(pairs),) if all(map(_is_pair, pairs)):  # Python 2
            yield from _entries(pairs)
        case _, (only,):
            yield (), only
        case _:
            yield from parts_of(args)


def _is_pair(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2


def _named(**parts: Any) -> _Parts:
    return _entries(parts.items())


def _sizes(size: Any) -> Any:
    match size:
        case Instance("torch.Size", (sizes,)):
            return _as_tensor(sizes)
    return _as_tensor(size)


def _as_tensor(value: Any) -> Any:
    """Numbers that give a tensor its meaning are listed too, so that its hash covers them."""
    numbers = value if isinstance(value, list | tuple) else [value]
    if all(type(n) is int and n.bit_length() < 64 for n in numbers):
        return np.array(value, np.int64)
    return np.array(value, np.float64) if all(type(n) is float for n in numbers) else value
