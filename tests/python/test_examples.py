"""The Python examples print what they say they do."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README = ROOT / "README.md"


def printed(*argv, cwd):
    done = subprocess.run(
        [sys.executable, *argv], cwd=cwd, capture_output=True, text=True, timeout=120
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


@pytest.mark.skipif(not README.exists(), reason="needs README.md")
def test_the_readme_prints_what_its_comments_say(tmp_path):
    block = re.search(r"^```python\n(.*?)^```", README.read_text("utf-8"), re.M | re.S)
    assert block, "README.md has no Python block"
    expected = re.findall(r"^\s*print\(.*\) {2,}# (.*)$", block[1], re.M)
    assert expected, "the block has no `print(...)  # expected` line"
    assert printed("-c", block[1], cwd=tmp_path) == expected
