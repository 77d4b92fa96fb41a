"""What the command computes from stored tensors, a piece at a time."""
