"""What the results that have named fields share."""

from dataclasses import dataclass, fields
from typing import Any

from tenfold import _adapters
from tenfold._adapters.torch import is_dtensor


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python numbers and lists, which `json.dumps` takes.

        >>> tenfold.stats([[1.0, 2.0], [3.0, 8.0]], 1).to_dict()["mean"]
        [1.5, 5.5]
        """
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)}


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if type(value) in (str, int, float):
        return value
    if is_dtensor(value):
        value = value.full_tensor()
    return (value if hasattr(value, "tolist") else _adapters.on_host(value, "a field")).tolist()
