"""What must hold before any command's report is believed, and what it must own up to."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Mapping

from ..checkpoint.errors import first_few
from ..checkpoint.watch import watching
from .inputs import Inputs
from .report import Report

_GATES = ("check", "verify", "diff")


def reach_verdict(run: Callable[[Namespace, Inputs], Report], arguments: Namespace) -> Report:
    """Raises `CheckpointError` unless all that the report covers was sound, and held still."""
    with watching(arguments.path) as watch:
        inputs = Inputs(arguments, watch, may_be_empty=arguments.command not in _GATES)
        report = run(arguments, inputs)
        for tensor in inputs.tensors:
            # To name the tensor that changed says more than to call its file damaged.
            if tensor.test_checksum is not None and tensor.name not in report.changed:
                tensor.test_checksum()
    report.notices += inputs.notices
    if inputs.passed_over:
        report.totals["passed_over"] = list(inputs.passed_over)
        report.remark = f"passed over: {_by_reason(inputs.passed_over)}"
    return report


def _by_reason(passed_over: Mapping[str, str]) -> str:
    paths = defaultdict(list)
    for path, reason in passed_over.items():
        paths[reason].append(path)
    return ", ".join(f"{first_few(each)} ({reason})" for reason, each in paths.items())
