"""`tenfold verify`: the tensors that no longer match a manifest."""

from argparse import Namespace
from collections import Counter

from tenfold._fingerprint import whole_fingerprint
from tenfold.checkpoint.manifest import read_manifest
from tenfold.checkpoint.measures.fingerprints import fingerprint_of

from .findings import IDENTITY, Findings, Row, counted, tally
from .inputs import Inputs
from .progress import map_with_progress


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, "status", "fingerprint", "expected")


def run(arguments: Namespace, inputs: Inputs) -> Findings:
    manifest = read_manifest(arguments.manifest)
    listed = {name: entry for name, entry in manifest.tensors.items() if inputs.wants(name)}
    [tensors] = inputs.load(arguments.path, listed=listed)
    fingerprints = map_with_progress(fingerprint_of, tensors)

    rows: list[Row] = [
        (name, entry.dtype, entry.shape, "missing", None, entry.fingerprint)
        for name, entry in listed.items()
        if name not in fingerprints
    ]
    total = counted(len(tensors) + len(rows))
    for tensor in tensors:
        found, entry = fingerprints[tensor.name], listed.get(tensor.name)
        expected, status = (entry.fingerprint, "changed") if entry else (None, "extra")
        layout = tensor.element.fields
        if found != expected or manifest.fields.get(tensor.name, layout) != layout:
            rows.append((tensor.name, tensor.dtype, tensor.shape, status, found, expected))

    ok, statuses = False, Counter(row[len(IDENTITY)] for row in rows)
    if rows:
        summary = f"{total}: {tally(statuses)}"
    elif inputs.is_partial or whole_fingerprint(fingerprints) == manifest.fingerprint:
        ok, summary = True, f"ok: {total}, as in the manifest"
    else:
        summary = "each tensor matches, but the fingerprint of the whole does not"
    if "extra" in statuses:
        summary += "; if the extra ones belong, hash again so that the manifest covers them"
    changed = {row[0] for row in rows if row[len(IDENTITY)] == "changed"}
    return Findings(
        fields(arguments),
        rows,
        summary,
        {"ok": ok},
        failed=not ok,
        changed=changed,
        essential=("status",),
        optional=("shape", "dtype", "fingerprint", "expected"),
    )
