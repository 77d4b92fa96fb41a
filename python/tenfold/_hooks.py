"""The Python functions that the extension calls.

The package hands this module to the extension, which therefore imports none of tenfold itself.
"""

from tenfold._adapters import adapt, unwrap
from tenfold._adapters.dlpack import capsule_of
from tenfold._adapters.torch import cuda_stream as torch_cuda_stream
from tenfold._adapters.torch import note_written, refuse_tracers
from tenfold._dtypes import dtype_name, numpy_dtype
from tenfold._incomplete import Unless
from tenfold._incomplete import explain as explain_incomplete
from tenfold._incomplete import reduce as reduce_incomplete
from tenfold._members import members_if_collection

__all__ = [
    "Unless",
    "adapt",
    "capsule_of",
    "dtype_name",
    "explain_incomplete",
    "members_if_collection",
    "note_written",
    "numpy_dtype",
    "reduce_incomplete",
    "refuse_tracers",
    "torch_cuda_stream",
    "unwrap",
]
