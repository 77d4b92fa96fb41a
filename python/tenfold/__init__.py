"""Tensor reductions at memory speed, on any dtype and layout, with the same bits everywhere."""

from tenfold import _core, _hooks
from tenfold import mlir as mlir
from tenfold import sparse as sparse
from tenfold._core import absmax as absmax
from tenfold._core import all as all
from tenfold._core import any as any
from tenfold._core import argmax as argmax
from tenfold._core import argmin as argmin
from tenfold._core import count_nonzero as count_nonzero
from tenfold._core import logsumexp as logsumexp
from tenfold._core import max as max
from tenfold._core import max_with_index as max_with_index
from tenfold._core import mean as mean
from tenfold._core import min as min
from tenfold._core import min_with_index as min_with_index
from tenfold._core import minmax as minmax
from tenfold._core import norm1 as norm1
from tenfold._core import norm2 as norm2
from tenfold._core import prod as prod
from tenfold._core import prod_nonzero as prod_nonzero
from tenfold._core import reduce as reduce
from tenfold._core import std as std
from tenfold._core import sum as sum
from tenfold._core import var as var
from tenfold._fingerprint import fingerprint as fingerprint
from tenfold._hashes import Fingerprint as Fingerprint
from tenfold._hashes import hash_tensor as hash_tensor
from tenfold._partial import Partial as Partial
from tenfold._runtime import get_num_threads as get_num_threads
from tenfold._runtime import info as info
from tenfold._runtime import set_num_threads as set_num_threads
from tenfold._stats import Stats as Stats
from tenfold._stats import stats as stats
from tenfold._unique import get_unique_indices as get_unique_indices
from tenfold._unique import unique as unique

__version__ = _core.version

_core.set_hooks(_hooks)
