"""Exit 0 means that everything was read, and exit 1 is only for a finding."""

import mmap
import os
import subprocess

import numpy as np
import pytest
import torch

from checkpoint_support import save_as
from cli_support import COMMAND, error_of, run, save_manifest, text_of
from support import run_python
from tenfold.cli import check, diff, dups, stats, verify
from tenfold.cli import hash as hash_command

TENSORS = {"layers.0": np.ones(5000, np.float32), "head": np.ones(5000, np.float32)}
MODULES = {
    module.__name__.rpartition(".")[2]: module
    for module in (check, diff, dups, hash_command, stats, verify)
}


@pytest.fixture
def path(tmp_path):
    return save_as("safetensors", TENSORS, tmp_path)


def argv_for(command, path):
    if command == "verify":
        return [command, path, save_manifest(path, path.parent)]
    return [command, path, path] if command == "diff" else [command, path]


@pytest.mark.parametrize("command", ["check", "verify", "diff"])
@pytest.mark.parametrize("form", ["safetensors", "npz", "pt", "gguf", "onnx"])
def test_no_tensors_is_no_pass(tmp_path, command, form):
    assert "holds no tensors" in error_of(*argv_for(command, save_as(form, {}, tmp_path)))


def test_settings_alone_are_no_pass(tmp_path):
    torch.save({"rate": 0.1}, path := tmp_path / "training_args.bin")
    assert "holds no tensors" in error_of("diff", path, path)


@pytest.mark.parametrize("command", MODULES)
def test_every_filter_must_match(path, command):
    argv = [*argv_for(command, path), "--filter", "layers"]
    assert error_of(*argv, "--filter", "haed").endswith("no tensor matches --filter 'haed'")
    text_of(*argv, "--filter", "h*d")


def test_a_filter_may_match_on_one_side_only(path, tmp_path):
    other = save_as("npz", {"head": TENSORS["head"]}, tmp_path)
    text_of("diff", other, path, "--filter", "layers", status=1)
    text_of("verify", other, save_manifest(path, tmp_path), "--filter", "layers", status=1)


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(bytes(4))


def overwrite_and_restore_the_time(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "in place": overwrite,
    "with its old time": overwrite_and_restore_the_time,
    "emptied": lambda path: os.truncate(path, 0),
    "saved again": lambda path: path.write_bytes(path.read_bytes()[:-4] + bytes(4)),
    "replaced": lambda path: save_as("npz", TENSORS, path.parent).rename(path),
    "deleted": os.remove,
}


def during_the_read(monkeypatch, command, action):
    """After the headers are read, and before any tensor is."""
    module = MODULES[command]
    work = module.map_with_progress
    monkeypatch.setattr(module, "map_with_progress", lambda *args: [action(), work(*args)][1])


@pytest.mark.parametrize("command", MODULES)
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_file_that_changes_during_the_read(path, monkeypatch, command, change):
    argv = argv_for(command, path)
    during_the_read(monkeypatch, command, lambda: change(path))
    assert error_of(*argv) == f"tenfold: {path}: it changed while it was being read"


@pytest.mark.parametrize(
    ("form", "part"),
    [
        ("shards", "*/*2-of*"),
        ("gguf-parts", "*/*2-of*"),
        ("external.onnx", "*.data"),
        ("distributed", "*/*.distcp"),
        ("compressed.npz", "*"),
    ],
)
def test_any_part_of_a_checkpoint_that_changes(tmp_path, monkeypatch, form, part):
    source = save_as(form, TENSORS, tmp_path)
    [file] = tmp_path.glob(part)
    during_the_read(monkeypatch, "check", lambda: os.truncate(file, 0))
    assert f"{file}: it changed" in error_of("check", source)


def test_a_write_through_a_mapping_that_leaves_the_times_alone(path, monkeypatch):
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapping:
        mapping[-1] = 1  # only the first write to a page stamps the file
        during_the_read(monkeypatch, "hash", lambda: mapping.__setitem__(-1, 2))
        assert "it changed" in error_of("hash", path)


def test_the_guard_leaves_other_bus_errors_alone(path):
    code = f"""
        import mmap, os, signal
        from tenfold.checkpoint.storage.watch import watching
        if (child := os.fork()) == 0:
            with watching(""), open({str(path)!r}, "r+b") as file:
                mapping = mmap.mmap(file.fileno(), 0)
                file.truncate(0)
                mapping[0]
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGBUS)
    """
    assert run_python(code) == "True"


@pytest.mark.parametrize(
    ("streams", "file"),
    [
        (">/dev/full 2>&1", "model.safetensors"),
        (">/dev/full 2>&1", "absent"),
        ("2>/dev/full", "absent"),
        ("2>&-", "absent"),
        (">&- 2>&-", "model.safetensors"),
    ],
)
def test_a_failure_with_nowhere_to_say_so(path, streams, file):
    command = ["bash", "-c", f'"$@" {streams}', "bash", *COMMAND, "check", file, "--json"]
    done = subprocess.run(command, capture_output=True, cwd=path.parent, timeout=60)
    assert (done.returncode, done.stdout) == (2, b"")


def test_a_mistyped_setting(path):
    done = run("check", path, TENFOLD_ISA="avx9")
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"TENFOLD_ISA" in line


def test_an_unforeseen_failure_is_not_a_finding(path, monkeypatch):
    during_the_read(monkeypatch, "check", lambda: 1 / 0)
    assert "ZeroDivisionError" in error_of("check", path)
