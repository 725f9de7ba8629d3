"""Run gensim's own tests of `KeyedVectors`, from its installed package, on our class."""

import importlib
import sys
import unittest

import gensim.models.keyedvectors

from flyvec.models import KeyedVectors

#: They open gensim's pickles, and flyvec never unpickles a file.
_LEFT_OUT = ("Gensim320Test",)


def _load_word2vec_format(cls, fname, binary_chunk_size, **options):
    """gensim's private reader, which some tests call. Ours has no size of chunk to choose."""
    return cls.load_word2vec_format(fname, **options)


def main() -> None:
    gensim.models.KeyedVectors = gensim.models.keyedvectors.KeyedVectors = KeyedVectors
    gensim.models.keyedvectors._load_word2vec_format = _load_word2vec_format
    tests = importlib.import_module("gensim.test.test_keyedvectors")
    assert tests.KeyedVectors is KeyedVectors
    for name in _LEFT_OUT:
        delattr(tests, name)
    result = unittest.main(tests, argv=sys.argv, exit=False).result
    sys.exit(not (result.testsRun and result.wasSuccessful()))


if __name__ == "__main__":
    main()
