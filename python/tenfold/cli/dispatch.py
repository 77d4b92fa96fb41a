"""Run a command, and report each way in which it can fail."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from tenfold.checkpoint import CheckpointError
from tenfold.checkpoint.errors import first_line

from .arguments import UsageError, parse_arguments
from .emit import module_for
from .output import discard, print_findings, say
from .shaping import Shaping
from .verdict import reach_verdict

_FOUND = 1
_BAD_INPUT = 2
_PIPE_CLOSED = 128 + signal.SIGPIPE  # as a shell reports a program that the signal ends


def exit_status(argv: Sequence[str] | None) -> int:
    if sys.stdout is None:
        return _fail("cannot write the output: it is closed")
    try:
        try:
            return _run(argv)
        finally:
            sys.stdout.flush()  # here, where a failure can still be handled
    except (UsageError, CheckpointError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory")
    except BrokenPipeError:
        discard(sys.stdout)
        return _PIPE_CLOSED
    except OSError as error:  # errors in reading arrive as CheckpointError
        discard(sys.stdout)
        return _fail(f"cannot write the output: {error.strerror}")
    except Exception as error:  # a traceback's status, 1, would pass for a finding
        return _fail(f"{type(error).__name__}: {first_line(error)}")


def _run(argv: Sequence[str] | None) -> int:
    arguments = parse_arguments(argv)
    if arguments.command == "emit":
        try:
            text = module_for(arguments)
        except (TypeError, ValueError) as error:
            raise UsageError(error) from None
        print(text, end="")
        return 0
    # The hub's client logs notices and retries, which would bury a one-line error.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    command = import_module(f".{arguments.command}", __package__)
    shaping = Shaping(arguments, command.fields(arguments))
    findings = reach_verdict(
        lambda inputs: shaping.apply(command.run(arguments, inputs)), arguments
    )
    getattr(command, "show", print_findings)(findings, arguments)
    return _FOUND if findings.failed else 0


def _fail(message: str) -> int:
    say(message)
    return _BAD_INPUT
