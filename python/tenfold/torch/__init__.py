"""The reductions as torch ops, with gradients, and `accelerate()` to put them into a model."""

from tenfold.torch._accelerate import accelerate as accelerate
from tenfold.torch._functions import hash_tensor as hash_tensor
from tenfold.torch._functions import stats as stats
from tenfold.torch._reductions import *  # noqa: F403
