"""Which calls in a pickle only rebuild data, and which mean that it wants to run code.

No call is ever made, so this decides only whether a file is refused.
"""

import re
import sys
from functools import lru_cache

_REBUILDS_DATA = re.compile(
    r"""
    builtins\.(bool|bytearray|bytes|complex|dict|float|frozenset|getattr|int|list|object
              |range|set|slice|str|tuple|type)
    | (argparse|collections|decimal|fractions|pathlib|pathlib\._local|uuid|zoneinfo)\.[A-Z]\w+
    | collections\.(defaultdict|deque) | datetime\.\w+ | time\.struct_time
    | _codecs\.encode | array\.(array|_array_reconstructor)
    | copyreg\.(_reconstructor|__newobj__|__newobj_ex__)
    | functools\.partial | _?operator\.getitem | logging\.getLogger | random\.Random
    | re\._compile | types\.SimpleNamespace
    | numpy\.(dtype|core\.multiarray\.(scalar|_reconstruct)|core\.numeric\._frombuffer)
    | numpy\.random\.[\w.]+(_ctor|__pyx_unpickle_\w+)
    | torch\.(device|serialization\._get_layout|storage\._load_from_bytes|jit\._pickle\.\w+)
    | torch\.(_utils|_tensor)\._rebuild_\w+
    | torch\.nn\.backends\.thnn\._get_thnn_function_backend
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=1024)
def rebuilds_data(name: str) -> bool:
    """Whether a call to the function or class with this dotted name is harmless."""
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    # A training script's own enums and settings are pickled as calls to their classes.
    is_foreign_class = package not in sys.stdlib_module_names and last.lstrip("_")[:1].isupper()
    return is_foreign_class or _REBUILDS_DATA.fullmatch(name) is not None
