"""What `watch` has recorded, and its file. People store that: docs/formats.md defines it."""

import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args

from tenfold._record import Record
from tenfold._stats import Stats

Kind = Literal["output", "gradient"]

_FORMAT = "tenfold watch log"
_VERSION = 1


@dataclass(frozen=True, slots=True, eq=False)
class WatchRecord(Record):
    """One tensor that a module gave, or a parameter's gradient.

    >>> with tenfold.torch.watch(model := torch.nn.ReLU()) as log:
    ...     y = model(torch.tensor([-1.0, 2.0]))
    >>> [record] = log
    >>> record.kind, record.shape, record.stats.zero_count
    ('output', (2,), 1)
    """

    kind: Kind
    name: str  # the module's or the parameter's; the model's own is ""
    call: int  # how often it had been recorded before
    path: str  # the tensor's place in a nested output, such as "0" or "logits"
    dtype: str
    shape: tuple[int, ...]
    fingerprint: str
    stats: Stats  # of plain numbers


@dataclass(slots=True, eq=False)
class WatchLog:
    """The records, in the order in which they were made. A module comes after those inside it.

    >>> with tenfold.torch.watch(model := torch.nn.Linear(2, 1)) as log:
    ...     model(torch.ones(2)).backward()
    >>> sorted((record.kind, record.name) for record in log)
    [('gradient', 'bias'), ('gradient', 'weight'), ('output', '')]
    """

    records: list[WatchRecord] = field(default_factory=list, repr=False)

    def __iter__(self) -> Iterator[WatchRecord]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def first_nonfinite(self) -> WatchRecord | None:
        """The first record with a NaN or an infinity.

        >>> with tenfold.torch.watch(model := torch.nn.ReLU()) as log:
        ...     y = model(torch.ones(2)), model(torch.tensor([torch.inf]))
        >>> log.first_nonfinite().call
        1
        """
        return next((each for each in self if each.stats.first_nonfinite >= 0), None)

    def first_difference(self, other: "WatchLog") -> WatchRecord | None:
        """The first record whose bits differ in the other log, or that only one of the two has.

        >>> model = torch.nn.Sequential(torch.nn.ReLU())
        >>> with tenfold.torch.watch(model) as good:
        ...     y = model(torch.ones(2))
        >>> with tenfold.torch.watch(model) as bad:
        ...     y = model(torch.zeros(2))
        >>> bad.first_difference(good).name
        '0'
        """
        if not isinstance(other, WatchLog):
            raise TypeError(f"other: expected a WatchLog, got {type(other).__name__}")
        ours, theirs = ({_key(each): each.fingerprint for each in log} for log in (self, other))
        # Gradients need not arrive in one order, so records are matched by what they describe.
        found = [
            *(
                (i, 0, each)
                for i, each in enumerate(self)
                if theirs.get(_key(each)) != each.fingerprint
            ),
            *((i, 1, each) for i, each in enumerate(other) if _key(each) not in ours),
        ]
        return min(found, key=lambda entry: entry[:2])[2] if found else None

    def to_dict(self) -> dict[str, Any]:
        """What `save` writes, as plain Python.

        >>> tenfold.torch.WatchLog().to_dict()
        {'format': 'tenfold watch log', 'version': 1, 'records': []}
        """
        records = [each.to_dict() for each in self]
        return {"format": _FORMAT, "version": _VERSION, "records": records}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON.

        >>> with tenfold.torch.watch(model := torch.nn.ReLU()) as log:
        ...     y = model(torch.ones(2))
        >>> log.save("run.json")
        """
        whole = self.to_dict()
        for summary in (each["stats"] for each in whole["records"]):
            summary |= {name: str(x) for name, x in summary.items() if not math.isfinite(x)}
        Path(path).write_text(json.dumps(whole, indent=1) + "\n", "ascii")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` has written, here or on another machine.

        >>> tenfold.torch.WatchLog().save("run.json")
        >>> len(tenfold.torch.WatchLog.load("run.json"))
        0
        """
        try:
            whole = json.loads(Path(path).read_bytes())
            if not isinstance(whole, dict) or whole.get("format") != _FORMAT:
                raise ValueError("it is JSON of another kind")
            if whole["version"] != _VERSION:
                raise ValueError(f"it has version {whole['version']!r}, and this reads {_VERSION}")
            return cls([_record_from(each) for each in whole["records"]])
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{path}: expected a log that watch() has saved: {problem}") from None


def _key(record: WatchRecord) -> tuple[str, str, int, str]:
    return record.kind, record.name, record.call, record.path


def _record_from(saved: dict[str, Any]) -> WatchRecord:
    kinds = {"kind": str, "name": str, "call": int, "path": str, "dtype": str, "fingerprint": str}
    for name, kind in kinds.items():
        if not isinstance(saved[name], kind) or (
            name == "kind" and saved[name] not in get_args(Kind)
        ):
            raise ValueError(f"a record's {name} is {saved[name]!r}")
    summary = {name: x if isinstance(x, int) else float(x) for name, x in saved["stats"].items()}
    named = {name: saved[name] for name in kinds}
    return WatchRecord(**named, shape=tuple(saved["shape"]), stats=Stats(**summary))
