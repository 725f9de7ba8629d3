"""Moved to `flyvec.numeric.arrays`."""

from flyvec.numeric.arrays import highest, ranked

__all__ = ["highest", "ranked"]
