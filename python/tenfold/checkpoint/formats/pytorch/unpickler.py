"""Read a pickle into inert records of what it asks for. Nothing is imported or called."""

import _compat_pickle
import io
import pickle
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

from tenfold.checkpoint.errors import FormatError, first_line
from tenfold.checkpoint.formats.table import JOBLIB, unreadable
from tenfold.checkpoint.limits import MAX_NAME_BYTES
from tenfold.checkpoint.storage.bytes_file import open_bytes
from tenfold.checkpoint.storage.stores import Bytes

from .calls import call, new
from .keys import is_modest
from .records import Blob, Global, Instance

_RENAMED_MODULES = {
    **_compat_pickle.IMPORT_MAPPING,  # protocol 2 uses Python 2's names
    "numpy._core.multiarray": "numpy.core.multiarray",
    "numpy._core.numeric": "numpy.core.numeric",
    "torch.tensor": "torch._tensor",
}
_MAX_COPIED_BYTES = 512
_STANDARD_OPCODES: dict[int, Callable[[Any], None]] = pickle._Unpickler.dispatch


class Pickled(NamedTuple):
    root: Any
    loose: list[Any]
    """What it built, but did not put in the root: a class's attributes, for one."""
    rest: Bytes
    """The bytes after it."""


def unpickle(data: Bytes, resolve: Callable[[Any], object]) -> Pickled:
    """The first pickle in `data`. `resolve` gets each persistent id."""
    file = open_bytes(data)
    try:
        unpickler = _Unpickler(data, file, resolve)
        return Pickled(unpickler.load(), unpickler.loose, data[file.tell() :])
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
        self.loose: list[Any] = []

    def find_class(self, module: str, name: str) -> Global | Instance:
        if module.endswith("joblib.numpy_pickle"):  # its arrays lie raw between the opcodes
            raise unreadable(JOBLIB)
        module, name = _compat_pickle.NAME_MAPPING.get((module, name), (module, name))
        dotted = f"{_RENAMED_MODULES.get(module, module)}.{name}"
        # dill names a module's variables in this way, and then adds to them.
        return Instance(dotted, ()) if name in ("__main__", "__dict__") else Global(dotted)

    def persistent_load(self, pid: Any) -> object:
        return self._resolve(pid)

    def _reduce(self) -> None:
        args = self.stack.pop()
        self._instantiate(self.stack.pop(), args)

    def _instantiate(self, function: Any, args: Any) -> None:
        if type(args) not in (tuple, list):
            raise pickle.UnpicklingError("arguments that are not a tuple")
        self.stack.append(call(self._class(function), tuple(args)))

    def _new_object(self, has_keywords: bool) -> None:
        keywords = self.stack.pop() if has_keywords else None
        args = self.stack.pop()
        self.stack[-1] = new(self._class(self.stack[-1]), (*args, keywords) if keywords else args)

    def _class(self, kind: Any) -> Any:
        if isinstance(kind, Instance):
            self.loose.append(kind)
        elif not isinstance(kind, Global):
            raise pickle.UnpicklingError("a class or function was expected")
        return kind

    def _build(self) -> None:
        state = self.stack.pop()
        match self.stack[-1]:
            case Instance(state=None) as target:
                target.state = state
            case Instance() | Global():  # a module, if it is a name
                self.loose.append(state)
            case _:
                raise pickle.UnpicklingError("state for something that is not an object")

    def _pop(self) -> None:
        self.loose += self.stack[-1:]
        _STANDARD_OPCODES[pickle.POP[0]](self)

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
        pickle.REDUCE[0]: _reduce,
        pickle.POP[0]: _pop,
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
