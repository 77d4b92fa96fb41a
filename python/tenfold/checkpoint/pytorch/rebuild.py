"""Turn the unpickled record of a tensor into a view of the file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..corrections import from_big_endian, from_lazy_signs
from ..element_types import ElementType, type_named, type_of
from ..errors import FormatError, about_tensor, quote
from ..geometry import are_sizes, byte_count, byte_strides, checked_shape
from ..limits import MAX_EXPANDED_BYTES
from ..stores import Store
from ..tensor import Entry, Tensor, Unreadable
from .arrays import is_numeric_array, rebuild_array
from .storages import Storage
from .structure import REBUILD
from .unpickler import Global, Instance


@dataclass(frozen=True)
class Rebuilder:
    path: Path
    stores: Mapping[str, Store]
    key_prefix: str = ""
    is_big_endian: bool = False

    def rebuild(self, records: Iterable[tuple[str, Any]]) -> list[Entry]:
        entries = []
        for name, record in records:
            try:
                entries.append(self._entry(name, record))
            except (FormatError, UnicodeError) as error:
                raise about_tensor(name, error) from None
        return entries

    def _entry(self, name: str, record: Storage | Instance | np.ndarray[Any, Any]) -> Entry:
        if isinstance(record, np.ndarray):
            data = record.reshape(-1).view(np.uint8)
            return Tensor(name, type_of(record.dtype), record.shape, data.size, data)
        if isinstance(record, Storage):
            length = record.window[1] if record.window else record.nbytes // record.element.size
            return self._view(name, record, record.element, (0, [length], [1]), {})
        if is_numeric_array(record):
            return rebuild_array(name, record, self.path)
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
        if nbytes > max(store.size, MAX_EXPANDED_BYTES):
            cause = f"it expands its storage to {nbytes} bytes, over the limit of "
            return Unreadable(name, cause + str(MAX_EXPANDED_BYTES))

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
