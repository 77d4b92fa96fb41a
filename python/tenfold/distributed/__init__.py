"""Reductions, fingerprints and checks of replicas over `torch.distributed`.

Every call is a collective: each rank of the mesh or group must make it. Only partial results
travel. If one rank fails, all raise.
"""

from tenfold.distributed._functions import fingerprint as fingerprint
from tenfold.distributed._functions import hash_tensor as hash_tensor
from tenfold.distributed._functions import stats as stats
from tenfold.distributed._reductions import *  # noqa: F403
from tenfold.distributed._sync import OutOfSyncError as OutOfSyncError
from tenfold.distributed._sync import assert_in_sync as assert_in_sync
