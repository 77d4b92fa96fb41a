"""unique and get_unique_indices on torch's CUDA tensors, against the CPU."""

import pytest

import tenfold


@pytest.mark.parametrize(
    "name", ["uint8", "int32", "int64", "float8_e5m2", "bfloat16", "float32", "complex128"]
)
def test_any_bits(need, name):
    torch = need("torch")
    pool = torch.randint(256, (4096,), dtype=torch.uint8, generator=torch.manual_seed(0))
    x = pool.repeat(3).view(getattr(torch, name))
    calls = [lambda a: tenfold.unique(a, True, True, True, order="first")]
    if name in ("int32", "int64"):
        calls.append(lambda a: tenfold.get_unique_indices(a, 9, True, True))
    for call in calls:
        for got, want in zip(call(x.cuda()), call(x), strict=True):
            assert got.is_cuda and got.dtype == want.dtype
            assert torch.equal(got.cpu().view(torch.uint8), want.view(torch.uint8))
