"""Seeded inputs that NumPy, torch and tenfold all read from the same memory."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
import torch
from numpy.typing import NDArray

Values = Callable[[NDArray[Any]], NDArray[Any]]  # changes an input in place, and returns it

DTYPES: dict[str, np.dtype[Any]] = {
    "f64": np.dtype(np.float64),
    "f32": np.dtype(np.float32),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "e4m3": np.dtype(ml_dtypes.float8_e4m3fn),
    "c64": np.dtype(np.complex64),
    "i64": np.dtype(np.int64),
    "i32": np.dtype(np.int32),
    "i16": np.dtype(np.int16),
    "i8": np.dtype(np.int8),
    "u8": np.dtype(np.uint8),
    "bool": np.dtype(np.bool_),
}
_CACHE_LINE = 64
_CENTRE = 0.5  # the mean of the values, in standard deviations
_PERIOD = 524_287  # a prime, so that no two nearby rows or columns repeat each other


@dataclass(frozen=True)
class Permuted:
    order: tuple[int, ...]

    def __call__(self, x: NDArray[Any]) -> NDArray[Any]:
        return x.transpose(self.order)

    def __str__(self) -> str:
        return ".T" if self.order == (1, 0) else f".transpose({commas(self.order)})"


@dataclass(frozen=True)
class Sliced:
    """A slice of the last axis."""

    start: int
    stop: int
    step: int = 1

    def __call__(self, x: NDArray[Any]) -> NDArray[Any]:
        return x[..., self.start : self.stop : self.step]

    def __str__(self) -> str:
        return f"[...,{self.start}:{self.stop}{f':{self.step}' if self.step != 1 else ''}]"


def commas(sizes: tuple[int, ...]) -> str:
    return ",".join(map(str, sizes))


def describe(dtype: str, shape: tuple[int, ...]) -> str:
    return f"{dtype}[{commas(shape)}]"


def describe_call(op: str, dtype: str, shape: tuple[int, ...], axis: object, view: str = "") -> str:
    along = "" if axis is None else ", " + str(axis).replace(" ", "")
    return f"{op}({describe(dtype, shape)}{view}{along})"


@cache
def _normal_run() -> NDArray[np.float64]:
    # Off centre, so that a sum which skips a part of the input is visibly wrong.
    return np.random.default_rng(10).normal(_CENTRE, 1, _PERIOD)


def random_array(dtype: str, shape: tuple[int, ...], values: Values | None = None) -> NDArray[Any]:
    """One random run repeated, since drawing every value takes longer than the timing."""
    kind, size = DTYPES[dtype].kind, math.prod(shape)
    unit = 12 if kind in "iu" else 1
    run: NDArray[Any] = _normal_run()[:size] * unit
    run = run + 1j * run[::-1] if kind == "c" else np.abs(run) if kind == "u" else run
    run = values(run) if values else run
    flat = np.resize((run > 0 if kind == "b" else run).astype(DTYPES[dtype]), size)
    if kind not in "bu" and not values:
        # Extremes that occur once, so that the same is true of a minimum or maximum.
        flat[np.random.default_rng(10).integers(size, size=2)] = (-8 * unit, 9 * unit)
    return flat.reshape(shape)


def with_nans(x: NDArray[Any]) -> NDArray[Any]:
    """Make about one value in 200 a NaN."""
    x.reshape(-1)[np.random.default_rng(12).integers(x.size, size=x.size // 200)] = np.nan
    return x


def with_land_mask(x: NDArray[Any]) -> NDArray[Any]:
    """Temperatures in kelvin. The same third of every map is NaN, in runs along the last axis."""
    x = far_from_zero(x)
    x[..., np.arange(x.shape[-1]) % 75 < 25] = np.nan
    return x


def with_infinities(x: NDArray[Any]) -> NDArray[Any]:
    """NaNs, and as many infinities."""
    x.reshape(-1)[np.random.default_rng(13).integers(x.size, size=x.size // 200)] = np.inf
    return with_nans(x)


def half_zeros(x: NDArray[Any]) -> NDArray[Any]:
    """As after a ReLU: the zeros fall where no branch predictor can guess."""
    x -= _CENTRE
    np.maximum(x, 0, out=x)
    return x


def mostly_zeros(x: NDArray[Any]) -> NDArray[Any]:
    """99% zeros, as in the gradient of an embedding."""
    x[np.abs(x) < 2.85] = 0
    return x


def tiny(x: NDArray[Any]) -> NDArray[Any]:
    """Gradients whose squares underflow in float32."""
    x *= 1e-20
    return x


def far_from_zero(x: NDArray[Any]) -> NDArray[Any]:
    """Temperatures in kelvin, at which a float32 sum of squares loses the variance."""
    x += 288
    return x


# Each changes an input of normal noise in place.
REAL_VALUES: Mapping[str, Values] = {
    "half zeros": half_zeros,
    "99% zeros": mostly_zeros,
    "tiny": tiny,
    "distant mean": far_from_zero,
    "NaNs and Infs": with_infinities,
}


def as_torch(x: NDArray[Any]) -> torch.Tensor:
    # Through integers, because torch does not take ml_dtypes arrays.
    return torch.from_numpy(x.view(f"i{x.itemsize}")).view(getattr(torch, x.dtype.name))


def traffic(stored: NDArray[Any], view: NDArray[Any]) -> NDArray[np.uint8]:
    """A run of `stored` as long as what reading `view` moves: memory comes in whole lines."""
    step = min(_CACHE_LINE, *view.strides)
    return stored.reshape(-1).view(np.uint8)[: view.size * step]
