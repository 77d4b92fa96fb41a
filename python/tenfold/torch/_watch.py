"""Records what each module of a model gives, and each parameter's gradient."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from tenfold._adapters.torch import is_dtensor
from tenfold._dtypes import dtype_name
from tenfold._fingerprint import fingerprint
from tenfold._stats import Stats, stats
from tenfold._torch_internals import never_traced
from tenfold.torch._watch_log import Kind, WatchLog, WatchRecord


@contextmanager
def watch(model: nn.Module) -> Iterator[WatchLog]:
    """Within the block, log the `stats` and fingerprint of each module's outputs and each gradient.

    A tensor is read at once, before a later op can change it, and none is kept.

    >>> model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.ReLU())
    >>> with tenfold.torch.watch(model) as log:
    ...     y = model(torch.ones(2))
    >>> [record.name for record in log]
    ['0', '1', '']
    """
    if not isinstance(model, nn.Module):
        raise TypeError(f"model: expected a torch.nn.Module, got {type(model).__name__}")
    log = WatchLog()
    calls = Counter[tuple[Kind, str]]()

    @never_traced
    def record(kind: Kind, name: str, value: Any) -> None:
        call = calls[kind, name]
        calls[kind, name] += 1
        for path, tensor in _tensors_in(value, ""):
            log.records.append(_record_of(tensor, kind, name, call, path))

    def after_forward(name: str, _module: nn.Module, _inputs: Any, output: Any) -> None:
        record("output", name, output)

    def after_gradient(name: str, parameter: Tensor) -> None:
        record("gradient", name, parameter.grad)

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            hooks.enter_context(module.register_forward_hook(partial(after_forward, name)))
        for name, each in model.named_parameters():
            if each.requires_grad:
                hook = partial(after_gradient, name)
                handle = each.register_post_accumulate_grad_hook(hook)  # type: ignore[no-untyped-call]
                hooks.enter_context(handle)
        yield log


def _tensors_in(value: Any, path: str) -> Iterator[tuple[str, Tensor]]:
    """The dense tensors in a nest, and the way to each. Other objects are passed over."""
    if (parts := _parts_of(value)) is None:
        yield path, value
        return
    for key, part in parts.items():
        yield from _tensors_in(part, f"{path}.{key}" if path else str(key))


def _parts_of(value: Any) -> Mapping[Any, Any] | None:
    """None for a tensor that can be read as it is."""
    if isinstance(value, Tensor):
        return _parts_of_tensor(value)
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple):
        return dict(zip(getattr(value, "_fields", range(len(value))), value, strict=True))
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {}


def _parts_of_tensor(x: Any) -> Mapping[Any, Tensor] | None:
    if is_dtensor(x):
        return {"local": x.detach().to_local()}
    if x.is_nested:
        return dict(enumerate(x.detach().unbind()))
    if x.is_quantized:
        return {"values": x.dequantize()}
    if x.layout != torch.strided:
        entries = x.detach().to_sparse().coalesce()
        return {"values": entries.values(), "indices": entries.indices()}
    return None


def _record_of(x: Tensor, kind: Kind, name: str, call: int, path: str) -> WatchRecord:
    try:
        # The summary is made of plain numbers, since tensors could keep a device's memory.
        digest, summary = fingerprint(x), Stats(**stats(x).to_dict())
    except (TypeError, ValueError, RuntimeError) as error:
        error.add_note(f"watch() could not read the {kind} of {name!r}")
        raise
    return WatchRecord(kind, name, call, path, dtype_name(x.dtype), tuple(x.shape), digest, summary)
