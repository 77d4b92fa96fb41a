"""Write the page of `tenfold report`: one file that needs no network."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

import tenfold
from tenfold.checkpoint.errors import blame

from ..arguments import UsageError
from ..findings import SHORT_HEADINGS, Findings, are_numbers
from ..text import cell, plain
from . import charts as geometry

HISTOGRAM = "histogram"

_ROWS_AT_ONCE = 500  # a browser takes seconds to lay out many thousands


@dataclass
class Page(Findings):
    charts: Sequence[geometry.Chart] = ()


def check_destination(path: str) -> None:
    """Before the long work. The suffix keeps a slip from replacing a checkpoint."""
    if not path.lower().endswith((".html", ".htm")):
        raise UsageError(f"-o: expected a name that ends in .html, got {path!r}")
    with blame(path):
        os.listdir(Path(path).resolve().parent)


def write_page(path: str, page: Page, source: str, reference: str | None) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": cell, "plain": plain}
    shown = page.columns or [
        field
        for field in dict.fromkeys(("name", *page.essential))
        if field == "name" or any(value is not None for value in page.column(field))
    ]
    parts = environment.get_template("page.html").generate(
        page=page,
        source=source,
        reference=reference,
        columns={field: are_numbers(page.column(field)) for field in shown},
        headings=SHORT_HEADINGS,
        rows_at_once=_ROWS_AT_ONCE,
        geometry=geometry,
        version=tenfold.__version__,
    )
    with blame(path):
        _replace(Path(path).resolve(), parts)


def _replace(path: Path, parts: Iterable[str]) -> None:
    """An older page stays whole until the new one is."""
    draft = path.with_name(f".tenfold-{os.urandom(8).hex()}.html")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.writelines(parts)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
