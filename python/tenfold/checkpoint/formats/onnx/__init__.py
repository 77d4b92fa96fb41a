"""ONNX models, read without the onnx library."""
