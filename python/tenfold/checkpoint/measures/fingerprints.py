"""The fingerprint of a stored tensor."""

import tenfold
from tenfold.checkpoint.tensors.tensor import Tensor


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
