"""Each library's sparse type: where its entries are, and how to make another of its kind.

No library is imported here, and no mark of being coalesced is believed.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tenfold._adapters.torch import internals, module_of
from tenfold.sparse._call import Compressed, Entries, Outcome, Stored
from tenfold.sparse._coo import COO


class Sparse(NamedTuple):
    entries: Stored
    rebuild: Callable[[Any], Any]  # from coalesced entries of the same form

    def result(self, outcome: Outcome) -> Any:
        return self.rebuild(outcome.like(self.entries))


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
    def rebuild(entries: Stored) -> Any:
        return torch_tensor(torch, entries)

    entries = torch_entries(torch, x, name)
    if x.requires_grad:  # the stored values hide that from the rule about gradients
        entries = entries._replace(values=entries.values.detach().requires_grad_())
    return Sparse(entries, rebuild)


def torch_entries(torch: Any, x: Any, name: str) -> Stored:
    if x.layout == torch.sparse_coo:
        values, indices = internals().stored_entries(x)
        return Entries(values, indices, tuple(x.shape))
    if x.layout == torch.sparse_csr:
        parts = Compressed(x.values(), x.col_indices(), tuple(x.shape), x.crow_indices(), False)
    elif x.layout == torch.sparse_csc:
        parts = Compressed(x.values(), x.row_indices(), tuple(x.shape), x.ccol_indices(), True)
    else:
        raise TypeError(
            f"{name}: expected a COO, CSR or CSC tensor, got {x.layout}. Use to_sparse_coo()."
        )
    if parts.offsets.ndim > 1:
        raise ValueError(f"{name}: expected one matrix, got a batch of them. Use to_sparse_coo().")
    return parts


def torch_tensor(torch: Any, entries: Stored) -> Any:
    """From entries that are coalesced."""
    values, indices, shape = entries[:3]
    options = {"size": shape, "device": values.device, "check_invariants": False}
    if isinstance(entries, Entries):
        return torch.sparse_coo_tensor(indices, values, is_coalesced=True, **options)
    layout = torch.sparse_csc if entries.by_columns else torch.sparse_csr
    return torch.sparse_compressed_tensor(
        entries.offsets, indices, values, layout=layout, **options
    )


def _read_scipy(scipy: Any, x: Any) -> Sparse:
    if x.format in ("csr", "csc"):
        return _read_scipy_compressed(x)

    def rebuild(entries: Entries) -> Any:
        kind = scipy.coo_matrix if scipy.isspmatrix(x) else scipy.coo_array
        result = kind((entries.values, tuple(entries.indices)), shape=entries.shape)
        result.has_canonical_format = True
        return result.asformat(x.format)

    if x.format == "dia":
        return Sparse(_on_diagonals(x), rebuild)
    coo = x.tocoo(copy=False)
    return Sparse(Entries(coo.data, tuple(coo.coords), x.shape), rebuild)


def _read_scipy_compressed(x: Any) -> Sparse:
    def rebuild(entries: Stored) -> Any:
        values, indices, shape = entries[:3]
        if isinstance(entries, Compressed):
            parts = values, indices, entries.offsets
        else:
            parts = values, indices[0], np.array([0, len(values)])
        result = type(x)(parts, shape=shape)
        result.has_canonical_format = True
        return result

    # The arrays may have room to spare. The extension checks the offsets against what is left.
    stored = slice(max(int(x.indptr[-1]), 0) if len(x.indptr) > 0 else 0)
    values, indices = x.data[stored], x.indices[stored]
    if x.ndim == 2:
        return Sparse(Compressed(values, indices, x.shape, x.indptr, x.format == "csc"), rebuild)
    if x.indptr.tolist() != [0, len(indices)]:
        raise ValueError(f"indptr: expected a rise from 0 to {len(indices)}, got {x.indptr}")
    return Sparse(Entries(values, (indices,), x.shape), rebuild)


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
