"""The kernel behind the report's histograms, as Python calls it. The C++ tests check its counts."""

import numpy as np
import pytest

from tenfold import _core
from tenfold._dtypes import numpy_dtype

REAL = [name for name in _core.dtype_names if not name.startswith("complex")]


def of(x):
    finite = x.astype(np.float64)[np.isfinite(x.astype(np.float64))]
    return _core.histogram(x, finite.min(), finite.max())


def test_the_extension_passes_arrays_on():
    for name in REAL:
        assert of(np.array([0, 1, 1], numpy_dtype(name))) == [1, *[0] * 62, 2], name


@pytest.mark.parametrize(
    ("x", "low", "high", "cause"),
    [
        (np.zeros((2, 2)), 0, 1, "one axis"),
        (np.zeros(4)[::2], 0, 1, "adjacent"),
        (np.zeros(2, np.complex64), 0, 1, "real numbers"),
        (np.zeros(2), 1, 0, "in order"),
        (np.zeros(2), 0, np.inf, "finite"),
        (np.zeros(2), np.nan, 1, "finite"),
    ],
)
def test_bad_arguments(x, low, high, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        _core.histogram(x, low, high)
