"""What torch's dispatch keys say about a call, and the three that the blocks borrow."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tenfold._adapters import device
from tenfold._torch_internals import (
    bits_for_call_on,
    bits_named,
    bits_of,
    is_included,
    key_named,
    set_included,
)

# torch keeps the first two for its own tests, and they lie above autograd. The third is for random
# generators from other libraries, and lies just above the CPU's kernels.
UPPER_KEY_NAME = "TESTING_ONLY_GenericMode"
WATCH_KEY_NAME = "TESTING_ONLY_GenericWrapper"
LOWER_KEY_NAME = "CustomRNGKeyId"
_NAMES = (UPPER_KEY_NAME, WATCH_KEY_NAME, LOWER_KEY_NAME)
UPPER_KEY, WATCH_KEY, LOWER_KEY = KEYS = tuple(map(key_named, _NAMES))

PLAIN_TYPES = (Tensor, torch.nn.Parameter)

_READABLE = bits_named(
    "CPU", *(["CUDA"] if "cuda" in device.names() and not torch.version.hip else [])
)
# Keys that need no special care. torch sets AutogradOther for an optional tensor that is None.
_HARMLESS = bits_named(
    "AutogradCPU", "AutogradOther", "ADInplaceOrView", "BackendSelect", "Conjugate", "Negative"
)

# The bits of a key set that ask for more than a reduction of dense memory that tenfold can read.
UNUSUAL_KEYS = ~(_READABLE | _HARMLESS | bits_named(*_NAMES)) % 2**64
# The kernels for these kinds of tensor lie above the lower key, which so never sees the call.
OPAQUE_KEYS = bits_named("Sparse", "SparseCsr", "NestedTensor", "MkldnnCPU")
# Every tensor has a key for autocast, which tenfold's ops ignore.
_UNUSUAL_FOR_TENFOLD = UNUSUAL_KEYS & ~bits_named("AutocastCPU", "AutocastCUDA")


class KeyFilter(NamedTuple):
    """What a shortcut in the extension needs to read a call's keys."""

    unusual: int  # it leaves a call with any of these bits to Python
    autograd: int = bits_named("AutogradCPU") & ~bits_named("CPU")
    bits_of: Callable[[Any], int] = bits_of


ON_ANY_DEVICE = KeyFilter(UNUSUAL_KEYS)
ON_THE_CPU = KeyFilter(UNUSUAL_KEYS | bits_named("CUDA") & ~bits_named("CPU"))

_SPARSE = bits_named("Sparse", "SparseCsr")


def is_plain_sparse_call(keys: Any) -> bool:
    """Whether a call has a sparse operand, is on the CPU, and has nothing else unusual."""
    bits = bits_of(keys)
    return bits & _SPARSE != 0 and not bits & ON_THE_CPU.unusual & ~_SPARSE


def is_plain(x: Tensor) -> bool:
    """Whether no subclass, mode, tracer or transform wants to see a tenfold op on `x`."""
    if type(x) not in PLAIN_TYPES or torch.overrides.has_torch_function_unary(x):
        return False
    return not bits_for_call_on(x) & _UNUSUAL_FOR_TENFOLD


def included_keys() -> list[bool]:
    return [is_included(key) for key in KEYS]


@contextmanager
def with_keys(included: list[bool]) -> Iterator[None]:
    """Within the block, this thread's calls have just those of `KEYS` that are marked."""
    before = included_keys()
    try:
        for key, is_on in zip(KEYS, included, strict=True):
            set_included(key, is_on)
        yield
    finally:
        for key, is_on in zip(KEYS, before, strict=True):
            set_included(key, is_on)


def without_keys() -> AbstractContextManager[None]:
    return with_keys([False] * len(KEYS))
