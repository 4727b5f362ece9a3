"""Differential testing of the dense sequences against NumPy. See docs/testing.md."""
