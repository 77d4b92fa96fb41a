"""The entries that two sparse tensors share, and arithmetic on them.

Operands are torch COO, CSR or CSC tensors, SciPy or pydata sparse arrays, or `COO`. A result is of
the first sparse operand's kind, is coalesced, and keeps explicit zeros. Duplicates mean their sum.
Entries that are not stored take no part, even against a NaN.
"""

from tenfold.sparse._coo import COO as COO
from tenfold.sparse._functions import apply as apply
from tenfold.sparse._functions import coalesce as coalesce
from tenfold.sparse._functions import hash_indices as hash_indices
from tenfold.sparse._functions import intersect as intersect
from tenfold.sparse._functions import mask as mask
from tenfold.sparse._functions import multiply as multiply
