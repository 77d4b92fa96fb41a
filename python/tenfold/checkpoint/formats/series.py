"""Numbered shards, such as model-00002-of-00003.safetensors."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NUMBERED = re.compile(r"(.*[-_.])([0-9]{1,9})(-of-([0-9]{1,9})(?![0-9]).*)", re.DOTALL)


class Series(NamedTuple):
    """The same for each of its shards."""

    before: str
    after: str
    length: int

    @property
    def unnumbered(self) -> str:
        """The name that the model would have in one file."""
        return self.before[:-1] + self.after.removeprefix("-of-").lstrip("0123456789")

    def name_of(self, number: int, digits: int) -> str:
        return f"{self.before}{number:0{digits}}{self.after}"


def split_number(name: str) -> tuple[Series, str] | None:
    match = _NUMBERED.fullmatch(name)
    return (Series(match[1], match[3], int(match[4])), match[2]) if match else None


def names_in_series(name: str) -> Iterator[str]:
    """All the shards that a series must have, given the name of its lowest. Some count from 0."""
    if numbered := split_number(name):
        series, number = numbered
        first = min(int(number), 1)
        for each in range(first, first + series.length):
            yield series.name_of(each, len(number))
