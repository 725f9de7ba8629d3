"""The arguments that `BioWord` shares with gensim's `Word2Vec`, as the trainer takes them."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from flyvec.corpus.gensim_corpora import LineSentence
from flyvec.corpus.reading import Corpus, as_corpus
from flyvec.corpus.summary import Summary
from flyvec.corpus.vocabulary import words_from
from flyvec.errors import CorpusError, SettingsError
from flyvec.storage.container import pack_strings
from flyvec.storage.locations import Location

#: Takes a word, its count and `min_count`, and returns one of gensim's `utils.RULE_` constants.
TrimRule = Callable[[str, int, int], int | None]

#: gensim's `RULE_DISCARD` and `RULE_KEEP`. Any other answer leaves it to `min_count`.
_VERDICTS: dict[object, bool] = {1: False, 2: True}


def corpus_from(sentences: Corpus | None, corpus_file: Location | None) -> Iterable[Any]:
    """The corpus, from whichever of its two arguments was given."""
    if (sentences is None) == (corpus_file is None):
        raise SettingsError("there must be exactly one corpus; pass sentences or corpus_file")
    return as_corpus(sentences) if corpus_file is None else LineSentence(corpus_file)


def keep_from(trim_rule: TrimRule | None, min_count: int) -> Callable[[str, int], Any] | None:
    """gensim's `trim_rule`, as `Vocabulary.grown` takes it."""
    if trim_rule is None:
        return None
    if not callable(trim_rule):
        raise SettingsError(
            f"trim_rule is {trim_rule!r:.60}; pass a function of a word, its count and min_count"
        )
    return lambda word, count: _VERDICTS.get(trim_rule(word, count, min_count))


def summary_from(word_freq: Mapping[str, int], sentences: int) -> Summary:
    """What reading a corpus with these counts of words would find."""
    items = word_freq.items() if isinstance(word_freq, Mapping) else [(word_freq, None)]
    for word, count in items:
        is_count = isinstance(count, Integral) and 0 <= count < 2**48
        if not (isinstance(word, str) and word and is_count):
            raise CorpusError(
                f"word_freq gives {word!r:.40} the count {count!r:.40}; "
                "pass a dict from words to whole numbers"
            )
    counted = {word: count for word, count in word_freq.items() if count}
    counts = np.array(list(counted.values()), dtype=np.int64)
    return Summary(words_from(pack_strings(counted), counts), int(counts.sum()), sentences, 0)
