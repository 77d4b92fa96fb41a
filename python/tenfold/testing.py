"""Assertions for tests."""

import numbers
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tenfold import _adapters, _dtypes
from tenfold._adapters.numpy import is_array_type
from tenfold._compare import Comparison, compare_mismatches
from tenfold._members import is_mapping

__all__ = ["assert_close"]

# torch.testing's (rtol, atol). For the other dtypes they are 0.
_TOLERANCES = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    "float32": (1.3e-6, 1e-5),
    "float64": (1e-7, 1e-7),
    "complex64": (1.3e-6, 1e-5),
    "complex128": (1e-7, 1e-7),
}
_MOST_FAILURES = 10


class _Rules(NamedTuple):
    tolerance: tuple[float, float] | None
    equal_nan: bool
    check_dtype: bool


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_dtype: bool = True,
) -> None:
    """Raise `AssertionError` unless |actual - expected| <= atol + rtol * |expected| throughout.

    It takes arrays, numbers and `None`, or nested sequences and mappings of them. The default
    tolerances are those of `torch.testing.assert_close`, and follow the dtypes.

    >>> tenfold.testing.assert_close({"h": np.float32([1, 2])}, {"h": np.float32([1, 2.000001])})
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if (rtol is None) != (atol is None):
        raise ValueError("rtol, atol: expected both or neither, got one")
    tolerance = None if rtol is None or atol is None else (rtol, atol)
    failures = list(
        _failures(actual, expected, "actual", _Rules(tolerance, equal_nan, check_dtype))
    )
    if len(failures) > _MOST_FAILURES:
        failures[_MOST_FAILURES:] = [f"and {len(failures) - _MOST_FAILURES} more"]
    if failures:
        raise AssertionError("\n".join(failures))


def _failures(actual: Any, expected: Any, name: str, rules: _Rules) -> Iterator[str]:
    if actual is None or expected is None:
        if actual is not expected:
            yield f"{name}: expected {type(expected).__name__}, got {type(actual).__name__}"
        return
    kind = _kind_of(actual, name)
    if kind != _kind_of(expected, name):
        raise TypeError(
            f"{name}: cannot compare {type(actual).__name__} with {type(expected).__name__}"
        )
    if kind == "array":
        yield from _array_failures(actual, expected, name, rules)
    elif kind == "sequence" and len(actual) != len(expected):
        yield f"{name}: expected {len(expected)} items, got {len(actual)}"
    elif kind == "sequence":
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            yield from _failures(*pair, f"{name}[{i}]", rules)
    elif kind == "mapping":
        yield from (f"{name}[{key!r}]: missing" for key in expected if key not in actual)
        for key in actual:
            if key in expected:
                yield from _failures(actual[key], expected[key], f"{name}[{key!r}]", rules)
            else:
                yield f"{name}[{key!r}]: not expected"


def _kind_of(x: Any, name: str) -> str:
    if is_array_type(type(x)) or isinstance(x, numbers.Number | np.generic):
        return "array"
    if isinstance(x, Sequence) and not isinstance(x, str):
        return "sequence"
    if is_mapping(x):
        return "mapping"
    raise TypeError(f"{name}: expected arrays, numbers or nests of them, got {type(x).__name__}")


def _array_failures(actual: Any, expected: Any, name: str, rules: _Rules) -> Iterator[str]:
    if (
        all(map(_adapters.torch.recognises, (actual, expected)))
        and actual.device != expected.device
    ):
        yield f"{name}: expected a tensor on {expected.device}, got one on {actual.device}"
        return
    a, b = (_adapters.on_host(x, name) for x in (actual, expected))
    dtypes = [_dtypes.dtype_name(x.dtype) for x in (a, b)]
    if tuple(a.shape) != tuple(b.shape):
        yield f"{name}: expected shape {tuple(b.shape)}, got {tuple(a.shape)}"
    elif rules.check_dtype and dtypes[0] != dtypes[1]:
        yield f"{name}: expected dtype {dtypes[1]}, got {dtypes[0]}"
    else:
        defaults = [_TOLERANCES.get(dtype, (0.0, 0.0)) for dtype in dtypes]
        rtol, atol = rules.tolerance or map(max, *defaults)
        try:
            found = compare_mismatches(a, b, rtol, atol, rules.equal_nan)
        except TypeError as error:
            raise TypeError(f"{name}: cannot compare them ({error})") from None
        if found.mismatch_count:
            yield _describe(found, a, b, f"{name}: ", f"rtol={rtol:g}, atol={atol:g}")


def _describe(found: Comparison, a: Any, b: Any, head: str, tolerance: str) -> str:
    count, failed = int(found.count), int(found.mismatch_count)
    lines = [f"{head}{failed} of {count} elements ({failed / count:.1%}) differ, with {tolerance}"]
    for what, index in (
        (f"greatest absolute difference: {float(found.max_abs):.6g}", int(found.max_abs_index)),
        (f"greatest relative difference: {float(found.max_rel):.6g}", int(found.max_rel_index)),
        ("first", int(found.first_mismatch)),
    ):
        if index >= 0:
            at = tuple(map(int, np.unravel_index(index, tuple(a.shape))))
            lines.append(f"{what} at {at}, where {a[at].item()} should be {b[at].item()}")
    return "\n  ".join(lines)
