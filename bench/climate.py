"""The cases of stacks of maps with a land mask, in xarray and Dask."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask.array
import numpy as np
import xarray as xr

import tenfold
import tenfold.xarray

from .contest import Case, Contest
from .inputs import describe, random_array, traffic, with_land_mask

da: Any = dask.array


def daily_maps(shape: tuple[int, int, int], first_day: int = 0) -> xr.DataArray:
    days, latitudes, _ = shape
    time = np.datetime64("2001-01-01", "ns") + (first_day + np.arange(days)).astype("m8[D]")
    coords = {"time": time, "lat": np.linspace(-89.5, 89.5, latitudes)}
    values = with_land_mask(random_array("f32", shape))
    return xr.DataArray(values, coords, ["time", "lat", "lon"], "sst")


def _is_close(want: Any, got: Any) -> bool:
    return bool(np.allclose(got, want, rtol=1e-6, equal_nan=True))


def _with_options(call: Callable[[], Any], **options: bool) -> Any:
    with xr.set_options(**options):
        return call()


@dataclass(frozen=True)
class Labelled:
    """A mean by the accessor, or by xarray's own spelling under `accelerate()`."""

    kind: str
    shape: tuple[int, int, int]
    is_accelerated: bool = False

    @property
    def call(self) -> str:
        way = "accelerate()" if self.is_accelerated else ".tenfold"
        return f"{way}, {describe('f32', self.shape)}"

    def prepare(self) -> Contest:
        x = daily_maps(self.shape)
        weights = np.cos(np.deg2rad(x.lat))
        spellings: dict[str, tuple[Callable[[Any], Any], dict[str, Any]]] = {
            "mean over time": (lambda x: x.mean("time"), {"dim": "time"}),
            "monthly mean": (lambda x: x.groupby("time.month").mean(), {"by": "time.month"}),
            "weighted by latitude": (
                lambda x: x.weighted(weights).mean(["lat", "lon"]),
                {"dim": ["lat", "lon"], "weights": weights},
            ),
        }
        plain, options = spellings[self.kind]
        own = partial(plain, x)
        return Contest(
            tenfold=tenfold.xarray.accelerate()(own)
            if self.is_accelerated
            else partial(x.tenfold.mean, **options),
            peers={
                "xarray": own,
                "xarray, no numbagg": partial(_with_options, own, use_numbagg=False),
                "xarray, no flox": partial(_with_options, own, use_flox=False),
            },
            is_right=lambda got: _is_close(plain(x.astype(np.float64)), got),
            traffic=traffic(x.data, x.data),
        )


@dataclass(frozen=True)
class Chunked:
    """Over time, on Dask's threads, with so many time steps in a chunk."""

    op: str
    shape: tuple[int, int, int]
    steps: int

    @property
    def kind(self) -> str:
        return f"{self.steps} in a chunk"

    @property
    def call(self) -> str:
        return f'{self.op}({describe("f32", self.shape)}, 0, nan_policy="omit")'

    def prepare(self) -> Contest:
        values = daily_maps(self.shape).data
        x = da.from_array(values, (self.steps, -1, -1), name=False)
        ours, theirs = getattr(tenfold, self.op), getattr(da, f"nan{self.op}")
        return Contest(
            tenfold=lambda: ours(x, 0, nan_policy="omit").compute(),
            peers={f"dask nan{self.op}": lambda: theirs(x, 0).compute()},
            is_right=lambda got: _is_close(theirs(x.astype(np.float64), 0).compute(), got),
            traffic=traffic(values, values),
        )


XARRAY_CASES: list[Case] = [
    Labelled(kind, shape, is_accelerated)
    for kind in ("mean over time", "monthly mean", "weighted by latitude")
    for shape, is_accelerated in [
        ((730, 180, 360), False),
        ((730, 180, 360), True),
        ((60, 721, 1440), False),
    ]
]
DASK_CASES: list[Case] = [
    Chunked("mean", (48, 600, 1200), 1),
    Chunked("mean", (240, 300, 600), 10),
    Chunked("mean", (3_650, 96, 144), 365),
    Chunked("std", (240, 300, 600), 10),
    Chunked("max", (240, 300, 600), 10),
]
