"""The Python examples print what they say they do."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cli_support import on_terminal

ROOT = Path(__file__).parents[3]
README = ROOT / "README.md"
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


@pytest.mark.skipif(not README.exists(), reason="needs README.md")
@pytest.mark.parametrize("number", [pytest.param(0, marks=pytest.mark.network), 1])
def test_the_readme_prints_what_its_comments_say(number, tmp_path):
    block = re.findall(r"^```python\n(.*?)^```", README.read_text("utf-8"), re.M | re.S)[number]
    expected = re.findall(r"^\s*print\(.*\) {2,}# (.*)$", block, re.M)
    assert expected, "the block has no `print(...)  # expected` line"
    assert printed("-c", block, cwd=tmp_path) == expected


@pytest.mark.network
@pytest.mark.large
def test_the_commands_that_judge_a_conversion(tmp_path, monkeypatch):
    """Each prints what the page shows, on a terminal of 80 columns."""
    page = (ROOT / "docs" / "conversion.md").read_text("utf-8")
    sessions = "".join(re.findall(r"^```console\n(.*?)^```", page, re.M | re.S))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    steps = sessions.replace("\\\n", "").split("$ ")[1:]
    assert steps
    for step in steps:
        command, *expected = step.splitlines()
        program, *argv = shlex.split(command, comments=True)
        if program == "tenfold":
            status = int("# exit 1" in command)
            shown = on_terminal(*argv, status=status, COLUMNS="80", NO_COLOR="1")
            assert shown.splitlines() == expected, command
        else:
            subprocess.run(
                [Path(sys.executable).with_name(program), *argv], check=True, timeout=600
            )
    assert 0 < (tmp_path / "report.html").stat().st_size < 2e6
    monkeypatch.undo()
    shutil.rmtree(tmp_path)  # pytest would keep the models
