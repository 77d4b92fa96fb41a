"""The most that a checkpoint may declare. docs/limits.md lists these."""

from .errors import FormatError

MAX_RANK = 64
MAX_ELEMENTS = 2**58
MAX_TENSORS = 500_000
"""Few enough that their manifest is within the next limit, with names of usual length."""
MAX_HEADER_BYTES = 100_000_000
"""The safetensors library's own limit. Headers are decoded in memory, so they need one."""
MAX_NAME_BYTES = 2**16
MAX_EXPANDED_BYTES = 2**32
"""Of a view that is larger than its storage: a few bytes of file could otherwise take years."""


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise FormatError(f"{count} {what}, over the limit of {limit}")


def check_tensor_count(count: int) -> None:
    check_limit(count, MAX_TENSORS, "tensors")
