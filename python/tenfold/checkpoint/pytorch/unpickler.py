"""Read a pickle into inert records of what it asks for. Nothing is imported or called."""

import _compat_pickle
import io
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar

from ..errors import FormatError, first_line, quote
from ..files import open_bytes
from ..limits import MAX_NAME_BYTES
from ..stores import Bytes
from .calls import rebuilds_data
from .keys import is_modest

_RENAMED_MODULES = {
    **_compat_pickle.IMPORT_MAPPING,  # protocol 2 uses Python 2's names
    "numpy._core.multiarray": "numpy.core.multiarray",
    "numpy._core.numeric": "numpy.core.numeric",
    "torch.tensor": "torch._tensor",
}
_MAX_COPIED_BYTES = 512
_STANDARD_OPCODES: dict[int, Callable[[Any], None]] = pickle._Unpickler.dispatch


@dataclass(frozen=True, slots=True)
class Global:
    """A function, class or constant, by its dotted name."""

    name: str

    def __call__(self, *args: Any) -> "Instance":
        if not rebuilds_data(self.name):
            raise FormatError(f"its pickle wants to run code: it calls {quote(self.name)}")
        return Instance(self.name, args)


@dataclass(slots=True, eq=False, repr=False)
class Instance:
    """What `maker(*args)` would return, and what the pickle then puts in it."""

    maker: str
    args: tuple[Any, ...]
    state: Any = None
    items: dict[Any, Any] | None = None

    def __call__(self, *args: Any) -> None:
        raise FormatError(f"its pickle wants to run code: it calls a result of {quote(self.maker)}")

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.items is None:
            self.items = {}
        self.items[key] = value

    def append(self, value: Any) -> None:
        self[len(self.items or ())] = value

    def extend(self, values: Iterable[Any]) -> None:
        for value in values:
            self.append(value)


@dataclass(frozen=True, slots=True, eq=False)
class Blob:
    """A long string or run of bytes, left in the file: it may be a whole NumPy array."""

    data: Bytes
    is_text: bool


def unpickle(data: Bytes, resolve: Callable[[Any], object]) -> tuple[Any, Bytes]:
    """The first pickle in `data`, and the bytes after it. `resolve` gets each persistent id."""
    file = open_bytes(data)
    try:
        return _Unpickler(data, file, resolve).load(), data[file.tell() :]
    except (FormatError, MemoryError):
        raise
    except Exception as error:  # pickle documents that damage can raise anything
        if file.tell() >= data.size:
            raise FormatError("truncated or damaged: its pickle is cut short") from None
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise FormatError(f"its pickle is damaged ({cause})") from None


class _Memo(list[Any]):
    """Picklers number objects in order, and a list takes a tenth of the memory of a dict."""

    def __setitem__(self, index: Any, value: Any) -> None:
        if index == len(self):
            self.append(value)
        elif index == 1 and not self:  # Python 2 began at 1
            self.extend((None, value))
        else:
            super().__setitem__(index, value)


class _Unpickler(pickle._Unpickler):
    """The standard library's unpickler in Python: that in C cannot have its opcodes replaced."""

    stack: list[Any]

    def __init__(
        self, data: Bytes, file: "io.BufferedReader[Any]", resolve: Callable[[Any], object]
    ) -> None:
        reader = SimpleNamespace(read=file.read, readline=partial(file.readline, MAX_NAME_BYTES))
        super().__init__(reader, encoding="utf-8", errors="surrogateescape")
        self._data, self._file, self._resolve = data, file, resolve
        self.memo = _Memo()

    def find_class(self, module: str, name: str) -> Global:
        module, name = _compat_pickle.NAME_MAPPING.get((module, name), (module, name))
        return Global(f"{_RENAMED_MODULES.get(module, module)}.{name}")

    def persistent_load(self, pid: Any) -> object:
        return self._resolve(pid)

    def _new_object(self, has_keywords: bool) -> None:
        keywords = self.stack.pop() if has_keywords else None
        args = self.stack.pop()
        self.stack[-1] = Instance(self.stack[-1].name, (*args, keywords) if keywords else args)

    def _build(self) -> None:
        state = self.stack.pop()
        if not isinstance(self.stack[-1], Instance):
            raise pickle.UnpicklingError("state for something that is not an object")
        self.stack[-1].state = state

    def _skip_frame_length(self) -> None:
        self._file.read(8)  # frames are only for buffering, which would hide a Blob's position

    def _string(self, length_size: int, is_text: bool, errors: str | None) -> None:
        length = int.from_bytes(self._file.read(length_size), "little")
        if length > _MAX_COPIED_BYTES:
            end = self._file.seek(min(length, self._data.size), io.SEEK_CUR)
            self.stack.append(Blob(self._data[end - length : end], is_text))
        else:
            data = self._file.read(length)
            self.stack.append(data.decode("utf-8", errors) if errors else data)

    def _long_integer(self) -> None:
        length = int.from_bytes(self._file.read(4), "little")
        data = self._file.read(min(length, self._data.size))  # read() allocates what it is asked
        self.stack.append(int.from_bytes(data, "little", signed=True))

    def _with_keys(self, opcode: bytes, keys: slice) -> None:
        """For an opcode that hashes these items of the stack, which starts at the last mark."""
        if not all(is_modest(key) for key in self.stack[keys] if type(key) is tuple):
            raise FormatError("its pickle has a key that is too large or nested too deeply")
        _STANDARD_OPCODES[opcode[0]](self)

    _text = partial(_string, is_text=True, errors="surrogatepass")
    _bytes = partial(_string, is_text=False, errors=None)
    dispatch: ClassVar[dict[int, Callable[[Any], None]]] = {
        **_STANDARD_OPCODES,
        pickle.NEWOBJ[0]: partial(_new_object, has_keywords=False),
        pickle.NEWOBJ_EX[0]: partial(_new_object, has_keywords=True),
        pickle.BUILD[0]: _build,
        pickle.FRAME[0]: _skip_frame_length,
        pickle.LONG4[0]: _long_integer,
        pickle.SETITEM[0]: partial(_with_keys, opcode=pickle.SETITEM, keys=slice(-2, -1)),
        pickle.SETITEMS[0]: partial(_with_keys, opcode=pickle.SETITEMS, keys=slice(0, None, 2)),
        pickle.DICT[0]: partial(_with_keys, opcode=pickle.DICT, keys=slice(0, None, 2)),
        pickle.ADDITEMS[0]: partial(_with_keys, opcode=pickle.ADDITEMS, keys=slice(None)),
        pickle.FROZENSET[0]: partial(_with_keys, opcode=pickle.FROZENSET, keys=slice(None)),
        pickle.BINUNICODE[0]: partial(_text, length_size=4),
        pickle.BINUNICODE8[0]: partial(_text, length_size=8),
        pickle.BINBYTES[0]: partial(_bytes, length_size=4),
        pickle.BINBYTES8[0]: partial(_bytes, length_size=8),
        pickle.BYTEARRAY8[0]: partial(_bytes, length_size=8),
        pickle.BINSTRING[0]: partial(_bytes, length_size=4, errors="surrogateescape"),
    }
