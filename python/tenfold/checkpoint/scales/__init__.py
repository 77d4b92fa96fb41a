"""Finds the scales of quantised weights, for `--dequantize`."""
