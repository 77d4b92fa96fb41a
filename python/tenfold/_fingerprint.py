"""The fingerprint of a whole array, in memory or in Dask."""

from typing import Any

from tenfold import _core, _dtypes
from tenfold._adapters import dask
from tenfold._hashes import Fingerprint, checked_seed


def fingerprint(x: Any, *, seed: int = 0) -> str:
    """A string that stands for the dtype, the shape and each element's bits, in any layout.

    It guards against accidents, not attackers. For a Dask array, it comes as a `Delayed`.
    """
    if dask.is_array(x):
        from tenfold import _dask

        return _dask.fingerprint(x, seed)  # type: ignore[no-any-return]
    if _dtypes.foreign_width(getattr(x, "dtype", None)) is None:
        return _core.fingerprint(x, checked_seed(seed))
    whole = Fingerprint(x.shape, x.dtype, seed=seed)
    whole.update(x, 0)
    return whole.hexdigest()
