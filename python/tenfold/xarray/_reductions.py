# Written by `make generate` from src/core/operations.cc. Do not edit.
"""The accessor's method for each reduction."""

from typing import Any

from tenfold.xarray._base import Base, Dims, Labels, T

__all__ = [
    "Reductions",
]


class Reductions(Base[T]):
    def sum(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The sum. Integers wrap at 64 bits.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.sum("x").values.tolist()
        [-1.0, 2.0]
        """
        return self._reduce("sum", dim, by, weights, skipna, keep_attrs, options)

    def prod(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The product. Integers wrap at 64 bits.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.prod("x").values.tolist()
        [-12.0, 0.0]
        """
        return self._reduce("prod", dim, by, weights, skipna, keep_attrs, options)

    def min(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The least element. NaN wins; -0 is below +0.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.min("x").values.tolist()
        [-4.0, 0.0]
        """
        return self._reduce("min", dim, by, weights, skipna, keep_attrs, options)

    def max(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The greatest element. NaN wins; -0 is below +0.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.max("x").values.tolist()
        [3.0, 2.0]
        """
        return self._reduce("max", dim, by, weights, skipna, keep_attrs, options)

    def absmax(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The greatest magnitude.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.absmax("x").values.tolist()
        [4.0, 2.0]
        """
        return self._reduce("absmax", dim, by, weights, skipna, keep_attrs, options)

    def mean(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The arithmetic mean.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.mean("x").values.tolist()
        [-0.5, 1.0]
        """
        return self._reduce("mean", dim, by, weights, skipna, keep_attrs, options)

    def norm1(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The sum of the magnitudes.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.norm1("x").values.tolist()
        [7.0, 2.0]
        """
        return self._reduce("norm1", dim, by, weights, skipna, keep_attrs, options)

    def norm2(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The Euclidean norm.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.norm2("x").values.tolist()
        [5.0, 2.0]
        """
        return self._reduce("norm2", dim, by, weights, skipna, keep_attrs, options)

    def prod_nonzero(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The product of the elements that are not zero.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.prod_nonzero("x").values.tolist()
        [-12.0, 2.0]
        """
        return self._reduce("prod_nonzero", dim, by, weights, skipna, keep_attrs, options)

    def any(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """Whether any element is not zero.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.any("x").values.tolist()
        [True, True]
        """
        return self._reduce("any", dim, by, weights, skipna, keep_attrs, options)

    def all(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """Whether no element is zero.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.all("x").values.tolist()
        [True, False]
        """
        return self._reduce("all", dim, by, weights, skipna, keep_attrs, options)

    def count_nonzero(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """How many elements are not zero.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.count_nonzero("x").values.tolist()
        [2, 1]
        """
        return self._reduce("count_nonzero", dim, by, weights, skipna, keep_attrs, options)

    def argmin(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The index of the first NaN, else of the first least element; -1 if all are skipped.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.argmin("x").values.tolist()
        [1, 0]
        """
        return self._reduce("argmin", dim, by, weights, skipna, keep_attrs, options)

    def argmax(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The index of the first NaN, else of the first greatest element; -1 if all are skipped.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.argmax("x").values.tolist()
        [0, 1]
        """
        return self._reduce("argmax", dim, by, weights, skipna, keep_attrs, options)

    def var(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The variance: the sum of squared deviations over n - correction.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.var("x").values.tolist()
        [12.25, 1.0]
        """
        return self._reduce("var", dim, by, weights, skipna, keep_attrs, options)

    def std(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The standard deviation: the root of the variance, with n - correction as its divisor.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.std("x").values.tolist()
        [3.5, 1.0]
        """
        return self._reduce("std", dim, by, weights, skipna, keep_attrs, options)

    def logsumexp(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The logarithm of the sum of the exponentials.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.logsumexp("x").values.tolist()
        [3.0009..., 2.1269...]
        """
        return self._reduce("logsumexp", dim, by, weights, skipna, keep_attrs, options)

    def count(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """How many elements are not skipped.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.count("x").values.tolist()
        [2, 2]
        """
        return self._reduce("count", dim, by, weights, skipna, keep_attrs, options)

    def median(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The median.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.median("x").values.tolist()
        [-0.5, 1.0]
        """
        return self._reduce("median", dim, by, weights, skipna, keep_attrs, options)

    def idxmin(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The label of the first least element.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.idxmin("x").values.tolist()
        [20, 10]
        """
        return self._reduce("idxmin", dim, by, weights, skipna, keep_attrs, options)

    def idxmax(
        self,
        dim: Dims = None,
        *,
        by: Labels = None,
        weights: Labels = None,
        skipna: bool | None = True,
        keep_attrs: bool = False,
        **options: Any,
    ) -> T:
        """The label of the first greatest element.

        `Accessor` describes the arguments.

        >>> x = xr.DataArray([[3.0, -4.0], [0.0, 2.0]], {"y": [1, 2], "x": [10, 20]})
        >>> x.tenfold.idxmax("x").values.tolist()
        [10, 20]
        """
        return self._reduce("idxmax", dim, by, weights, skipna, keep_attrs, options)
