"""Join each quantised weight with the scales that are stored beside it.

The names and layouts are those of transformers, compressed-tensors and NVIDIA's ModelOpt.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from tenfold.checkpoint.errors import FormatError, quote
from tenfold.checkpoint.folders.shards import Part
from tenfold.checkpoint.storage.files import Files
from tenfold.checkpoint.storage.stores import keep_decoded
from tenfold.checkpoint.tensors.element_types import E8M0, FP4_PAIR
from tenfold.checkpoint.tensors.scaling import Scaling, blocks_along, by_channel
from tenfold.checkpoint.tensors.tensor import Entry, Shape, Tensor, Unreadable

from .quantization_config import QuantizationConfig, read_config

_SCALES = ("_scale", "_scale_inv")  # both multiply, whatever the second's name suggests
_ZEROS, _FACTOR, _DIVISOR = "_zero_point", "_scale_2", "_global_scale"
_UNSUPPORTED = ("_g_idx", "_codebook")
_COMPANIONS = (*_SCALES, _ZEROS, _FACTOR, _DIVISOR, *_UNSUPPORTED)
_PACKED = "_packed"
_FP4_GROUPS = {"float8_e4m3fn": 16, E8M0.name: 32}  # NVFP4 and MXFP4, by the type of their scales


def dequantized(parts: Sequence[Part], files: Files) -> list[Part]:
    """Each weight with its `scaling`, and without the tensors that went into that."""
    by_name = {entry.name: entry for part in parts for entry in part.entries}
    config_in = cache(partial(read_config, files=files))
    joined: dict[int, Entry] = {}
    used: set[int] = set()
    for part in parts:
        for entry in part.entries:
            name = entry.name.removesuffix(_PACKED)
            if not any(name + end in by_name for end in _SCALES) or not _is_weight(name, entry):
                continue
            config = config_in(part.path.parent)
            if _is_not_yet_quantised(entry, config):
                continue
            beside = {end: by_name[name + end] for end in _COMPANIONS if name + end in by_name}
            try:
                joined[id(entry)] = _join(name, entry, beside, config)
            except FormatError as error:
                joined[id(entry)] = Unreadable(name, f"cannot dequantize it: {error}")
            used.update(map(id, beside.values()))
    return [
        part._replace(entries=[joined.get(id(e), e) for e in part.entries if id(e) not in used])
        for part in parts
    ]


def _is_weight(name: str, entry: Entry) -> bool:
    """Stacked experts have other names, as in gate_up_proj and gate_up_proj_scale_inv."""
    return name.endswith("weight") or (isinstance(entry, Tensor) and entry.element.size == 1)


def _is_not_yet_quantised(entry: Entry, config: QuantizationConfig) -> bool:
    """Unless told to compress, compressed-tensors saves the scales beside the original values."""
    is_wide = isinstance(entry, Tensor) and entry.element.kind == "float" and entry.element.size > 1
    return is_wide and config.method == "compressed-tensors"


def _join(
    name: str, entry: Entry, entries: Mapping[str, Entry], config: QuantizationConfig
) -> Tensor:
    for end in _UNSUPPORTED:
        if end in entries:
            raise FormatError(f"{quote(name + end)} is of a scheme that tenfold does not know")
    if all(end in entries for end in _SCALES):
        raise FormatError(f"it has both {' and '.join(quote(name + end) for end in _SCALES)}")
    beside = {end: _real(each) for end, each in entries.items()}
    [scales] = (beside[end] for end in _SCALES if end in beside)
    if scales.dtype == "uint8":  # an exponent, in a type that every library can save
        scales = replace(scales, element=E8M0)
    zeros = beside.get(_ZEROS)
    if zeros is not None and (zeros.size, *zeros.shape[1:]) != (scales.size, *scales.shape[1:]):
        raise FormatError(f"{_described(zeros)} does not match {_described(scales)}")

    weight = _unpacked(_real(entry), scales, has_zeros=zeros is not None)
    shape, block = _blocks(weight, scales, config)
    for each in beside.values():
        keep_decoded(each.store)
    scaling = Scaling(
        scales,
        zeros,
        shape,
        block,
        dtype="float64" if max(weight.element.size, scales.element.size) > 4 else "float32",
        factor=_only_value(beside.get(_FACTOR)),
        divisor=_only_value(beside.get(_DIVISOR)),
        is_hidden=True,
    )
    tests = [each.test_checksum for each in (weight, *beside.values()) if each.test_checksum]
    return replace(weight, name=name, scaling=scaling, test_checksum=partial(_run_all, tests))


def _real(entry: Entry) -> Tensor:
    if not isinstance(entry, Tensor):
        raise FormatError(f"{quote(entry.name)}: {entry.cause}")
    element = entry.element
    is_real = element.kind in ("integer", "float") and element.size <= 8 and not element.packed
    if not is_real or element.decode is None or entry.scaling or entry.mask:
        raise FormatError(f"{quote(entry.name)}, of type {entry.dtype}, is not plain real numbers")
    return entry


def _unpacked(weight: Tensor, scales: Tensor, *, has_zeros: bool) -> Tensor:
    """Integers may be mere containers, and to scale those would give nonsense."""
    if weight.element.kind != "integer":
        return weight
    if weight.dtype in ("uint8", "int8") and _is_fp4(
        pairs := replace(weight, element=FP4_PAIR), scales
    ):
        return pairs
    is_packed = weight.name.endswith(_PACKED) or weight.element.size > 1
    # Weights are never all positive, so plain unsigned ones have a zero point.
    if is_packed or (weight.dtype == "uint8" and not has_zeros):
        raise FormatError(f"its numbers are packed into {weight.dtype} in a way that is not FP4's")
    return weight


def _is_fp4(weight: Tensor, scales: Tensor) -> bool:
    if weight.element is not FP4_PAIR or scales.dtype not in _FP4_GROUPS or not scales.shape:
        return False
    return weight.value_shape == (*scales.shape[:-1], scales.shape[-1] * _FP4_GROUPS[scales.dtype])


def _blocks(weight: Tensor, scales: Tensor, config: QuantizationConfig) -> tuple[Shape, Shape]:
    """A `Scaling`'s shape and block."""
    shape, grid = weight.value_shape, scales.shape
    if scales.size == 1 or weight.size == 0:
        return by_channel(shape, None)
    if grid and grid == shape[:1]:
        return by_channel(shape, 0)
    misfit = f"{_described(scales)} does not fit its shape {list(shape)}"
    if len(grid) != len(shape) or scales.size == 0:
        raise FormatError(misfit)
    pairs = list(zip(shape, grid, strict=True))
    is_evident = all(count in (1, size) for size, count in pairs) or _is_fp4(weight, scales)
    if config.blocks and not is_evident:
        declared = [(*[1] * len(shape), *block)[-len(shape) :] for block in sorted(config.blocks)]
        fitting = [block for block in declared if tuple(map(blocks_along, shape, block)) == grid]
        if len(fitting) != 1:
            sizes = " or ".join(f"{rows}x{columns}" for rows, columns in sorted(config.blocks))
            raise FormatError(f"{misfit} in just one way with config.json's blocks of {sizes}")
        return shape, tuple(map(min, shape, fitting[0]))
    if any(size % count for size, count in pairs):
        raise FormatError(f"{misfit} evenly, and no config.json gives the size of a block")
    return shape, tuple(size // count for size, count in pairs)


def _only_value(tensor: Tensor | None) -> float:
    if tensor is None:
        return 1.0
    if tensor.size != 1:
        raise FormatError(f"{_described(tensor)} is not one number")
    return float(tensor.take(np.zeros(1, np.int64), "float64")[0])


def _described(tensor: Tensor) -> str:
    return f"{quote(tensor.name)} of shape {list(tensor.shape)}"


def _run_all(tests: list[Callable[[], None]]) -> None:
    for test in tests:
        test()
