"""Minimum-entropy embeddings: skip-gram, SNE, t-SNE, a library's layout, and maps of words.

Each method takes the probability p(i, j) that item j follows or neighbours item i, and finds
vectors v that minimise the expected loss `sum p(i, j) f(v_i, v_j)`. They differ only in where p
comes from (`probabilities`) and in the loss f of one pair.
"""

from flyvec.entropy.layout import LibraryLayout
from flyvec.entropy.maps import WordMap
from flyvec.entropy.skipgram import SkipGram
from flyvec.entropy.sne import SNE, TSNE

__all__ = ["SNE", "TSNE", "LibraryLayout", "SkipGram", "WordMap"]
