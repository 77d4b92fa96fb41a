"""Tensor reductions at memory speed, on any dtype and layout, with the same bits everywhere."""

from tenfold import _core, _hooks
from tenfold import mlir as mlir
from tenfold import sparse as sparse
from tenfold._explain import explain as explain
from tenfold._fingerprint import fingerprint as fingerprint
from tenfold._hashes import Fingerprint as Fingerprint
from tenfold._hashes import hash_tensor as hash_tensor
from tenfold._partial import Partial as Partial
from tenfold._reductions import *  # noqa: F403
from tenfold._runtime import get_num_threads as get_num_threads
from tenfold._runtime import info as info
from tenfold._runtime import set_num_threads as set_num_threads
from tenfold._stats import Stats as Stats
from tenfold._stats import stats as stats
from tenfold._unique import get_unique_indices as get_unique_indices
from tenfold._unique import unique as unique

__version__ = _core.version

_core.set_hooks(_hooks)
