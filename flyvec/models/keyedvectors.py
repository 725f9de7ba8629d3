"""The names of `gensim.models.keyedvectors`."""

from flyvec.keyed_hashes import KeyedHashes

KeyedVectors = Word2VecKeyedVectors = KeyedHashes
load_word2vec_format = KeyedHashes.load_word2vec_format

__all__ = ["KeyedVectors", "Word2VecKeyedVectors", "load_word2vec_format"]
