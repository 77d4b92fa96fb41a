"""`tenfold hash`: a fingerprint of each tensor, and one of the whole."""

from argparse import Namespace

from ..checkpoint.fingerprints import fingerprint_of, whole_fingerprint
from ..checkpoint.manifest import VERSION
from .progress import map_with_progress
from .report import IDENTITY, Report, Row, counted
from .selection import load_selected


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, "fingerprint")


def run(arguments: Namespace) -> Report:
    tensors = load_selected(arguments)
    fingerprints = map_with_progress(fingerprint_of, tensors)
    rows: list[Row] = [(t.name, t.dtype, t.shape, fingerprints[t.name]) for t in tensors]
    whole = whole_fingerprint(fingerprints)
    summary = f"{counted(len(tensors))} together: {whole}"
    return Report(fields(arguments), rows, summary, {"version": VERSION, "fingerprint": whole})
