"""Ways to run the command: in this process, in another, and on a terminal."""

import contextlib
import io
import json
import os
import pty
import subprocess
import sys

import pytest

from tenfold.cli import main

COMMAND = [sys.executable, "-m", "tenfold"]


def call(*argv):
    """The exit status, stdout and stderr."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in argv])
    return status, out.getvalue(), err.getvalue()


def text_of(*argv, status=0):
    got, out, err = call(*argv)
    assert (got, err) == (status, ""), out + err
    return out


def json_of(*argv, status=0):
    return json.loads(text_of(*argv, "--json", status=status), parse_constant=pytest.fail)


def rows_of(*argv, status=0):
    return {row["name"]: row for row in json_of(*argv, status=status)["tensors"]}


def error_of(*argv):
    status, out, err = call(*argv)
    assert (status, out) == (2, ""), out + err
    [line] = err.splitlines()
    assert line.startswith("tenfold: ")
    return line


def save_manifest(source, folder):
    path = folder / "manifest.json"
    path.write_text(text_of("hash", source, "--json"))
    return path


def run(*argv, stdout=subprocess.PIPE, **variables):
    environment = os.environ | variables
    return subprocess.run(
        [*COMMAND, *argv], stdout=stdout, stderr=subprocess.PIPE, env=environment, timeout=60
    )


def run_capped(*argv, seconds=30, memory=2**29, descriptors=1024):
    """In a process that dies if it uses more processor time or memory. Mapped files are free."""
    limits = f"ulimit -t {seconds} -d {memory // 1024} -n {descriptors}"
    command = ["bash", "-c", f'{limits} && exec "$@"', "bash", *COMMAND, *map(str, argv)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "TENFOLD_NUM_THREADS": "2"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    return done.returncode, done.stdout, done.stderr


def on_terminal(*argv, stdout=None, status=0, **variables):
    """What a terminal shows. It is stdout, or else stderr if `stdout` goes elsewhere."""
    reader, terminal = pty.openpty()
    streams = {"stdout": stdout, "stderr": terminal} if stdout else {"stdout": terminal}
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"TERM": "xterm", "PYTHONUTF8": "1"} | variables
    text = b""
    with subprocess.Popen([*COMMAND, *argv], env=environment, **streams) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux reports the end of a terminal's output
            while chunk := os.read(reader, 4096):
                text += chunk
    os.close(reader)
    assert process.returncode == status
    return text.decode()
