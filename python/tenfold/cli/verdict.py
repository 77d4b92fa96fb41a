"""What must hold before any command's findings are believed, and what they must own up to."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Mapping

from tenfold.checkpoint.errors import first_few
from tenfold.checkpoint.storage.watch import watching

from .findings import Findings
from .inputs import Inputs

_GATES = ("check", "verify", "diff")


def reach_verdict(run: Callable[[Inputs], Findings], arguments: Namespace) -> Findings:
    """Raises `CheckpointError` unless all that the findings cover was sound, and held still."""
    with watching(arguments.path) as watch:
        inputs = Inputs(arguments, watch, may_be_empty=arguments.command not in _GATES)
        findings = run(inputs)
        for tensor in inputs.tensors:
            # To name the tensor that changed says more than to call its file damaged.
            if tensor.test_checksum is not None and tensor.name not in findings.changed:
                tensor.test_checksum()
    findings.notices += inputs.notices
    if inputs.passed_over:
        findings.totals["passed_over"] = list(inputs.passed_over)
        findings.remarks.append(f"passed over: {_by_reason(inputs.passed_over)}")
    return findings


def _by_reason(passed_over: Mapping[str, str]) -> str:
    paths = defaultdict(list)
    for path, reason in passed_over.items():
        paths[reason].append(path)
    return ", ".join(f"{first_few(each)} ({reason})" for reason, each in paths.items())
