"""`tenfold verify`: the tensors that no longer match a manifest."""

from argparse import Namespace
from collections import Counter

from ..checkpoint import load
from ..checkpoint.fingerprints import fingerprint_of, whole_fingerprint
from ..checkpoint.manifest import read_manifest
from .progress import map_with_progress
from .report import IDENTITY, Report, Row, counted, tally
from .selection import Selection


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, "status", "fingerprint", "expected")


def run(arguments: Namespace) -> Report:
    manifest, selection = read_manifest(arguments.manifest), Selection(arguments)
    listed = {name: entry for name, entry in manifest.tensors.items() if selection.wants(name)}
    tensors = load(arguments.path, selection.wants)
    selection.require_some(tensors or listed)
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
        if found != expected:
            rows.append((tensor.name, tensor.dtype, tensor.shape, status, found, expected))

    ok = False
    if rows:
        summary = f"{total}: {tally(Counter(row[len(IDENTITY)] for row in rows))}"
    elif selection.is_partial or whole_fingerprint(fingerprints) == manifest.fingerprint:
        ok, summary = True, f"ok: {total}, as in the manifest"
    else:
        summary = "each tensor matches, but the fingerprint of the whole does not"
    return Report(fields(arguments), rows, summary, {"ok": ok}, failed=not ok)
