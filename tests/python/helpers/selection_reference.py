"""top_k by a stable sort, quantiles by NumPy, and inputs that are hard for both."""

import warnings

import numpy as np

from support import BOOL, FLOAT8, FLOATS, INTEGERS, random_bits

KINDS = ["noise", "ties", "relu", "holes", "bits", "ascending", "descending", "organ pipe", "ends"]
METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]
REALS = [BOOL, *INTEGERS, *FLOATS]


def ends(dtype):
    if dtype == BOOL:
        return False, True
    if dtype in INTEGERS:
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return (-448, 448) if dtype.name == "float8_e4m3fn" else (-np.inf, np.inf)


def values_of(kind, dtype, shape, rng):
    if kind == "bits":
        return random_bits(dtype, shape).copy()
    if kind == "ends":
        return rng.choice(np.array([*ends(dtype), 1], dtype), shape)
    x = rng.standard_normal(int(np.prod(shape)))
    if kind in ("ascending", "descending", "organ pipe"):
        x.sort()
        x = {"ascending": x, "descending": x[::-1]}.get(kind, np.r_[x[::2], x[1::2][::-1]])
    elif kind == "ties":
        x = np.round(x)  # it gives both zeros
    elif kind == "relu":
        x = np.maximum(x, 0)
    elif kind == "holes" and dtype in FLOATS:
        x[rng.random(x.size) < rng.choice([0.001, 0.3, 0.99])] = rng.choice([np.nan, -np.nan])
    if dtype == BOOL:
        x = x > 0.5
    elif dtype in INTEGERS:
        x = (x * 2.0 ** min(8 * dtype.itemsize - 4, 40)).astype(np.int64)
    return x.astype(dtype).reshape(shape)


def _widened(x):
    with np.errstate(invalid="ignore"):
        return x.astype(np.float64) if x.dtype in FLOATS else x


def _kept(x, where, nan_policy):
    kept = np.broadcast_to(True if where is None else where, x.shape).astype(bool)
    return kept & ~np.isnan(_widened(x)) if nan_policy == "omit" else kept


def top_k(x, k, axis=-1, *, mode="largest", where=None, nan_policy="propagate"):
    wide, kept = _widened(x), _kept(x, where, nan_policy)
    is_nan = np.isnan(wide)
    if mode == "largest":
        wide = -wide if x.dtype in FLOATS else ~wide
    keys = (np.where(is_nan, np.zeros((), wide.dtype), wide), ~is_nan, ~kept)
    indices = np.lexsort(keys, axis).take(range(k), axis)
    values, is_found, is_nan = (np.take_along_axis(a, indices, axis) for a in (x, kept, is_nan))
    if x.dtype in FLOATS:
        values[is_nan | ~is_found] = np.nan
    else:
        values[~is_found] = ends(x.dtype)[mode == "smallest"]
    return values, np.where(is_found, indices, -1)


def quantile_dtype(dtype, method):
    if dtype in FLOATS:
        return np.dtype(np.float32) if dtype in FLOAT8 else dtype
    return np.dtype(np.float64) if method in ("linear", "midpoint") else dtype


def quantiles(x, q, axes, *, method, where=None, nan_policy="propagate"):
    """For a list of q: the results in float64 or an integer type, and a bound on their errors."""
    last = range(-len(axes), 0)
    wide, kept = (np.moveaxis(a, axes, last) for a in (_widened(x), _kept(x, where, nan_policy)))
    slices = wide.shape[: x.ndim - len(axes)]
    keeps_integers = quantile_dtype(x.dtype, method) not in FLOATS
    results = np.empty((len(q), *slices), x.dtype if keeps_integers else np.float64)
    bounds = np.zeros(results.shape)
    for index in np.ndindex(slices):
        row, at = wide[index][kept[index]].ravel(), (slice(None), *index)
        if row.size == 0:
            results[at] = ends(x.dtype)[1] if keeps_integers else np.nan
        elif method in ("linear", "midpoint"):
            results[at], bounds[at] = _interpolated(row.astype(np.float64), q, method)
        else:
            results[at] = np.quantile(row, q, method=method)
    return results, bounds


def _interpolated(row, q, method):
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        low, high, plain = (
            np.quantile(row, q, method=each) for each in ("lower", "higher", method)
        )
        # NumPy overflows between huge numbers, and makes NaNs beside infinities.
        scaled = 4 * np.quantile(row / 4, q, method=method)
        results = np.where(np.isfinite(plain), plain, scaled)
        results = np.where(np.isinf(low) | np.isinf(high), low + high, results)
        results = np.where(low == high, low, results)
        return results, np.nan_to_num(np.maximum(abs(low), abs(high)), posinf=0) * 2.0**-51
