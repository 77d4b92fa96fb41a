"""tenfold.torch on a CUDA device."""

import importlib


def test_ops_and_accelerate_give_the_cpus_bits(need):
    torch = need("torch")
    tt = importlib.import_module("tenfold.torch")
    on_cpu = torch.randn(300, 5000, requires_grad=True)
    x = on_cpu.detach().cuda().requires_grad_()
    want = tt.norm2(on_cpu, 1)
    with tt.accelerate():
        routed = x.norm(dim=1)
    for got in (tt.norm2(x, 1), torch.ops.tenfold.norm2(x, 1), routed):
        assert got.is_cuda and torch.equal(got.cpu(), want)
        torch.testing.assert_close(
            torch.autograd.grad(got.sum(), x)[0].cpu(), (on_cpu / want[:, None]).detach()
        )
