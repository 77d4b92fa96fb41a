"""The one exception that reading a checkpoint raises."""

import os
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class _Quoter(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print thousands of digits.
        return str(x) if x.bit_length() <= 128 else f"<an integer of {x.bit_length()} bits>"


_MOST_LISTED = 20
_QUOTER = _Quoter()
_QUOTER.maxstring = 200
_QUOTER.maxlevel = 1


class CheckpointError(Exception):
    """A checkpoint cannot be read. The message is one line: the file, then the cause."""

    def __init__(self, source: str | os.PathLike[str], cause: str) -> None:
        super().__init__(os.fspath(source), cause)

    def __str__(self) -> str:
        source, cause = self.args
        return f"{source if source and source.isprintable() else repr(source)}: {cause}"


class FormatError(Exception):
    """A cause found by code that does not know the file's name; `blame` adds it."""


class NoTensorsError(FormatError):
    """A sound file that holds no tensors, such as pickled settings."""


@contextmanager
def blame(source: str | os.PathLike[str]) -> Iterator[None]:
    """Report format and system errors in the block as a `CheckpointError` about `source`."""
    try:
        yield
    except FormatError as error:
        raise CheckpointError(source, str(error)) from error
    except OSError as error:
        raise CheckpointError(source, (error.strerror or str(error)).lower()) from error


def quote(value: object) -> str:
    """Show a value that came from a file, on one line of bounded length."""
    return _QUOTER.repr(value)


def quote_all(names: Iterable[str]) -> str:
    return first_few([quote(name) for name in names])


def first_few(items: list[str]) -> str:
    shown, rest = ", ".join(items[:_MOST_LISTED]), len(items) - _MOST_LISTED
    return f"{shown} and {rest} more" if rest > 0 else shown


def about_tensor(name: str, cause: object) -> FormatError:
    return FormatError(f"tensor {quote(name)}: {cause}")


def first_line(error: BaseException) -> str:
    """What a library's exception says, on one line of bounded length."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
