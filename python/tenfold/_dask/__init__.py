"""Lazy results for Dask arrays. It is imported only once a caller has passed one."""

from tenfold._dask.reductions import fingerprint as fingerprint
from tenfold._dask.reductions import reduce as reduce
from tenfold._dask.selection import quantile as quantile
from tenfold._dask.selection import top_k as top_k
