"""Tensor reductions at memory speed, on any dtype and layout, with the same bits everywhere."""

from tenfold import _core, _hooks
from tenfold import mlir as mlir
from tenfold import sparse as sparse
from tenfold import testing as testing
from tenfold._compare import Comparison as Comparison
from tenfold._compare import compare as compare
from tenfold._each import each as each
from tenfold._explain import explain as explain
from tenfold._fingerprint import fingerprint as fingerprint
from tenfold._hashes import Fingerprint as Fingerprint
from tenfold._hashes import hash_tensor as hash_tensor
from tenfold._model import attention as attention
from tenfold._model import cos as cos
from tenfold._model import entropy as entropy
from tenfold._model import erf as erf
from tenfold._model import exp as exp
from tenfold._model import expm1 as expm1
from tenfold._model import gelu as gelu
from tenfold._model import layer_norm as layer_norm
from tenfold._model import log as log
from tenfold._model import log1p as log1p
from tenfold._model import log2 as log2
from tenfold._model import log_softmax as log_softmax
from tenfold._model import matmul as matmul
from tenfold._model import pow as pow
from tenfold._model import rms_norm as rms_norm
from tenfold._model import rsqrt as rsqrt
from tenfold._model import sigmoid as sigmoid
from tenfold._model import silu as silu
from tenfold._model import sin as sin
from tenfold._model import softmax as softmax
from tenfold._model import sqrt as sqrt
from tenfold._model import tanh as tanh
from tenfold._model import token_logprobs as token_logprobs
from tenfold._partial import Partial as Partial
from tenfold._reductions import *  # noqa: F403
from tenfold._runtime import get_num_threads as get_num_threads
from tenfold._runtime import info as info
from tenfold._runtime import set_num_threads as set_num_threads
from tenfold._select import median as median
from tenfold._select import quantile as quantile
from tenfold._select import top_k as top_k
from tenfold._stats import Stats as Stats
from tenfold._stats import stats as stats
from tenfold._unique import get_unique_indices as get_unique_indices
from tenfold._unique import unique as unique

__version__ = _core.version

_core.set_hooks(_hooks)
