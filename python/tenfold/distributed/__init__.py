"""Reductions, fingerprints and checks of replicas over `torch.distributed`.

Every call is a collective: each rank of the mesh or group must make it. Only partial results
travel. If one rank fails, all raise.
"""

from tenfold.distributed._reductions import absmax as absmax
from tenfold.distributed._reductions import all as all
from tenfold.distributed._reductions import any as any
from tenfold.distributed._reductions import argmax as argmax
from tenfold.distributed._reductions import argmin as argmin
from tenfold.distributed._reductions import count_nonzero as count_nonzero
from tenfold.distributed._reductions import fingerprint as fingerprint
from tenfold.distributed._reductions import hash_tensor as hash_tensor
from tenfold.distributed._reductions import logsumexp as logsumexp
from tenfold.distributed._reductions import max as max
from tenfold.distributed._reductions import max_with_index as max_with_index
from tenfold.distributed._reductions import mean as mean
from tenfold.distributed._reductions import min as min
from tenfold.distributed._reductions import min_with_index as min_with_index
from tenfold.distributed._reductions import minmax as minmax
from tenfold.distributed._reductions import norm1 as norm1
from tenfold.distributed._reductions import norm2 as norm2
from tenfold.distributed._reductions import prod as prod
from tenfold.distributed._reductions import prod_nonzero as prod_nonzero
from tenfold.distributed._reductions import reduce as reduce
from tenfold.distributed._reductions import stats as stats
from tenfold.distributed._reductions import std as std
from tenfold.distributed._reductions import sum as sum
from tenfold.distributed._reductions import var as var
from tenfold.distributed._sync import OutOfSyncError as OutOfSyncError
from tenfold.distributed._sync import assert_in_sync as assert_in_sync
