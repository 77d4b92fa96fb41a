"""The pages of the manual, their blocks of code, and the package's public names."""

import inspect
import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{re.escape(language)}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    )


def promised_output(block):
    """The comment after each statement that prints."""
    lines = re.findall(r"^\s*(?:print\(|printf\(|std::cout).*?[);]  (?:#|//) (.*)$", block, re.M)
    assert lines, f"an example must show what it prints:\n{block}"
    return lines


def public_names(owner):
    names = getattr(owner, "__all__", None) or vars(owner)
    found = {name: getattr(owner, name) for name in names if not name.startswith("_")}
    return {name: item for name, item in found.items() if not inspect.ismodule(item)}
