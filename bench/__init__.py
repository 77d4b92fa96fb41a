"""Time tenfold beside PyTorch, NumPy and the speed of merely reading the input."""
