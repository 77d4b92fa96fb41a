"""The most that a checkpoint may declare. docs/limits.md lists these."""

from .errors import FormatError

MAX_RANK = 64
MAX_ELEMENTS = 2**58
MAX_TENSORS = 500_000
"""Few enough that their manifest is within the next limit, with names of usual length."""
MAX_HEADER_BYTES = 100_000_000
"""The safetensors library's own limit. Headers are decoded in memory, so they need one."""
MAX_JSON_VALUES = 12 * MAX_TENSORS
MAX_NAME_BYTES = 2**16
MAX_FILES = 30_000
"""Each is mapped, and `diff` needs two checkpoints within Linux's 65,530 mappings."""
_FREE_BYTES = 2**32
_MAX_READS_OF_A_BYTE = 256


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise FormatError(f"{count} {what}, over the limit of {limit}")


def check_tensor_count(count: int) -> None:
    check_limit(count, MAX_TENSORS, "tensors")


def max_tensor_bytes(stored: int) -> int:
    """Views may repeat stored bytes, so without this a few bytes of file could take years."""
    return _FREE_BYTES + _MAX_READS_OF_A_BYTE * stored
