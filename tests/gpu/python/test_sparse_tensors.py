"""tenfold.sparse on torch's CUDA tensors, against the CPU."""

import pytest

from tenfold import sparse


def test_results_match_the_cpus(need):
    torch = need("torch")
    generator = torch.Generator().manual_seed(0)

    def operand():
        indices = torch.randint(300, (2, 50_000), generator=generator)
        values = torch.randn(50_000, 3, generator=generator)
        return torch.sparse_coo_tensor(indices, values, (300, 300, 3), check_invariants=True)

    def results(a, b):
        tensors = [
            sparse.multiply(a, b, a_hash=sparse.hash_indices(a)),
            sparse.multiply(a, 2.5),
            sparse.mask(a, b),
            sparse.apply(torch.sub, a, b, distributive=True),
            sparse.coalesce(a),
        ]
        return [*sparse.intersect(a, b), *(p for x in tensors for p in (x.indices(), x.values()))]

    a, b = operand(), operand()
    for got, want in zip(results(a.cuda(), b.cuda()), results(a, b), strict=True):
        assert got.is_cuda and torch.equal(got.cpu(), want)
    with pytest.raises(ValueError, match="expected data on cuda:0, got data on cpu"):
        sparse.multiply(a.cuda(), b)
