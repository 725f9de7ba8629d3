"""Minimum-entropy embeddings: place items so that `sum p(i, j) f(v_i, v_j)` is least.

The methods differ only in where p comes from, and in f. `costs` has each f.
"""

from flyvec.entropy.layout import LibraryLayout
from flyvec.entropy.maps import WordMap
from flyvec.entropy.skipgram import SkipGram
from flyvec.entropy.sne import SNE, TSNE

__all__ = ["SNE", "TSNE", "LibraryLayout", "SkipGram", "WordMap"]
