# Written by `make generate` from src/core/operations.cc. Do not edit.
"""The reductions of DTensors."""

from tenfold import _reductions
from tenfold.distributed._functions import for_dtensors

__all__ = [
    "absmax",
    "absmax_with_index",
    "all",
    "any",
    "argmax",
    "argmin",
    "count",
    "count_nonzero",
    "logsumexp",
    "max",
    "max_with_index",
    "mean",
    "min",
    "min_with_index",
    "minmax",
    "norm1",
    "norm2",
    "prod",
    "prod_nonzero",
    "reduce",
    "std",
    "sum",
    "var",
]

sum = for_dtensors(
    _reductions.sum,
    """`tenfold.sum` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.sum(x, axis=1).full_tensor().tolist()
    [-1.0, 2.0]
    """,
)
prod = for_dtensors(
    _reductions.prod,
    """`tenfold.prod` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.prod(x, axis=1).full_tensor().tolist()
    [-12.0, 0.0]
    """,
)
min = for_dtensors(
    _reductions.min,
    """`tenfold.min` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.min(x, axis=1).full_tensor().tolist()
    [-4.0, 0.0]
    """,
)
max = for_dtensors(
    _reductions.max,
    """`tenfold.max` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.max(x, axis=1).full_tensor().tolist()
    [3.0, 2.0]
    """,
)
absmax = for_dtensors(
    _reductions.absmax,
    """`tenfold.absmax` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.absmax(x, axis=1).full_tensor().tolist()
    [4.0, 2.0]
    """,
)
mean = for_dtensors(
    _reductions.mean,
    """`tenfold.mean` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.mean(x, axis=1).full_tensor().tolist()
    [-0.5, 1.0]
    """,
)
norm1 = for_dtensors(
    _reductions.norm1,
    """`tenfold.norm1` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.norm1(x, axis=1).full_tensor().tolist()
    [7.0, 2.0]
    """,
)
norm2 = for_dtensors(
    _reductions.norm2,
    """`tenfold.norm2` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.norm2(x, axis=1).full_tensor().tolist()
    [5.0, 2.0]
    """,
)
prod_nonzero = for_dtensors(
    _reductions.prod_nonzero,
    """`tenfold.prod_nonzero` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.prod_nonzero(x, axis=1).full_tensor().tolist()
    [-12.0, 2.0]
    """,
)
any = for_dtensors(
    _reductions.any,
    """`tenfold.any` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.any(x, axis=1).full_tensor().tolist()
    [True, True]
    """,
)
all = for_dtensors(
    _reductions.all,
    """`tenfold.all` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.all(x, axis=1).full_tensor().tolist()
    [True, False]
    """,
)
count_nonzero = for_dtensors(
    _reductions.count_nonzero,
    """`tenfold.count_nonzero` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.count_nonzero(x, axis=1).full_tensor().tolist()
    [2, 1]
    """,
)
argmin = for_dtensors(
    _reductions.argmin,
    """`tenfold.argmin` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.argmin(x, axis=1).full_tensor().tolist()
    [1, 0]
    """,
)
argmax = for_dtensors(
    _reductions.argmax,
    """`tenfold.argmax` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.argmax(x, axis=1).full_tensor().tolist()
    [0, 1]
    """,
)
minmax = for_dtensors(
    _reductions.minmax,
    """`tenfold.minmax` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> pair = tenfold.distributed.minmax(x, axis=1)
    >>> [each.full_tensor().tolist() for each in pair]
    [[-4.0, 0.0], [3.0, 2.0]]
    """,
)
min_with_index = for_dtensors(
    _reductions.min_with_index,
    """`tenfold.min_with_index` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> pair = tenfold.distributed.min_with_index(x, axis=1)
    >>> [each.full_tensor().tolist() for each in pair]
    [[-4.0, 0.0], [1, 0]]
    """,
)
max_with_index = for_dtensors(
    _reductions.max_with_index,
    """`tenfold.max_with_index` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> pair = tenfold.distributed.max_with_index(x, axis=1)
    >>> [each.full_tensor().tolist() for each in pair]
    [[3.0, 2.0], [0, 1]]
    """,
)
var = for_dtensors(
    _reductions.var,
    """`tenfold.var` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.var(x, axis=1).full_tensor().tolist()
    [12.25, 1.0]
    """,
)
std = for_dtensors(
    _reductions.std,
    """`tenfold.std` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.std(x, axis=1).full_tensor().tolist()
    [3.5, 1.0]
    """,
)
logsumexp = for_dtensors(
    _reductions.logsumexp,
    """`tenfold.logsumexp` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.logsumexp(x, axis=1).full_tensor().tolist()
    [3.0009..., 2.1269...]
    """,
)
count = for_dtensors(
    _reductions.count,
    """`tenfold.count` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.count(x, axis=1).full_tensor().tolist()
    [2, 2]
    """,
)
absmax_with_index = for_dtensors(
    _reductions.absmax_with_index,
    """`tenfold.absmax_with_index` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> pair = tenfold.distributed.absmax_with_index(x, axis=1)
    >>> [each.full_tensor().tolist() for each in pair]
    [[4.0, 2.0], [1, 1]]
    """,
)
reduce = for_dtensors(
    _reductions.reduce,
    """`tenfold.reduce` of a DTensor, as a DTensor. It takes no `out`.

    >>> x = distribute_tensor(torch.tensor([[3.0, -4.0], [0.0, 2.0]]), mesh, [Shard(0)])
    >>> tenfold.distributed.reduce(x, "NORM2", axis=1).full_tensor().tolist()
    [5.0, 2.0]
    """,
)
