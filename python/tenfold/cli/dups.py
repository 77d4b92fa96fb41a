"""`tenfold dups`: groups of identical tensors, and the bytes that they waste."""

from argparse import Namespace
from collections import Counter, defaultdict

from tenfold.checkpoint import Tensor
from tenfold.checkpoint.measures.fingerprints import fingerprint_of

from .findings import IDENTITY, Findings, Row, counted
from .inputs import Inputs
from .progress import map_with_progress


def fields(arguments: Namespace) -> tuple[str, ...]:
    return (*IDENTITY, "fingerprint", "group", "wasted_bytes")


def run(arguments: Namespace, inputs: Inputs) -> Findings:
    [tensors] = inputs.load(arguments.path)
    groups = _find_groups(tensors)
    rows: list[Row] = []
    total = 0
    for number, (fingerprint, group) in enumerate(groups, 1):
        for tensor, wasted in zip(group, _waste(group), strict=True):
            rows.append((tensor.name, tensor.dtype, tensor.shape, fingerprint, number, wasted))
            total += wasted
    summary = "no two tensors are identical"
    if groups:
        summary = f"{counted(len(groups), 'group')} of identical tensors, wasting {total} bytes"
    return Findings(
        fields(arguments),
        rows,
        summary,
        {"wasted_bytes": total},
        table_order="group",
        essential=("group", "wasted_bytes"),
        optional=("shape", "dtype", "fingerprint"),
    )


def _find_groups(tensors: list[Tensor]) -> list[tuple[str, list[Tensor]]]:
    """Each with its fingerprint, the most wasteful first."""
    alike = Counter((tensor.dtype, tensor.shape) for tensor in tensors)
    candidates = [t for t in tensors if t.nbytes and alike[t.dtype, t.shape] > 1]
    fingerprints = map_with_progress(fingerprint_of, candidates)
    holders = defaultdict(list)
    for tensor in candidates:
        holders[fingerprints[tensor.name], tensor.element.fields].append(tensor)
    groups = [(fingerprint, group) for (fingerprint, _), group in holders.items() if len(group) > 1]
    return sorted(groups, key=lambda item: -sum(_waste(item[1])))


def _waste(group: list[Tensor]) -> list[int]:
    """One copy is needed, and tensors that view the same bytes are one copy."""
    seen: set[object] = set()
    wasted = []
    for tensor in group:
        place = (id(tensor.store), tensor.offset, tensor.strides)
        wasted.append(tensor.nbytes if seen and place not in seen else 0)
        seen.add(place)
    return wasted
