"""Tensor reductions at memory speed, on any dtype and layout, with the same bits everywhere."""

from tenfold import _core
from tenfold._reductions import reduce as reduce
from tenfold._reductions import reduction as _reduction
from tenfold._reductions import spread as _spread
from tenfold._runtime import get_num_threads as get_num_threads
from tenfold._runtime import info as info
from tenfold._runtime import set_num_threads as set_num_threads
from tenfold._stats import Stats as Stats
from tenfold._stats import stats as stats

__version__ = _core.version

sum = _reduction("sum")
prod = _reduction("prod")
min = _reduction("min")
max = _reduction("max")
absmax = _reduction("absmax")
mean = _reduction("mean")
norm1 = _reduction("norm1")
norm2 = _reduction("norm2")
prod_nonzero = _reduction("prod_nonzero")
any = _reduction("any")
all = _reduction("all")
count_nonzero = _reduction("count_nonzero")
argmin = _reduction("argmin")
argmax = _reduction("argmax")
minmax = _reduction("minmax")
min_with_index = _reduction("min_with_index")
max_with_index = _reduction("max_with_index")
logsumexp = _reduction("logsumexp")
var = _spread("var")
std = _spread("std")
