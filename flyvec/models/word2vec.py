"""The names of `gensim.models.word2vec`."""

from flyvec import BioWord, LineSentence
from flyvec.models.keyedvectors import KeyedVectors

Word2Vec = BioWord

__all__ = ["KeyedVectors", "LineSentence", "Word2Vec"]
