"""Benchmarks and model building. Run each as `python -m tools.NAME`."""
