"""The reductions as torch ops, with gradients, and `accelerate()` to put them into a model."""

from torch import return_types as _return_types

from tenfold.torch import _functions
from tenfold.torch._accelerate import accelerate as accelerate
from tenfold.torch._functions import hash_tensor as hash_tensor
from tenfold.torch._functions import stats as stats

sum = _functions.single("sum")
prod = _functions.single("prod")
min = _functions.single("min")
max = _functions.single("max")
absmax = _functions.single("absmax")
mean = _functions.single("mean")
norm1 = _functions.single("norm1")
norm2 = _functions.single("norm2")
prod_nonzero = _functions.single("prod_nonzero")
logsumexp = _functions.single("logsumexp")
any = _functions.single("any")
all = _functions.single("all")
count_nonzero = _functions.single("count_nonzero")
argmin = _functions.single("argmin")
argmax = _functions.single("argmax")
var = _functions.spread("var")
std = _functions.spread("std")
minmax = _functions.pair("minmax", _return_types.aminmax)
min_with_index = _functions.pair("min_with_index", _return_types.min)
max_with_index = _functions.pair("max_with_index", _return_types.max)
