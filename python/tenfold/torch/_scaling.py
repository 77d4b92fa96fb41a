"""Numbers as a mantissa and a power of two, so that derivatives stay in range on their way.

Exponents are real tensors of whole numbers, and carry no gradient. Multiplying by a power of two is
exact, so scaling changes no result that was in range without it.
"""

import math

import torch
from torch import Tensor

from tenfold.torch._keys import is_plain


def surely(condition: Tensor) -> bool:
    """Whether it holds everywhere and is cheap to look at: not traced, batched or on a device.

    It lets ordinary values skip the passes that only extreme ones need.
    """
    can_look = not torch.compiler.is_compiling() and condition.is_cpu and is_plain(condition)
    return can_look and bool(condition.all())


def greatest_exponent(x: Tensor) -> int:
    """Of the powers of two that x's type holds, along with their reciprocals, at full precision."""
    return -round(math.log2(torch.finfo(x.dtype).tiny))


def size_of(x: Tensor) -> Tensor:
    """Within a factor of √2 of the magnitude, which for a complex number could overflow."""
    x = x.detach()
    return torch.maximum(x.real.abs(), x.imag.abs()) if x.is_complex() else x.abs()


def logarithm_of(x: Tensor) -> Tensor:
    """To base 2, roughly. It is 0 for numbers that have no scale: zeros, infinities and NaNs."""
    return size_of(x).log2().nan_to_num(0, 0, 0)


def powers_for(x: Tensor, exponent: Tensor) -> list[Tensor]:
    """Factors that x's type holds, whose product is 2**exponent as far as that can matter."""
    if surely(exponent.abs() <= greatest_exponent(x) // 2):
        return [exponent.exp2()]
    most = 3 * (greatest_exponent(x) - 2)
    exponent = exponent.clamp(-most, most)
    third = (exponent / 3).trunc()
    power = third.exp2()
    return [(exponent - 2 * third).exp2(), power, power]


def times_real(x: Tensor, factor: Tensor) -> Tensor:
    """As a complex number, the factor would turn the other part of an infinity into a NaN."""
    return torch.complex(x.real * factor, x.imag * factor) if x.is_complex() else x * factor


def scaled(x: Tensor, exponent: Tensor) -> Tensor:
    """x * 2**exponent."""
    for power in powers_for(x, exponent):
        x = times_real(x, power)
    return x


def split(x: Tensor) -> tuple[Tensor, Tensor]:
    """A mantissa whose magnitude is near 1, and its exponent."""
    exponent = logarithm_of(x).floor()
    return scaled(x, -exponent), exponent
