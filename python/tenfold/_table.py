"""The library's table of operations."""

from dataclasses import dataclass

from tenfold import _core


@dataclass(frozen=True, slots=True, eq=False)
class Operation:
    number: int
    name: str
    results: tuple[str, ...]
    filled: tuple[str, ...]  # the results that `fill_value` stands for
    options: tuple[str, ...]  # those that it takes besides the axes and `keepdims`
    differentiable: bool
    needs_elements: bool  # whether it refuses an empty slice


OPERATIONS = {row["name"]: Operation(**row) for row in _core.operation_table}
