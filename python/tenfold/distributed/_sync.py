"""Finds replicas that differ, by their fingerprints."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, MappingView, Set
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch.distributed.tensor import DTensor

from tenfold._fingerprint import fingerprint
from tenfold.distributed._exchange import Exchange

_MOST_LINES = 20
_OUTSIDE = (-1,)  # the shard of a rank that is not in the mesh


class OutOfSyncError(AssertionError):
    """`differences` maps each tensor that differs to the ranks that are at odds with most others.

    On a tie, the lowest rank counts as right.
    """

    def __init__(self, message: str, differences: dict[str, list[int]] | None = None) -> None:
        super().__init__(message)
        self.differences = differences or {}


class _Copy(NamedTuple):
    shard: tuple[int, ...]  # ranks with equal ones should hold the same
    digest: str


def assert_in_sync(module_or_tensors: Any, group: Any = None) -> None:
    """Raise `OutOfSyncError` on every rank of the group unless all hold the same bits.

    It takes a module (its parameters and buffers), a tensor, or any nest of dicts and iterables of
    them, such as an optimizer's `state_dict()`. A DTensor's shard is compared among its replicas.
    If there is nothing to compare, it raises `ValueError`.

    >>> tenfold.distributed.assert_in_sync({"step": 100, "scale": torch.ones(2)})
    """
    if dist.get_rank(group) < 0:
        raise ValueError("group: expected a process group that includes this rank")
    exchange = Exchange()
    own = exchange.attempt(_copies_in, module_or_tensors)
    # With many ranks and tensors the lists are large, so they travel only if they differ.
    summaries = exchange.gather(fingerprint(repr(own).encode()), group)
    exchange.check()
    if len(set(summaries)) == 1:
        is_compared = bool(own)
    else:
        ranks = dist.get_process_group_ranks(dist.group.WORLD if group is None else group)
        is_compared = _compare(dict(zip(ranks, exchange.gather(own, group), strict=True)))
    if not is_compared:
        raise ValueError(
            "module_or_tensors: expected something that several ranks hold, got nothing to "
            "compare. A generator is empty once used, and a fully sharded DTensor has no replica."
        )


def _copies_in(module_or_tensors: Any) -> dict[str, _Copy]:
    copies: dict[str, _Copy] = {}
    for name, value in _leaves(module_or_tensors, ""):
        name = name or "the tensor"
        while name in copies:
            name += "'"
        try:
            copies[name] = _copy_of(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"module_or_tensors: cannot compare {name}: {error}") from error
    return copies


def _leaves(nest: Any, path: str) -> Iterator[tuple[str, Any]]:
    children: Iterable[tuple[Any, Any]]
    if isinstance(nest, torch.nn.Module):
        children = [*nest.named_parameters(), *nest.named_buffers()]
    elif isinstance(nest, Mapping):
        children = nest.items()
    elif isinstance(nest, Set) and not isinstance(nest, MappingView):
        if nest:
            yield path, nest
        return
    elif isinstance(nest, Iterable) and not (
        hasattr(nest, "dtype") or isinstance(nest, str | bytes)
    ):
        children = (item if _is_named(item) else (i, item) for i, item in enumerate(nest))
    else:
        yield path, nest
        return
    for key, child in children:
        name = str(sorted(map(repr, key)) if isinstance(key, Set) else key)
        yield from _leaves(child, f"{path}.{name}" if path else name)


def _is_named(item: Any) -> bool:
    """As the items of `named_parameters()` are."""
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[0], str)


def _copy_of(value: Any) -> _Copy:
    if value is None or isinstance(value, str | int | float):
        return _Copy((), repr(value))
    if isinstance(value, Set):
        # Each process has its own order for a set of strings or tensors.
        members = sorted(repr(_copies_in(member)) for member in value)
        return _Copy((), fingerprint(repr(members).encode()))
    if not isinstance(value, DTensor):
        return _Copy((), fingerprint(value))
    coordinate = value.device_mesh.get_coordinate()
    if coordinate is None:
        return _Copy(_OUTSIDE, "outside the mesh")
    places = zip(coordinate, value.placements, strict=True)
    shard = tuple(place for place, placement in places if not placement.is_replicate())
    return _Copy(shard, fingerprint(value.to_local()))


def _compare(copies: dict[int, dict[str, _Copy]]) -> bool:
    """Raises if any differ. Returns whether any had a replica to be compared with."""
    lines = []
    has_replicas = False
    differences: dict[str, list[int]] = defaultdict(list)
    for name in dict.fromkeys(name for own in copies.values() for name in own):
        camps: dict[Any, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for rank, own in copies.items():
            if name in own:
                camps[own[name].shard][own[name].digest].append(rank)
        if missing := [rank for rank, own in copies.items() if name not in own]:
            lines.append(f"{name}: missing on {_named(missing)}")
            differences[name] += missing
        for shard, by_digest in camps.items():
            has_replicas |= shard != _OUTSIDE and sum(map(len, by_digest.values())) > 1
            most, *others = sorted(by_digest.values(), key=lambda camp: (-len(camp), min(camp)))
            if odd := sorted(rank for camp in others for rank in camp):
                verb = "differs" if len(odd) == 1 else "differ"
                lines.append(f"{name}: {_named(odd)} {verb} from {_named(most)}")
                differences[name] += odd
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more: see `differences`"]
    if lines:
        raise OutOfSyncError(
            "\n  ".join(["replicas are out of sync:", *lines]),
            {name: sorted(ranks) for name, ranks in differences.items()},
        )
    return has_replicas


def _named(ranks: list[int]) -> str:
    return ("rank " if len(ranks) == 1 else "ranks ") + ", ".join(map(str, ranks))
