"""`.tenfold`, with a method for each reduction that has one result."""

from typing import Any

import numpy as np
import xarray as xr

from tenfold._types import ArrayLike
from tenfold.xarray._base import Dims, Labels, T
from tenfold.xarray._reductions import Reductions


class Accessor(Reductions[T]):
    """Reductions that keep labels, skip NaNs by default, and leave Dask arrays lazy.

    `dim` is a name or several: by default all, or those of `by`. `by` holds labels of any type. It,
    `weights` and `where` are DataArrays or names, such as `by="time.month"`. Other options are the
    plain function's own, and `ddof` stands for `correction`.

    An editor cannot see that `x.tenfold` is this class. It shows the methods of `Accessor(x)`.

    >>> x = xr.DataArray([1.0, 5.0, 3.0], {"site": ("time", ["a", "b", "a"])}, "time")
    >>> x.tenfold.mean(by="site").to_series().to_dict()
    {'a': 2.0, 'b': 5.0}
    """

    def quantile(
        self,
        q: ArrayLike,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """Exact quantiles as float64, along the dimension `quantile` if `q` has several.

        >>> xr.DataArray([1.0, 2.0, 3.0, 10.0]).tenfold.quantile([0.25, 0.5]).values.tolist()
        [1.75, 2.5]
        """
        options["q"] = np.asarray(q, np.float64)
        if options["q"].ndim > 1:
            raise ValueError(f"q: expected a number or a list, got shape {options['q'].shape}")
        return self._reduce("quantile", dim, by, weights, skipna, keep_attrs, options)


xr.register_dataarray_accessor("tenfold")(Accessor)
xr.register_dataset_accessor("tenfold")(Accessor)
