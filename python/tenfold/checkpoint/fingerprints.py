"""The fingerprint of a stored tensor, and of a whole checkpoint."""

from collections.abc import Mapping

import numpy as np

import tenfold

from .tensor import Tensor


def fingerprint_of(tensor: Tensor) -> str:
    """What `tenfold.fingerprint` gives for the tensor once it is loaded."""
    # Bytes need no NumPy type, so they serve for every tensor, but tenfold gathers strides faster.
    if tensor.strides is not None and (operand := tensor.operand) is not None:
        return tenfold.fingerprint(operand)
    result = tenfold.Fingerprint.of_bytes(tensor.shape, tensor.dtype, tensor.nbytes)
    offset = 0
    for piece in tensor.pieces():
        result.update(piece, offset)
        offset += piece.size
    return result.hexdigest()


def whole_fingerprint(fingerprints: Mapping[str, str]) -> str:
    """From each tensor's name and fingerprint. A stored format, defined in docs/hashes.md."""
    joined = bytearray()
    for name in sorted(fingerprints):  # UTF-8 keeps the order of code points
        encoded = name.encode("utf-8", "surrogatepass")
        joined += len(encoded).to_bytes(8, "little") + encoded + fingerprints[name].encode("ascii")
    return tenfold.fingerprint(np.frombuffer(joined, np.uint8))
