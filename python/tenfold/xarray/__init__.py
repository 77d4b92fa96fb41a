"""Importing this gives xarray's `DataArray` and `Dataset` a `.tenfold` accessor."""

from tenfold.xarray._accelerate import accelerate as accelerate
from tenfold.xarray._accessor import Accessor as Accessor
