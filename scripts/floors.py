"""Print the project's requirements for pip, each pinned to the oldest version that it allows."""

import re
import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent / "pyproject.toml"


def requirements() -> list[str]:
    settings = tomllib.loads(PROJECT.read_text("utf-8"))
    extras = settings["project"]["optional-dependencies"]
    return [
        *settings["build-system"]["requires"],
        *settings["project"]["dependencies"],
        *(each for name in extras if name != "all" for each in extras[name]),
        *settings["dependency-groups"]["test"],
    ]


if __name__ == "__main__":
    for requirement in requirements():
        print(re.sub(r">=([\d.]+).*", r"==\1", requirement))
