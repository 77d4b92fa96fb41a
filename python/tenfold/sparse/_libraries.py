"""Each library's sparse type: where its entries are, and how to make another of its kind.

No library is imported here, and no mark of being coalesced is believed.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tenfold._adapters.torch import internals, module_of
from tenfold.sparse._call import Entries
from tenfold.sparse._coo import COO


class Sparse(NamedTuple):
    entries: Entries
    rebuild: Callable[[Entries], Any]  # from coalesced entries


def read_sparse(x: Any, name: str) -> Sparse | None:
    """None unless `x` is sparse. `name` is the argument that an error blames."""
    if isinstance(x, COO):
        return Sparse(x._entries, COO._unchecked)
    if torch := module_of(x):
        return None if x.layout == torch.strided else _read_torch(torch, x, name)
    scipy, pydata = sys.modules.get("scipy.sparse"), sys.modules.get("sparse")
    if scipy is not None and scipy.issparse(x):
        return _read_scipy(scipy, x)
    if isinstance(x, getattr(pydata, "SparseArray", ())):
        return _read_pydata(pydata, x, name)
    return None


def _read_torch(torch: Any, x: Any, name: str) -> Sparse:
    if x.layout != torch.sparse_coo:
        raise TypeError(
            f"{name}: expected layout torch.sparse_coo, got {x.layout}. Use to_sparse_coo()."
        )

    def rebuild(entries: Entries) -> Any:
        values, indices, shape = entries
        return torch.sparse_coo_tensor(
            indices, values, shape, device=x.device, is_coalesced=True, check_invariants=False
        )

    values, indices = internals().stored_entries(x)
    if x.requires_grad:  # the stored values hide that from the rule about gradients
        values = values.detach().requires_grad_()
    return Sparse(Entries(values, indices, tuple(x.shape)), rebuild)


def _read_scipy(scipy: Any, x: Any) -> Sparse:
    is_compressed = x.format in ("csr", "csc")

    def rebuild(entries: Entries) -> Any:
        kind = scipy.coo_matrix if scipy.isspmatrix(x) else scipy.coo_array
        result = kind((entries.values, tuple(entries.indices)), shape=entries.shape)
        result.has_canonical_format = True
        return result.asformat(x.format)

    if x.format == "dia":
        return Sparse(_on_diagonals(x), rebuild)
    if not is_compressed:
        coo = x.tocoo(copy=False)
        return Sparse(Entries(coo.data, tuple(coo.coords), x.shape), rebuild)
    # Not tocoo(), which writes wherever a damaged `indptr` points.
    lengths, stored = np.diff(x.indptr), int(x.indptr[-1])
    if x.indptr[0] != 0 or stored > len(x.indices) or (lengths < 0).any():
        raise ValueError(f"indptr: expected a rise from 0 to {len(x.indices)}, got {x.indptr}")
    rows = np.repeat(np.arange(len(lengths), dtype=x.indices.dtype), lengths), x.indices[:stored]
    indices = rows[::-1] if x.format == "csc" else rows[-x.ndim :]
    return Sparse(Entries(x.data[:stored], indices, x.shape), rebuild)


def _on_diagonals(x: Any) -> Entries:
    """All that is stored within the matrix. tocoo() would drop the zeros."""
    height, width = x.shape
    offsets = x.offsets.astype(np.int64)[:, None]
    columns = np.arange(min(x.data.shape[1], width))
    diagonals, columns = np.nonzero((offsets <= columns) & (columns - offsets < height))
    dtype = x.offsets.dtype if max(x.shape) <= np.iinfo(x.offsets.dtype).max else np.int64
    rows = (columns - offsets[diagonals, 0]).astype(dtype)
    return Entries(x.data[diagonals, columns], (rows, columns.astype(dtype)), x.shape)


def _read_pydata(pydata: Any, x: Any, name: str) -> Sparse:
    if x.fill_value != 0:
        raise ValueError(f"{name}: expected a fill value of 0, got {x.fill_value}")

    def rebuild(entries: Entries) -> Any:
        values, indices, shape = entries
        result = pydata.COO(indices, values, shape, has_duplicates=False, sorted=True)
        return result if isinstance(x, pydata.COO) else result.asformat(x.format)

    coo = x if isinstance(x, pydata.COO) else x.asformat("coo")
    is_readable = coo.coords.dtype in (np.int32, np.int64)
    indices = coo.coords if is_readable else coo.coords.astype(np.int64)
    return Sparse(Entries(coo.data, indices, x.shape), rebuild)
