"""Ctrl-C ends the command quietly, with status 130, whatever it is doing."""

import contextlib
import json
import os
import pty
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from checkpoint_support import save_as
from cli_support import COMMAND


@contextlib.contextmanager
def running(*argv, stderr=subprocess.PIPE):
    with subprocess.Popen(
        [*COMMAND, *argv],
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | {"TERM": "xterm", "TENFOLD_NUM_THREADS": "1"},
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130


def wait_until_it_reads_data(process):
    status = Path(f"/proc/{process.pid}/statm")
    while int(status.read_text().split()[2]) * os.sysconf("SC_PAGESIZE") < 2**27:  # of files
        assert process.poll() is None
        time.sleep(0.01)


@pytest.fixture
def vast(tmp_path):
    """One tensor, in a file with holes, that a single call takes many minutes to read."""
    size = 2**40
    entry = {"dtype": "F32", "shape": [size // 4], "data_offsets": [0, size]}
    header = json.dumps({"w": entry}).encode()
    (path := tmp_path / "vast").write_bytes(struct.pack("<Q", len(header)) + header)
    os.truncate(path, 8 + len(header) + size)
    yield path
    path.unlink()


@pytest.mark.parametrize("command", ["stats", "hash"])
def test_in_the_middle_of_a_tensor(vast, command):
    with running(command, vast) as process:
        wait_until_it_reads_data(process)
        interrupt(process)
        assert process.communicate() == (b"", b"")


def test_the_cursor_comes_back(vast):
    reader, terminal = pty.openpty()
    with running("check", vast, stderr=terminal) as process, open(reader, "rb", 0) as screen:
        os.close(terminal)
        wait_until_it_reads_data(process)
        interrupt(process)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux reports the end of a terminal's output
            while chunk := screen.read(4096):
                shown += chunk
    assert 0 <= shown.rfind(b"\x1b[?25l") < shown.rfind(b"\x1b[?25h")


def test_while_nobody_reads_the_output(tmp_path):
    tensors = {f"t{i}": np.ones(1) for i in range(5000)}  # more output than a pipe holds
    with running("stats", save_as("safetensors", tensors, tmp_path)) as process:
        process.stdout.read(1)
        interrupt(process)
        assert process.stderr.read() == b""
