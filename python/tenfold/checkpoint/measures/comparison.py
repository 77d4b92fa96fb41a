"""Compare two stored tensors of one shape, a piece at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import tenfold
from tenfold.checkpoint.storage.stores import Bytes
from tenfold.checkpoint.tensors.conversions import as_array
from tenfold.checkpoint.tensors.element_types import ElementType, Numbers, Values
from tenfold.checkpoint.tensors.tensor import Tensor

from .distance import Distance, Mismatches, Tolerance, beyond, measure

_Mask = NDArray[np.bool_]


class Comparison(NamedTuple):
    unequal: Mismatches
    too_far: Mismatches
    """Those beyond the tolerance; with none given, all the unequal."""
    is_equal: bool
    distance: Distance | None
    """If the elements are numbers."""


def can_compare(a: Tensor, b: Tensor) -> bool:
    if a.element.is_like(b.element):
        return (a.shape, a.nbytes) == (b.shape, b.nbytes)
    return a.value_shape == b.value_shape and _is_numeric(a) and _is_numeric(b)


def compare(a: Tensor, b: Tensor, tolerance: Tolerance | None) -> Comparison:
    """Elements of one type are equal if their bits are, and of two types if their values are."""
    if not (_is_numeric(a) and _is_numeric(b)):
        return _compare_bytes(a, b)
    if tolerance is not None and (a.is_structure or b.is_structure):
        tolerance = Tolerance(0, 0)  # an index that is nearly right is wrong
    element, same_type = a.element, a.element.is_like(b.element)
    # Equal bits say nothing if the scales are compared nowhere else.
    by_bits = same_type and not any(each.scaling and each.scaling.is_hidden for each in (a, b))
    unequal, too_far, distance = Mismatches(), Mismatches(), Distance()
    same_bytes = by_bits
    for (start, piece_a), piece_b in zip(a.numbered_pieces(), b.pieces(), strict=True):
        changed = _changed_bytes(piece_a, piece_b, element) if by_bits else None
        is_unchanged = changed is not None and not tenfold.any(changed)
        x = a.numbers(piece_a, start)
        y = x if is_unchanged and a.scaling is None else b.numbers(piece_b, start)
        differing, piece_distance = measure(x, y)
        distance = distance.merged(piece_distance)
        if is_unchanged:
            continue
        same_bytes = False
        if tolerance is not None and differing.total:
            too_far = too_far.followed_by(beyond(tolerance, x, y), start)
        if changed is not None and not too_far.total:
            bits = _with_other_bits(changed, element, x, y)
            # Zeros and NaNs can differ in their bits alone.
            differing = differing._replace(total=bits.total) if differing.total else bits
        unequal = unequal.followed_by(differing, start)
    is_equal = same_bytes if by_bits else same_type and not unequal.total
    return Comparison(unequal, unequal if tolerance is None else too_far, is_equal, distance)


def _compare_bytes(a: Tensor, b: Tensor) -> Comparison:
    element, unequal, start = a.element, Mismatches(), 0
    for piece_a, piece_b in zip(a.pieces(), b.pieces(), strict=True):
        if tenfold.any(changed := _changed_bytes(piece_a, piece_b, element)):
            marked = _marked(_in_units(changed, 1 if element.packed else element.size))
            unequal = unequal.followed_by(marked, start)
        start += piece_a.size // element.size * element.block_length
    if element.decode is None and element.packed:
        unequal = unequal._replace(place=None)
    return Comparison(unequal, unequal, not unequal.total, None)


def _with_other_bits(changed: _Mask, element: ElementType, x: Numbers, y: Numbers) -> Mismatches:
    if element.block_length * element.numbers == 1:
        marked = _marked(_in_units(changed, element.size))
    else:  # only the values show which numbers of a block differ
        marked = _marked(_bits(as_array(x)) != _bits(as_array(y)))
    return marked._replace(gap=0.0)


def _is_numeric(tensor: Tensor) -> bool:
    """A record has no one gap, so it is compared as bytes."""
    return tensor.element.decode is not None and tensor.element.fields is None


def _changed_bytes(a: Bytes, b: Bytes, element: ElementType) -> _Mask:
    changed: _Mask = a != b
    if element.padding:
        changed.reshape(-1, 16)[:, -element.padding :] = False
    return changed


def _in_units(changed: _Mask, size: int) -> _Mask:
    if size in (1, 2, 4, 8):
        return changed.view(f"u{size}").astype(np.bool_)
    mask: _Mask = tenfold.any(changed.reshape(-1, size), 1)
    return mask


def _bits(values: Values) -> Values:
    return values.view(f"u{values.itemsize}")


def _marked(mask: _Mask) -> Mismatches:
    count = int(tenfold.count_nonzero(mask))
    return Mismatches(count, None, int(tenfold.argmax(mask)) if count else None)
