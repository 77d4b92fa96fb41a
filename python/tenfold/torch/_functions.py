"""The functions whose signatures differ from those of the other reductions."""

from torch import Tensor

from tenfold._hashes import HashMode, hash_name
from tenfold._stats import Stats
from tenfold.torch._library import call
from tenfold.torch._operations import Dim


def stats(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    where: Tensor | None = None,
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: complex | None = None,
) -> Stats:
    """Counts, extremes and moments, in one pass, without the elements where `where` is 0.

    They carry no gradient.

    >>> tenfold.torch.stats(torch.tensor([[1.0, torch.nan], [2.0, 4.0]]), 1).nan_count
    tensor([1, 0])
    """
    return Stats(*call("stats", x, dim, keepdim, {}, where, None, by, groups, offsets, fill_value))


def hash_tensor(
    x: Tensor,
    dim: Dim = None,
    keepdim: bool = False,
    *,
    mode: HashMode = "xor",
    by: Tensor | None = None,
    groups: int | None = None,
    offsets: Tensor | None = None,
    fill_value: int | None = None,
) -> Tensor:
    """A uint64 hash, as `tenfold.hash_tensor` defines it.

    >>> tenfold.torch.hash_tensor(torch.tensor([[1, 2, 4], [7, 7, 0]]), 1).tolist()
    [7, 0]
    """
    selection = (None, None, by, groups, offsets, fill_value)
    hashed: Tensor = call(hash_name(mode), x, dim, keepdim, {}, *selection)
    return hashed
