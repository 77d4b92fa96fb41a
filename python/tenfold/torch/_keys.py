"""What torch's dispatch keys say about a call, and the two that `accelerate()` borrows."""

import torch
from torch import Tensor

from tenfold import _devices

# torch keeps the first for its own tests, and the second for random generators, which no
# reduction takes. They lie on either side of autograd.
UPPER_KEY_NAME = "TESTING_ONLY_GenericMode"
LOWER_KEY_NAME = "CustomRNGKeyId"
UPPER_KEY = torch._C._dispatch_key_parse(UPPER_KEY_NAME)
LOWER_KEY = torch._C._dispatch_key_parse(LOWER_KEY_NAME)

PLAIN_TYPES = (Tensor, torch.nn.Parameter)

is_profiling = torch._C._autograd._profiler_enabled


def _bits(*names: str) -> int:
    bits = 0
    for name in names:
        bits |= torch._C.DispatchKeySet(torch._C._dispatch_key_parse(name)).raw_repr()
    return bits


_READABLE = _bits(
    "CPU", *(["CUDA"] if "cuda" in _devices.names() and not torch.version.hip else [])
)
_HARMLESS = _bits("AutogradCPU", "ADInplaceOrView", "BackendSelect", "Conjugate", "Negative")

# The bits of a key set that ask for more than a reduction of dense memory that tenfold can read.
UNUSUAL_KEYS = ~(_READABLE | _HARMLESS | _bits(UPPER_KEY_NAME, LOWER_KEY_NAME))
# Every tensor has a key for autocast, which tenfold's ops ignore.
_UNUSUAL_FOR_TENFOLD = UNUSUAL_KEYS & ~_bits("AutocastCPU", "AutocastCUDA")


def is_plain(x: Tensor) -> bool:
    """Whether no subclass, mode, tracer or transform wants to see a tenfold op on `x`."""
    if type(x) not in PLAIN_TYPES or torch.overrides.has_torch_function_unary(x):
        return False
    keys = torch._C._dispatch_keys(x) | torch._C._dispatch_tls_local_include_set()
    return not keys.raw_repr() & _UNUSUAL_FOR_TENFOLD
