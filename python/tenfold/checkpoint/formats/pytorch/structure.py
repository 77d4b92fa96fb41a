"""What each kind of unpickled record holds, and under which keys."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tenfold.checkpoint.limits import MAX_NAME_BYTES

from .arrays import MASKED, is_listed_array, split_masked
from .calls import WITH_ATTRIBUTES
from .keys import is_modest
from .records import Blob, Instance
from .storages import Storage

Keys = tuple[str | int, ...]
_Parts = Iterator[tuple[Keys, Any]]

REBUILD = "torch._utils._rebuild_"
QUANTIZED = "a quantised tensor"
"""The maker of a record whose arguments are the integers, the scale, the zero and any axis."""
WITH_MASK = "an array with a mask"
"""The same, for the data and the mask."""
_TENSOR_MAKERS = {
    QUANTIZED,
    WITH_MASK,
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
_JAGGED = "torch.nested._internal.nested_tensor._rebuild_njt"
_MODULE_TABLES = ("_parameters", "_buffers", "_modules")


class Structural(str):
    """The key of a part that says where a tensor's values are, or what they mean."""


def is_tensor(node: Any) -> bool:
    if isinstance(node, Instance):
        return node.maker in _TENSOR_MAKERS or is_listed_array(node)
    return isinstance(node, Storage | np.ndarray)


def parts_of(node: Any) -> _Parts:
    if isinstance(node, dict):
        yield from _entries(node.items())
    elif isinstance(node, list | tuple | set | frozenset):
        yield from (((position,), part) for position, part in enumerate(node))
    elif isinstance(node, Instance):
        yield from _parts_of_object(node)


def _parts_of_object(node: Instance) -> _Parts:
    if node.maker == MASKED:
        data, mask = split_masked(node)
        yield (), data if mask is None else Instance(WITH_MASK, (data, mask))
        yield from _structural(mask=mask)
    elif node.maker.startswith("scipy.sparse.") and isinstance(node.state, dict):
        for (key, *rest), part in _entries(node.state.items()):
            yield (key if key == "data" else Structural(key), *rest), part
    elif node.maker == WITH_ATTRIBUTES and getattr(node.args[0], "maker", None) == _JAGGED:
        yield (), node.args[0]  # its attributes repeat its parts
    else:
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
        case _, tuple() if maker in _WRAPPERS:
            for position, argument in enumerate(args):
                yield () if position in _WRAPPERS[maker] else (position,), argument
        case "sparse_tensor", (_, (indices, values, size, bool() | None) | (indices, values, size)):
            yield ("values",), values
            yield from _structural(indices=indices, size=_sizes(size))
        case "sparse_tensor", (_, (compressed, plain, values, size)):
            yield ("values",), values
            yield from _structural(compressed_indices=compressed, plain_indices=plain)
            yield from _structural(size=_sizes(size))
        case "nested_tensor", (values, sizes, strides, offsets):
            yield ("values",), values
            yield from _structural(sizes=sizes, strides=strides, offsets=offsets)
        case _, ({"values": values, "offsets": offsets, **rest},) if maker == _JAGGED:
            yield ("values",), values
            yield from _structural(offsets=offsets, lengths=rest.get("lengths"))
        case "qtensor", (storage, offset, size, stride, (_, scale, zero_point, *axis), *_):
            integers = Instance(REBUILD + "tensor", (storage, offset, size, stride))
            scale, zero_point = _as_tensor(scale), _as_tensor(zero_point)
            yield (), Instance(QUANTIZED, (integers, scale, zero_point, axis[0] if axis else None))
            yield from _structural(scale=scale, zero_point=zero_point)
            yield from _structural(axis=_as_tensor(axis[0]) if axis else None)
        case "tensordict._reductions._make_td", (_, {"_tensordict": entries, **rest}):
            yield (), entries
            yield (), rest
        case "collections.OrderedDict", (list(pairs),) if all(map(_is_pair, pairs)):  # Python 2
            yield from _entries(pairs)
        case _, (only,):
            yield (), only
        case _:
            yield from parts_of(args)


def _is_pair(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2


def _structural(**parts: Any) -> _Parts:
    return (((Structural(key),), part) for key, part in parts.items())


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
