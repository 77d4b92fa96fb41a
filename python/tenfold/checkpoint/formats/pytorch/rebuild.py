"""Turn the unpickled record of a tensor into a view of the file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from tenfold.checkpoint.errors import FormatError, about_tensor, quote
from tenfold.checkpoint.storage.stores import Store, note_sharing
from tenfold.checkpoint.tensors.corrections import from_big_endian, from_lazy_signs
from tenfold.checkpoint.tensors.element_types import COMPUTABLE_TYPES, ElementType, type_named
from tenfold.checkpoint.tensors.geometry import are_sizes, byte_count, byte_strides, checked_shape
from tenfold.checkpoint.tensors.numpy_types import type_of
from tenfold.checkpoint.tensors.scaling import Scaling, by_channel
from tenfold.checkpoint.tensors.tensor import Entry, Tensor, Unreadable

from .arrays import is_listed_array, rebuild_array
from .naming import Named
from .records import Global, Instance
from .storages import Storage
from .structure import QUANTIZED, REBUILD, WITH_MASK


@dataclass(frozen=True)
class Rebuilder:
    path: Path
    stores: Mapping[str, Store]
    key_prefix: str = ""
    is_big_endian: bool = False

    def rebuild(self, records: Iterable[Named]) -> list[Entry]:
        entries = []
        for name, record, is_structure in records:
            try:
                entry = self._entry(name, record)
            except (FormatError, UnicodeError) as error:
                raise about_tensor(name, error) from None
            if is_structure and isinstance(entry, Tensor):
                entry = replace(entry, is_structure=True)
            entries.append(entry)
        note_sharing(entry.store for entry in entries if isinstance(entry, Tensor))
        return entries

    def _entry(self, name: str, record: Any) -> Entry:
        if isinstance(record, np.ndarray):
            data = record.reshape(-1).view(np.uint8)
            return Tensor(name, type_of(record.dtype), record.shape, data.size, data)
        if isinstance(record, Storage):
            length = record.window[1] if record.window else record.nbytes // record.element.size
            return self._view(name, record, record.element, (0, [length], [1]), {})
        if not isinstance(record, Instance):
            raise FormatError(f"expected a tensor, got {quote(record)}")
        if is_listed_array(record):
            return rebuild_array(name, record, self.path)
        if record.maker == QUANTIZED:
            return self._quantized(name, *record.args)
        if record.maker == WITH_MASK:
            array, mask = (rebuild_array(name, part, self.path) for part in record.args)
            return replace(array, mask=mask) if array.element.fields is None else array
        match record.maker.removeprefix(REBUILD), record.args:
            case "tensor" | "tensor_v2", (Storage() as storage, offset, shape, steps, *rest):
                element, flags = storage.element, rest[2:]
            case "tensor_v3", (Storage() as storage, offset, shape, steps, _, _, Global(t), *flags):
                if not (named := type_named(t.removeprefix("torch."))):
                    return Unreadable(name, f"the size of its type, {quote(t)}, is unknown")
                element = named
            case "meta_tensor_no_storage", _:
                return Unreadable(name, "it was on the meta device, so no data was saved")
            case _:
                raise FormatError(f"bad arguments for {quote(record.maker)}")
        signs = flags[0] if flags and isinstance(flags[0], dict) else {}
        return self._view(name, storage, element, (offset, shape, steps), signs)

    def _quantized(self, name: str, integers: Any, scale: Any, zero: Any, axis: Any) -> Entry:
        tensor, scales, zeros = (self._entry(name, part) for part in (integers, scale, zero))
        if not isinstance(tensor, Tensor) or not (element := _with_values(tensor.dtype)):
            return tensor
        if axis is not None and not (type(axis) is int and 0 <= axis < len(tensor.shape)):
            raise FormatError(f"bad axis {quote(axis)} for its scales")
        channels = () if axis is None else (tensor.shape[axis],)
        factors = _factors(scales, channels), _factors(zeros, channels)
        scaling = Scaling(*factors, *by_channel(tensor.shape, axis), dtype="float64")
        return replace(tensor, element=element, scaling=scaling)

    def _view(
        self,
        name: str,
        storage: Storage,
        element: ElementType,
        placement: tuple[Any, Any, Any],
        signs: Mapping[str, Any],
    ) -> Entry:
        if element.packed:
            return Unreadable(name, f"tensors of {element.name} are not supported")
        first, shape, steps = placement
        shape = checked_shape(shape)
        if not are_sizes([first]) or not are_sizes(steps) or len(steps) != len(shape):
            raise FormatError(f"bad offset {quote(first)} or strides {quote(steps)}")
        first += storage.window[0] if storage.window else 0
        store, nbytes = self._store(storage), byte_count(shape, element)
        last = first + sum((size - 1) * step for size, step in zip(shape, steps, strict=True))
        if nbytes and (last + 1) * element.size > store.size:
            raise FormatError(f"shape {quote(shape)} runs past its storage of {store.size} bytes")

        corrections = from_big_endian(element) if self.is_big_endian else ()
        if signs:
            negated, conjugated = bool(signs.get("neg")), bool(signs.get("conj"))
            corrections += from_lazy_signs(element, negated=negated, conjugated=conjugated)
        offset, strides = first * element.size, byte_strides(shape, steps, element)
        return Tensor(name, element, shape, nbytes, store, offset, strides, corrections)

    def _store(self, storage: Storage) -> Store:
        store = self.stores.get(self.key_prefix + storage.key)
        if store is None:
            raise FormatError(f"its storage {quote(storage.key)} is missing")
        if store.size != storage.nbytes:
            raise FormatError(
                f"its storage has {store.size} bytes, not {storage.nbytes} as declared"
            )
        return store


@cache
def _with_values(name: str) -> ElementType | None:
    """A quantised type that decodes to its integers, which a `Scaling` then turns into values."""
    integers = COMPUTABLE_TYPES.get(name[1:]) if name.startswith("q") else None
    return integers and replace(integers, name=name)


def _factors(entry: Entry, shape: tuple[int, ...]) -> Tensor:
    is_plain = isinstance(entry, Tensor) and entry.dtype in COMPUTABLE_TYPES
    if not isinstance(entry, Tensor) or not is_plain or entry.element.kind == "complex":
        raise FormatError("its scale or its zero point is not made of real numbers")
    if entry.shape != shape:
        raise FormatError(f"its scale or zero point has shape {entry.shape}, not {shape}")
    return entry
