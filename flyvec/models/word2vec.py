"""The names of `gensim.models.word2vec`."""

from flyvec.bioword import BioWord
from flyvec.corpus.gensim_corpora import LineSentence, PathLineSentences, Text8Corpus
from flyvec.models.keyedvectors import KeyedVectors

Word2Vec = BioWord

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
