"""Which of the table's options the torch ops take, and torch's defaults for them.

scripts/generate_python.py reads this file too, so it imports nothing from tenfold.
"""

from typing import NamedTuple


class Keyword(NamedTuple):
    annotation: str  # its type in a Python signature
    schema_type: str  # and in an op's schema
    default: object


_TENSOR = Keyword("Tensor | None", "Tensor?", None)

# The options that need the op `OP_general`, in its order.
SELECTING = {
    "where": _TENSOR,
    "weights": _TENSOR,
    "by": _TENSOR,
    "groups": Keyword("int | None", "SymInt?", None),
    "offsets": _TENSOR,
    "fill_value": Keyword("complex | None", "Scalar?", None),
}

KEYWORDS = {
    "dtype": Keyword("torch.dtype | None", "ScalarType?", None),
    "correction": Keyword("float", "float", 1.0),
}
