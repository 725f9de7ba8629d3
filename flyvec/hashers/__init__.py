"""Hashing dense vectors: k-means, the frame of units, and the choice of bits."""
