"""Deciding when a kind of query moves from NumPy to kernels."""

from dataclasses import dataclass


@dataclass
class Warmup:
    """Counts queries. Loading numba takes most of a second, so the first go without it."""

    #: How many more queries NumPy answers.
    free_queries: int = 1

    def use_kernels(self) -> bool:
        """Count one query, and say whether the kernels should answer it."""
        self.free_queries -= 1
        return self.free_queries < 0
