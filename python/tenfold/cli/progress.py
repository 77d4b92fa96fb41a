"""Show how far a command has got, if stderr is a terminal."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from tenfold.checkpoint import Tensor

_Result = TypeVar("_Result")


def map_with_progress(
    work: Callable[[Tensor], _Result], tensors: Sequence[Tensor]
) -> dict[str, _Result]:
    """The result of `work` for each tensor, by its name."""
    if sys.stderr is None or not sys.stderr.isatty():
        return {tensor.name: work(tensor) for tensor in tensors}

    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.DownloadColumn(binary_units=True),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_interactive,
    ) as bar:
        task = bar.add_task("", total=sum(tensor.nbytes for tensor in tensors))
        results, done = {}, 0
        for tensor in tensors:
            results[tensor.name] = work(tensor)
            done += tensor.nbytes
            bar.update(task, completed=done)
    return results
