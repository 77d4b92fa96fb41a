"""What torch's dispatch keys say about a call, and the two that `accelerate()` borrows."""

import torch
from torch import Tensor

from tenfold._adapters import device
from tenfold._torch_internals import bits_for_call_on, bits_named, key_named

# torch keeps the first for its own tests, and the second for random generators, which no
# reduction takes. They lie on either side of autograd.
UPPER_KEY_NAME = "TESTING_ONLY_GenericMode"
LOWER_KEY_NAME = "CustomRNGKeyId"
UPPER_KEY = key_named(UPPER_KEY_NAME)
LOWER_KEY = key_named(LOWER_KEY_NAME)

PLAIN_TYPES = (Tensor, torch.nn.Parameter)

_READABLE = bits_named(
    "CPU", *(["CUDA"] if "cuda" in device.names() and not torch.version.hip else [])
)
# An optional tensor that is left out brings AutogradOther.
_HARMLESS = bits_named(
    "AutogradCPU", "AutogradOther", "ADInplaceOrView", "BackendSelect", "Conjugate", "Negative"
)

# The bits of a key set that ask for more than a reduction of dense memory that tenfold can read.
UNUSUAL_KEYS = ~(_READABLE | _HARMLESS | bits_named(UPPER_KEY_NAME, LOWER_KEY_NAME))
# Every tensor has a key for autocast, which tenfold's ops ignore.
_UNUSUAL_FOR_TENFOLD = UNUSUAL_KEYS & ~bits_named("AutocastCPU", "AutocastCUDA")


def is_plain(x: Tensor) -> bool:
    """Whether no subclass, mode, tracer or transform wants to see a tenfold op on `x`."""
    if type(x) not in PLAIN_TYPES or torch.overrides.has_torch_function_unary(x):
        return False
    return not bits_for_call_on(x) & _UNUSUAL_FOR_TENFOLD
