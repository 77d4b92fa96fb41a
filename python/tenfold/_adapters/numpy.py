"""NumPy's arrays, masked ones too, and whatever else it converts: buffers, scalars and lists."""

import array as buffers
import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from tenfold import _core
from tenfold._adapters.adapted import Adapted, Missing, NDArray, Use, is_instance, refuse_writing


class RawBits(NamedTuple):
    """Unsigned integers to be read as a dtype of their width. It spares importing `ml_dtypes`."""

    bits: NDArray
    dtype: str


def recognises(x: object) -> bool:
    return isinstance(x, (np.ndarray, np.generic, list, tuple, int, float, complex))


def is_array_type(kind: type) -> bool:
    """Of any library. NumPy's scalars do not count."""
    protocols = ("__array__", "__dlpack__")
    return not issubclass(kind, np.generic) and any(hasattr(kind, name) for name in protocols)


def is_masked_array(x: object) -> "TypeGuard[np.ma.MaskedArray[Any, Any]]":
    return is_instance(x, "numpy.ma", "MaskedArray")


def unwrap(x: Any, name: str, use: Use) -> Adapted:
    if isinstance(x, RawBits):
        return Adapted(x.bits, dtype=x.dtype)
    if not isinstance(x, np.ndarray):
        refuse_writing(x, name, use)
    found: Any = _from_sequence(x, name) if _is_sequence(type(x)) else _converted(x, name)
    missing = None
    if not is_masked_array(found):
        refuse_other_masks(x, found.shape, name)
    elif found is x or np.ma.is_masked(found):  # a netCDF variable has a mask even if it is full
        missing = Missing(np.ma.getmask(found))
    array = np.asarray(found)
    if not array.dtype.isnative:
        if use == Use.WRITE:
            raise TypeError(f"{name}: expected a dtype in native byte order, got {array.dtype}")
        array = array.astype(array.dtype.newbyteorder("="))
    return Adapted(array, missing=missing)


def _converted(x: Any, name: str) -> NDArray:
    if isinstance(x, bytes) and not isinstance(x, np.generic):
        x = memoryview(x)  # NumPy would make one string of it
    try:
        array: NDArray = np.asanyarray(x)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return array


def refuse_other_masks(x: Any, shape: object, name: str) -> None:
    """Other libraries' masked arrays, such as Astropy's, drop the mask as they are converted."""
    # A look that runs no __getattr__, with which a labelled array might find a label of that name.
    if not hasattr(x, "mask") or inspect.getattr_static(x, "mask", None) is None:
        return
    if not callable(mask := x.mask) and np.shape(mask) == shape and np.any(mask):
        raise TypeError(
            f"{name}: expected a numpy.ma array or one without a mask, got a {type(x).__name__} "
            "with elements masked. Pass its data, and the elements to keep as `where`."
        )


def _is_sequence(kind: type) -> bool:
    """Whether NumPy converts it item by item."""
    if kind in (int, float, list):  # far quicker than the general test
        return kind is list
    whole = str, bytes, bytearray, memoryview, buffers.array
    return issubclass(kind, Sequence) and not (
        issubclass(kind, whole) or hasattr(kind, "__array__")
    )


def _from_sequence(x: Sequence[Any], name: str) -> NDArray:
    scalars, kinds = _innermost_items([x], name)
    array = _converted(x, name)
    # NumPy makes floats of integers that have no common type, such as 2**63 and -1.
    are_integers = all(issubclass(kind, int | np.integer | np.bool_) for kind in kinds)
    for number in scalars if are_integers and array.dtype.kind == "f" else ():
        if float(number) != int(number):
            raise TypeError(
                f"{name}: expected integers of one type, got a mix that NumPy converts to float64, "
                f"which would round {number}. Make an array of the dtype that you mean."
            )
    return array


def _innermost_items(level: list[Any], name: str) -> tuple[list[Any], set[type]]:
    """And their types. It refuses arrays at any depth."""
    for _ in range(_core.max_rank + 1):
        kinds = set(map(type, level))
        for kind in kinds:
            if is_array_type(kind):
                raise TypeError(
                    f"{name}: expected an array or nested lists of scalars, "
                    f"got a list of {kind.__name__}. Stack the arrays first."
                )
        if not (nested := set(filter(_is_sequence, kinds))):
            return level, kinds
        # Visit each list once. Otherwise a list that holds itself twice doubles at every level.
        lists = {id(item): item for item in level if type(item) in nested}
        level = []
        for each in lists.values():
            level += each  # which fails at once for a range that no memory could hold
    raise ValueError(f"{name}: expected at most {_core.max_rank} dimensions, got deeper lists")
