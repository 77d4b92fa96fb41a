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

absmax = for_dtensors(_reductions.absmax)
absmax_with_index = for_dtensors(_reductions.absmax_with_index)
all = for_dtensors(_reductions.all)
any = for_dtensors(_reductions.any)
argmax = for_dtensors(_reductions.argmax)
argmin = for_dtensors(_reductions.argmin)
count = for_dtensors(_reductions.count)
count_nonzero = for_dtensors(_reductions.count_nonzero)
logsumexp = for_dtensors(_reductions.logsumexp)
max = for_dtensors(_reductions.max)
max_with_index = for_dtensors(_reductions.max_with_index)
mean = for_dtensors(_reductions.mean)
min = for_dtensors(_reductions.min)
min_with_index = for_dtensors(_reductions.min_with_index)
minmax = for_dtensors(_reductions.minmax)
norm1 = for_dtensors(_reductions.norm1)
norm2 = for_dtensors(_reductions.norm2)
prod = for_dtensors(_reductions.prod)
prod_nonzero = for_dtensors(_reductions.prod_nonzero)
reduce = for_dtensors(_reductions.reduce)
std = for_dtensors(_reductions.std)
sum = for_dtensors(_reductions.sum)
var = for_dtensors(_reductions.var)
