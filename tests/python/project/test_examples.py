"""The scripts in examples/ print what they say they do."""

import os
import subprocess
import sys

import pytest

from manual import ROOT

QUIET = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}
QUIET["TORCH_LOGS"] = "-torch.utils.cpp_extension"  # it warns of a CUDA toolkit without a device


def printed(*argv, cwd):
    done = subprocess.run(
        [sys.executable, *argv],
        cwd=cwd,
        env=os.environ | QUIET,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_embedding_health(tmp_path):
    assert printed(ROOT / "examples" / "embedding_health.py", cwd=tmp_path) == [
        "pooled: [[3.0, 4.0], [3.0, 1.0]]",
        "classes: [0, 1]",
        "NaNs: 1 of 12, the first at [0, 2, 1]",
        "the rest: min 0, max 99, mean 20.0909",
    ]


def test_embedding_lookups(tmp_path):
    """It compares the gradients itself, and fails if they differ."""
    lines = printed(ROOT / "examples" / "embedding_lookups.py", cwd=tmp_path)
    assert [line.endswith("the gradients are plain torch's") for line in lines] == [True, True]


@pytest.mark.network
def test_same_embedding(tmp_path):
    """The fingerprint is the same on every machine."""
    lines = printed(ROOT / "examples" / "same_embedding.py", cwd=tmp_path)
    assert lines[2:] == [
        "reproducible: 0 of 384 numbers change with the batch",
        "  tf1:18c019e81027c59b alone, tf1:18c019e81027c59b in a batch",
    ]
