"""Which calls in a pickle only rebuild data, and which mean that it wants to run code.

No call is ever made, so this decides only whether a file is refused.
"""

import builtins
import re
import sys
from functools import lru_cache
from typing import Any

from tenfold.checkpoint.errors import FormatError, quote

from .records import Global, Instance

_REBUILDS_DATA = re.compile(
    r"""
    builtins\.(bool|bytearray|bytes|complex|dict|float|frozenset|getattr|int|list|object
              |range|set|slice|str|tuple|type|[A-Z]\w*(Error|Warning)|Exception)
    | (argparse|collections|decimal|fractions|ipaddress|pathlib|pathlib\._local|uuid)\.[A-Z]\w+
    | collections\.(defaultdict|deque) | datetime\.\w+ | time\.struct_time
    | zoneinfo\.ZoneInfo(\._unpickle)? | pytz\.(_p|_UTC) | tblib\.\w+\.unpickle_traceback
    | _codecs\.encode | array\.(array|_array_reconstructor)
    | copyreg\.(__newobj__|__newobj_ex__) | itertools\.(count|cycle|repeat)
    | functools\.partial | _?operator\.(getitem|itemgetter|attrgetter)
    | logging\.getLogger | random\.Random | re\.(_compile|RegexFlag)
    | types\.(SimpleNamespace|GenericAlias) | typing\.ForwardRef
    | numpy\.(dtype|core\.multiarray\.(scalar|_reconstruct)|core\.numeric\._frombuffer)
    | numpy\.(ma\.core\._mareconstruct|_core\._internal\._convert_to_stringdtype_kwargs)
    | numpy\.random\.[\w.]+_ctor | [\w.]+\.__pyx_unpickle_\w+ | sklearn\.[\w.]+\.newObj
    | pandas\.[\w.]+\.(\w*_unpickle\w*|_new_\w+)
    | pyarrow\.lib\.(_restore_array|chunked_array|py_buffer|type_for_alias)
    | torch\.(device|serialization\._get_layout|storage\._load_from_bytes|jit\._pickle\.\w+)
    | torch\.(_utils|_tensor|nested\._internal\.nested_tensor)\._rebuild_(?!from_type)\w+
    | torch\.nn\.backends\.thnn\._get_thnn_function_backend | tensordict\._reductions\._make_td

    # dill and cloudpickle save a script's own classes and functions whole. These define them.
    | builtins\.(property|staticmethod|classmethod|super) | abc\.ABCMeta | enum\.Enum(Meta|Type)
    | types\.(Code|Method|MappingProxy|DictProxy|Partial|Slice|ItemGetter|AttrGetter)Type
    | dill\._dill\._create_(cell|code|function|namedtuple|typing_tuple|dtypemeta|weakref|r?lock)
    | cloudpickle\.cloudpickle(_fast)?\.(_make_\w+|_(class|function)_setstate|_get_dataclass_\w+)
    """,
    re.VERBOSE,
)
# Any module that imports one of these also leads to it: `torch.serialization.os.system`.
_REACHES_THE_SYSTEM = re.compile(
    r"\.(os|posix|nt|sys|subprocess|Popen|ctypes|pty|runpy|builtins|__\w+__)(\.|\Z)"
)
_MAKES_A_CLASS = re.compile(
    r"dill\._dill\._create_(type|namedtuple)|cloudpickle\.\w+\._make_skeleton_(class|enum)"
)
_LOCAL_CLASS = "a class that the pickle defines"
_GETATTR = ("builtins.getattr", "dill._dill._get_attr")
_SETATTR = ("builtins.setattr", "dill._dill._setattr", "builtins.delattr", "dill._dill._delattr")
_IMPORT = ("dill._dill._import_module", "cloudpickle.cloudpickle.subimport")
_TYPE_NAMED = ("dill._dill._load_type", "cloudpickle.cloudpickle._builtin_type")
_REBUILD_ARRAY = ("dill._dill._create_array", "jax._src.array._reconstruct_array")
_FROM_TYPE = ("torch._tensor._rebuild_from_type", "torch._tensor._rebuild_from_type_v2")
_CALLS_ITS_FIRST_ARGUMENT = (
    "dill._dill._create_type",
    # Exceptions are pickled through these once Dask has been imported.
    "tblib.pickling_support.unpickle_exception",
    "tblib.pickling_support.unpickle_exception_with_attrs",
)
_MAX_NAME_LENGTH = 1024

WITH_ATTRIBUTES = "a tensor with attributes"
"""The maker of a record whose one argument is a tensor, and whose state is the attributes."""


def call(function: object, args: tuple[Any, ...]) -> Global | Instance:
    """The record of its result. Raises `FormatError` if it would do more than rebuild data."""
    if isinstance(function, Instance):
        if not _MAKES_A_CLASS.fullmatch(function.maker):
            raise _runs_code(f"a result of {quote(function.maker)}")
        return new(function, args)
    if not isinstance(function, Global):
        raise TypeError("a call of something that is not a function")
    if (result := _special_call(function.name, args)) is not None:
        return result
    if not _rebuilds_data(function.name):
        raise _runs_code(quote(function.name))
    return Instance(function.name, args)


def new(kind: Global | Instance, args: tuple[Any, ...]) -> Instance:
    """An object that is made without a call of its class."""
    return Instance(kind.name if isinstance(kind, Global) else _LOCAL_CLASS, args)


def _special_call(name: str, args: tuple[Any, ...]) -> Global | Instance | None:
    """Those that only look a name up, or that are as harmless as what they are given."""
    match args:
        case (Global(owner), str(part)) if name in _GETATTR and len(owner) < _MAX_NAME_LENGTH:
            return Global(f"{owner}.{part}")
        case (Global("dill._dill"), str(), Global() as default) if name in _GETATTR:
            return default
        case (str(module), *_) if name in _IMPORT:
            return Global(module)
        case (str(kind),) if name in _TYPE_NAMED:
            return Global(f"{'builtins' if hasattr(builtins, kind) else 'types'}.{kind}")
        case ("Ellipsis" | "NotImplemented" as constant,) if name == "dill._dill._eval_repr":
            return Global(f"builtins.{constant}")
        case (Instance(), *_) if name in _SETATTR:
            return Instance(name, args)
        case (Global("_operator.or_"), *_) if name in ("functools.reduce", "_functools.reduce"):
            return Instance(name, args)  # int | None
        case (maker, *_) if name in _CALLS_ITS_FIRST_ARGUMENT:
            call(maker, ())
            return Instance(name, args)
        case (_, base, state) if name == "copyreg._reconstructor":
            if state is not None:
                call(base, (state,))
            return Instance(name, args)
        case (function, tuple(inner), state, *_) if name in _REBUILD_ARRAY:
            if isinstance(array := call(function, inner), Instance):
                array.state = state
            return array
        case (function, _, tuple(inner), state) if name in _FROM_TYPE:
            return Instance(WITH_ATTRIBUTES, (call(function, inner),), state)
    return None


@lru_cache(maxsize=1024)
def _rebuilds_data(name: str) -> bool:
    if _REBUILDS_DATA.fullmatch(name):
        return True
    # A training script's own enums and settings are pickled as calls to their classes.
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    is_foreign = package not in sys.stdlib_module_names and not _REACHES_THE_SYSTEM.search(name)
    return is_foreign and last.lstrip("_")[:1].isupper()


def _runs_code(callee: str) -> FormatError:
    return FormatError(f"its pickle wants to run code: it calls {callee}")
