"""Time a monthly mean of a netCDF store, on two workers that together hold half of it."""

import argparse
import math
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import distributed
import numpy as np
import xarray as xr

import tenfold
import tenfold.xarray

_DAYS_IN_A_FILE = 365
_MOST_SECONDS = 60
_MAP = (360, 720)
_CHUNKINGS = [{"time": 1}, {"time": 30}, {"time": 365, "lat": 30}]
_CONTENDERS: dict[str, Callable[[xr.DataArray], Any]] = {
    "tenfold": lambda x: x.tenfold.mean(by="time.month"),
    "xarray with flox": lambda x: x.groupby("time.month").mean(),
}


def _write(folder: Path, gib: float) -> list[Path]:
    from .climate import daily_maps  # workers import this module, and have no memory for torch

    days = math.ceil(gib * 2**30 / (4 * math.prod(_MAP)))
    paths = []
    for year, first in enumerate(range(0, days, _DAYS_IN_A_FILE)):
        maps = daily_maps((min(_DAYS_IN_A_FILE, days - first), *_MAP), first)
        paths.append(folder / f"{year}.nc")
        (maps + np.float32(0.03 * year)).to_netcdf(paths[-1])
    return paths


def _timed(call: Callable[[xr.DataArray], Any], x: xr.DataArray, rounds: int) -> tuple[float, Any]:
    """The median time, on a cluster that no other contender has used."""
    times = []
    cluster: Any = distributed.LocalCluster
    with (
        cluster(
            n_workers=2, threads_per_worker=1, memory_limit="1GiB", dashboard_address=None
        ) as workers,
        workers.get_client() as client,
    ):
        call(x[:40]).compute()  # the workers import and compile
        for _ in range(rounds):
            start = time.perf_counter()
            result = client.compute(call(x).data).result(timeout=_MOST_SECONDS)
            times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.cluster", description=__doc__)
    parser.add_argument("--gib", type=float, default=4, help="the size of the store (4)")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median counts (3)")
    arguments = parser.parse_args()
    digests: dict[str, set[str]] = {name: set() for name in _CONTENDERS}
    with tempfile.TemporaryDirectory() as folder:
        paths = _write(Path(folder), arguments.gib)
        for chunks in _CHUNKINGS:
            results = []
            with xr.open_mfdataset(paths, chunks=chunks) as store:
                for name, call in _CONTENDERS.items():
                    case = f"{chunks!s:26} {name:17}"
                    try:
                        seconds, result = _timed(call, store.sst, arguments.rounds)
                    except TimeoutError:
                        print(f"{case} over {_MOST_SECONDS} s", flush=True)
                        if name == "tenfold":
                            return 1
                        continue
                    results.append(result)
                    digests[name].add(digest := tenfold.fingerprint(result))
                    print(f"{case} {seconds:6.1f} s  {digest}", flush=True)
            if not np.allclose(results[0], results[-1], rtol=1e-4, equal_nan=True):
                print("bench: the results differ", file=sys.stderr)
                return 1
    for name, found in digests.items():
        print(f"{name}: {len(found)} distinct results")
    return 0 if len(digests["tenfold"]) == 1 else 1


if __name__ == "__main__":
    sys.exit(main())
