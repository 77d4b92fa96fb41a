"""What the results that have named fields share."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tenfold._adapters import dask


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python numbers and lists, which `json.dumps` takes."""
        return {field.name: _plain(getattr(self, field.name)) for field in fields(self)}


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, str | int):
        return value
    if isinstance(value, float | tuple):
        return np.asarray(value).tolist()
    if dask.is_array(value):
        return value.compute().tolist()
    if hasattr(value, "full_tensor"):  # a DTensor
        return value.full_tensor().tolist()
    return (value if hasattr(value, "tolist") else np.from_dlpack(value, device="cpu")).tolist()
