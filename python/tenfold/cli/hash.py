"""`tenfold hash`: a fingerprint of each tensor, and one of the whole."""

from argparse import Namespace

from tenfold._fingerprint import whole_fingerprint
from tenfold.checkpoint.manifest import VERSION
from tenfold.checkpoint.measures.fingerprints import fingerprint_of

from .findings import IDENTITY, Findings, Record, Row, counted
from .inputs import Inputs
from .progress import map_with_progress


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, "fingerprint")


def run(arguments: Namespace, inputs: Inputs) -> Findings:
    [tensors] = inputs.load(arguments.path)
    fingerprints = map_with_progress(fingerprint_of, tensors)
    rows: list[Row] = [(t.name, t.dtype, t.shape, fingerprints[t.name]) for t in tensors]
    whole = whole_fingerprint(fingerprints)
    summary = f"{counted(len(tensors))} together: {whole}"
    totals: dict[str, object] = {"version": VERSION, "fingerprint": whole}
    if records := {t.name: t.element.fields for t in tensors if t.element.fields is not None}:
        totals["fields"] = records
    return Findings(
        fields(arguments),
        rows,
        summary,
        totals,
        summary_comes_last=True,
        merge=_merge,
        essential=("fingerprint",),
    )


def _merge(rows: list[Record]) -> Record:
    return {"fingerprint": whole_fingerprint({row["name"]: row["fingerprint"] for row in rows})}
