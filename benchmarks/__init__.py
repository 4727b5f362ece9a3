"""Benchmarks; run each as `python -m benchmarks.<name>`. See docs/performance.md."""
