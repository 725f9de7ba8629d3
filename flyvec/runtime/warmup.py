"""Deciding when a kind of query moves from NumPy to kernels."""

import sys


class Warmup:
    """Loading numba takes most of a second, so a program's first query goes without it."""

    def __init__(self) -> None:
        self.free_queries = 1

    def use_kernels(self) -> bool:
        self.free_queries -= 1
        return self.free_queries < 0 or "flyvec.runtime.jit" in sys.modules
