"""Time tenfold on a CUDA device, beside torch, CUB and a kernel that only reads."""
