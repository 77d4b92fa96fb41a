"""The functions whose signatures differ from those of the other reductions."""

from torch import Tensor

from tenfold._hashes import HashMode, hash_name
from tenfold._stats import Stats
from tenfold.torch._library import call, check_tensor
from tenfold.torch._operations import Dim


def stats(
    x: Tensor, dim: Dim = None, keepdim: bool = False, *, where: Tensor | None = None
) -> Stats:
    """Counts, extremes and moments, in one pass, without the elements where `where` is 0.

    They carry no gradient.
    """
    if where is None:
        return Stats(*call("stats", x, dim, keepdim, {}))
    check_tensor(where, "where")
    return Stats(*call("stats", x, dim, keepdim, {"where": where}))


def hash_tensor(
    x: Tensor, dim: Dim = None, keepdim: bool = False, *, mode: HashMode = "xor"
) -> Tensor:
    """A uint64 hash, as `tenfold.hash_tensor` defines it."""
    hashed: Tensor = call(hash_name(mode), x, dim, keepdim, {})
    return hashed
