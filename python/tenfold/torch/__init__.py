"""Reductions and the parts of a model as torch ops, and blocks that put them into a model."""

from tenfold.torch import sparse as sparse
from tenfold.torch._accelerate import accelerate as accelerate
from tenfold.torch._clip import clip_grad_norm_ as clip_grad_norm_
from tenfold.torch._functions import hash_tensor as hash_tensor
from tenfold.torch._functions import stats as stats
from tenfold.torch._model.functions import *  # noqa: F403
from tenfold.torch._reductions import *  # noqa: F403
from tenfold.torch._reproducible import reproducible as reproducible
from tenfold.torch._select import median as median
from tenfold.torch._select import quantile as quantile
from tenfold.torch._select import top_k as top_k
from tenfold.torch._unique import get_unique_indices as get_unique_indices
from tenfold.torch._unique import unique as unique
from tenfold.torch._watch import watch as watch
from tenfold.torch._watch_log import WatchLog as WatchLog
from tenfold.torch._watch_log import WatchRecord as WatchRecord
