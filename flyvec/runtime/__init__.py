"""Kernels' decorators, threads, memory, progress and checks on arguments."""
