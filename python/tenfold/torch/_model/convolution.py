"""The routes of convolutions and their gradients, which are matrix products; see `routes`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import torch
from torch import Tensor

from tenfold import _core
from tenfold._torch_internals import memory_format_of
from tenfold.torch import _reductions
from tenfold.torch._model.arguments import EXACT, UNSUITED, share_a_float_type, unless_inexact
from tenfold.torch._model.gradients import working_dtype

_WINDOW_BYTES = 32 << 20  # are spelled out at a time, or those of one image


def _matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    result: Tensor = _core.matmul(a, b, bias, True)
    return result


@dataclass(frozen=True, slots=True)
class _Convolution:
    """From images to maps, which a transposed convolution takes the other way."""

    image_shape: Sequence[int]
    map_shape: Sequence[int]
    weight: Tensor
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    groups: int
    is_transposed: bool

    def maps(self, images: Tensor, bias: Tensor | None) -> Tensor:
        column = None if bias is None else bias.reshape(self.groups, -1, 1)
        parts = [
            _matmul(self._filters(), self._windows(images[some]), column) for some in self._parts()
        ]
        return (parts[0] if len(parts) == 1 else torch.cat(parts)).view(*self.map_shape)

    def images(self, maps: Tensor, bias: Tensor | None) -> Tensor:
        """A pixel adds up its places in the kernel in their order."""
        batch, channels, *sizes = self.image_shape
        kernel = self.weight.shape[2:]
        padded = [size + 2 * pad for size, pad in zip(sizes, self.padding, strict=True)]
        total = maps.new_zeros((batch, channels, *padded), dtype=working_dtype(maps))
        for some in self._parts():
            spread = _matmul(self._filters().mT, self._grouped(maps[some]).to(total.dtype))
            spread = spread.view(-1, channels, *kernel, *self.map_shape[2:])
            windows = self._view_of_windows(total[some])
            for place in product(*map(range, kernel)):
                at: Any = (..., *place, *[slice(None)] * len(place))
                windows[at].add_(spread[at])
        for dim, (size, pad) in enumerate(zip(sizes, self.padding, strict=True), 2):
            total = total.narrow(dim, pad, size)
        if bias is not None:
            total = total + bias.view(-1, *[1] * len(sizes))
        return total.to(maps.dtype).contiguous()

    def weight_gradient(self, images: Tensor, maps: Tensor) -> Tensor:
        total = None
        for some in self._parts():
            left, right = (
                x.permute(1, 2, 0, 3).flatten(2)
                for x in (self._grouped(maps[some]), self._windows(images[some]))
            )
            total = _matmul(left.to(working_dtype(left)), right.mT, total)
        assert total is not None
        return total.view(self.weight.shape).to(self.weight.dtype)

    def _filters(self) -> Tensor:
        return self.weight.reshape(self.groups, len(self.weight) // self.groups, -1)

    def _grouped(self, maps: Tensor) -> Tensor:
        return maps.reshape(len(maps), self.groups, -1, math.prod(self.map_shape[2:]))

    def _parts(self) -> Iterator[slice]:
        """Of the batch."""
        each = self.image_shape[1] * math.prod((*self.weight.shape[2:], *self.map_shape[2:]))
        step = max(_WINDOW_BYTES // (4 * each), 1)
        return (slice(first, first + step) for first in range(0, self.image_shape[0], step))

    def _view_of_windows(self, padded: Tensor) -> Tensor:
        """By image, channel, place in the kernel and place in the map."""
        steps = padded.stride()[2:]
        return padded.as_strided(
            (*padded.shape[:2], *self.weight.shape[2:], *self.map_shape[2:]),
            (
                *padded.stride()[:2],
                *(step * factor for step, factor in zip(steps, self.dilation, strict=True)),
                *(step * factor for step, factor in zip(steps, self.stride, strict=True)),
            ),
        )

    def _windows(self, images: Tensor) -> Tensor:
        if any(self.padding):
            both_ends = [pad for pad in reversed(self.padding) for _ in range(2)]
            images = torch.constant_pad_nd(images, both_ends)
        return self._grouped(self._view_of_windows(images))


def _convolution_of(
    x: Tensor,
    weight: Tensor,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    is_transposed: bool,
    output_padding: list[int],
    groups: int,
) -> _Convolution | None:
    """None where torch refuses the arguments."""
    rank = x.ndim - 2
    lists = [
        each * rank if len(each) == 1 else each
        for each in (stride, padding, dilation, output_padding)
    ]
    if not 1 <= rank <= 3 or weight.ndim != x.ndim or any(len(each) != rank for each in lists):
        return None
    image_channels, map_channels = weight.shape[1] * groups, len(weight)
    if (
        groups < 1
        or map_channels % groups
        or x.shape[1] != (map_channels if is_transposed else image_channels)
    ):
        return None
    shape = [len(x), image_channels if is_transposed else map_channels]
    for size, kernel, step, pad, gap, extra in zip(
        x.shape[2:], weight.shape[2:], *lists, strict=True
    ):
        if min(step, gap) < 1 or pad < 0 or not 0 <= extra < max(step, gap):
            return None
        span = gap * (kernel - 1) + 1 - 2 * pad
        shape.append(
            (size - 1) * step + span + extra if is_transposed else (size - span) // step + 1
        )
    images, maps = (shape, list(x.shape)) if is_transposed else (list(x.shape), shape)
    if min(shape) < 1:
        return None
    return _Convolution(images, maps, weight, lists[0], lists[1], lists[2], groups, is_transposed)


def _in_format_of(result: Tensor, *inputs: Tensor) -> Tensor:
    formats = {memory_format_of(each) for each in inputs} - {torch.contiguous_format}
    return result.contiguous(memory_format=formats.pop()) if formats else result


def forward(x: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Any:
    if not share_a_float_type(x, weight, bias):
        return unless_inexact(x)
    if not x.numel() or not weight.numel():
        return EXACT
    if (it := _convolution_of(x, weight, *options)) is None:
        return UNSUITED
    run, shape = (it.images, it.image_shape) if it.is_transposed else (it.maps, it.map_shape)
    if bias is not None and bias.shape != (shape[1],):
        return UNSUITED
    return _in_format_of(run(x, bias), x, weight)


def backward(grad: Tensor, x: Tensor, weight: Tensor, _bias_shape: Any, *options: Any) -> Any:
    *geometry, needs = options
    if not grad.numel() or not x.numel():
        return EXACT
    if not share_a_float_type(grad, x, weight) or not (it := _convolution_of(x, weight, *geometry)):
        return UNSUITED
    back, images, maps = (it.maps, grad, x) if it.is_transposed else (it.images, x, grad)
    return (
        _in_format_of(back(grad, None), x, weight) if needs[0] else None,
        it.weight_gradient(images, maps) if needs[1] else None,
        _reductions.sum(grad, [0, *range(2, grad.ndim)]) if needs[2] else None,
    )
