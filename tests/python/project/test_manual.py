"""Every page opens with an example, every example prints what it says, and every link leads on.

Blocks marked python, c, cpp and console are run. Those marked py and c++ are signatures, and those
marked sh install or build.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cli_support import on_terminal
from manual import PAGES, ROOT, blocks, promised_output

LIBRARIES = ROOT / "build/release/src"
TORCHRUN = {"RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}


def examples(language):
    for page in PAGES:
        found = blocks(page, language)
        for number, block in enumerate(
            ["".join(found)] if found and language == "console" else found
        ):
            is_remote = re.search(r"sentence-transformers/|openai-community/", block)
            marks = [pytest.mark.network] * bool(is_remote) + [pytest.mark.large] * (
                "gpt2" in block
            )
            yield pytest.param(block, id=f"{page.stem}-{number}", marks=marks)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_opens_with_an_example(page):
    assert re.search(
        r"^```(python|cpp|c|console|sh)$", page.read_text("utf-8").split("\n## ")[0], re.M
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_block_is_of_a_known_kind(page):
    openings = re.findall(r"^ *```(.*)", page.read_text("utf-8"), re.M)[::2]
    assert set(openings) <= {"python", "cpp", "c", "console", "py", "c++", "sh", "cmake", "text"}


@pytest.mark.parametrize("block", examples("python"))
def test_python(block, capsys, monkeypatch):
    for name, value in TORCHRUN.items():
        monkeypatch.setenv(name, value)
    exec(block, {})
    assert capsys.readouterr().out.splitlines() == promised_output(block)


@pytest.mark.skipif(not LIBRARIES.exists(), reason="needs `make build-dev`")
@pytest.mark.parametrize(
    ("language", "compiler", "headers", "libraries"),
    [
        ("c", ["cc", "-std=c99"], ["stdio.h"], ["-ltenfold_c", f"-Wl,-rpath,{LIBRARIES}/c"]),
        ("cpp", ["c++", "-std=c++20"], ["iostream", "vector"], ["-ltenfold"]),
    ],
)
def test_c_and_cpp(language, compiler, headers, libraries, tmp_path):
    """The blocks become the scopes of one program, since each program takes seconds to build."""
    found = [block for page in PAGES for block in blocks(page, language)]
    body = "".join(f"{{\n{block}}}\n" for block in found)
    includes = [*(f"#include <{name}>" for name in headers), *re.findall("#include .*", body)]
    source = tmp_path / f"examples.{language}"
    source.write_text("\n".join([*includes, "int main() {", re.sub("#include .*", "", body), "}"]))
    folders = [f"-I{ROOT}/include", f"-L{LIBRARIES}", f"-L{LIBRARIES}/c"]
    subprocess.run([*compiler, source, *folders, *libraries, "-o", tmp_path / "run"], check=True)
    printed = subprocess.check_output([tmp_path / "run"], text=True).splitlines()
    assert printed == [line for block in found for line in promised_output(block)]


@pytest.mark.parametrize("session", examples("console"))
def test_console(session, tmp_path, monkeypatch):
    """`tenfold` prints what the page shows, on a terminal of 80 columns."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for step in re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.M)[1:]:
        command, *expected = step.splitlines()
        program, *argv = shlex.split(command, comments=True)
        if program == "tenfold" and ">" not in argv:
            status = int("# exit 1" in command)
            quiet = {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "NO_COLOR": "1"}
            shown = on_terminal(*argv, status=status, COLUMNS="80", **quiet)
            assert shown.splitlines() == expected, command
        else:
            subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, timeout=600)
    monkeypatch.undo()
    shutil.rmtree(tmp_path)  # pytest would keep the models


def test_every_make_target_exists():
    rules = "".join(path.read_text() for path in [ROOT / "Makefile", *ROOT.glob("*.mk")])
    text = "".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"(?:^|`)make ([a-z][\w-]*)", text, re.M))
    assert "wheel" in named
    assert named - set(re.findall(r"^([\w-]+):", rules, re.M)) == set()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    broken = []
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
