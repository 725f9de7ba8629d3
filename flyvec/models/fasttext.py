"""`gensim.models.fasttext`."""

from flyvec.models import advice
from flyvec.models.keyedvectors import KeyedVectors
from flyvec.models.word2vec import Word2Vec

FastTextKeyedVectors, __getattr__ = KeyedVectors, advice.missing_name


class FastText(Word2Vec):
    """`Word2Vec`, whose `wv` also has a vector for any unseen word, from words spelled like it.

    Args:
        sentences: Lists of tokens, or any other corpus that `Word2Vec` takes.
        corpus_file: In its place, a file with a sentence a line, split at white space.
        vector_size: The numbers in a vector, from 2 to 1,000. Default: 100.
        seed: The seed of every random choice. None draws one.
        callbacks: gensim's callbacks, or instances of `flyvec.Callback`.
        **options: Those of `Word2Vec`. gensim's `min_n`, `max_n` and `bucket` change nothing.

    >>> wv = FastText([["cats", "purr"], ["dogs", "bark"]], min_count=1).wv
    >>> wv.most_similar("barking")[0][0]
    'bark'
    """

    _SUBWORDS = True
