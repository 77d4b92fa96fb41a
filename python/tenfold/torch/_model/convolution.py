"""Convolutions and their gradients as matrix products, with any number of dimensions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from tenfold import _core
from tenfold.torch import _reductions
from tenfold.torch._model.gradients import working_dtype

_WINDOW_BYTES = 32 << 20  # are spelled out at a time, or those of one image


def _matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    result: Tensor = _core.matmul(a, b, bias, True)
    return result


@dataclass(frozen=True, slots=True)
class Convolution:
    """From images to maps, which a transposed convolution takes the other way."""

    image_shape: Sequence[int]
    map_shape: Sequence[int]
    weight: Tensor
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    groups: int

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
                windows[:, :, *place].add_(spread[:, :, *place])
        inside = (slice(pad, pad + size) for size, pad in zip(sizes, self.padding, strict=True))
        total = total[:, :, *inside]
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
        """Its dimensions are the image, the channel, the place in the kernel and that in the map."""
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


def bias_gradient(grad: Tensor) -> Tensor:
    return _reductions.sum(grad, [0, *range(2, grad.ndim)])
