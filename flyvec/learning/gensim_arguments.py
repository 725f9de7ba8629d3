"""The arguments and names of gensim's `Word2Vec` that `BioWord` knows only so that scripts run."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from flyvec.corpus.gensim_corpora import LineSentence
from flyvec.corpus.reading import Corpus, as_corpus
from flyvec.corpus.summary import Summary
from flyvec.corpus.vocabulary import words_from
from flyvec.errors import CorpusError, SettingsError
from flyvec.learning.training import Keep
from flyvec.storage.container import pack_strings
from flyvec.storage.locations import Location

#: Takes a word, its count and `min_count`, and returns one of gensim's `utils.RULE_` constants.
TrimRule = Callable[[str, int, int], int | None]

_WITHOUT_EFFECT = {
    *("sg", "hs", "negative", "ns_exponent", "cbow_mean", "shrink_windows", "compute_loss"),
    *("alpha", "min_alpha", "start_alpha", "end_alpha"),
    *("batch_words", "queue_factor", "report_delay", "progress_per", "word_count", "comment"),
    *("hashfxn", "null_word", "sorted_vocab", "keep_raw_vocab", "trim_rule"),
    *("separately", "sep_limit", "ignore", "pickle_protocol"),
}
_FEWEST_GOOD_UNITS = 256
#: gensim's `RULE_DISCARD` and `RULE_KEEP`. Any other answer leaves it to `min_count`.
_VERDICTS: dict[object, bool] = {1: False, 2: True}

_NO_GRADIENTS = "flyvec counts instead of following a gradient"
#: For each of `Word2Vec`'s public names that `BioWord` lacks: why, and what to use.
MISSING_NAMES = {
    name: reason
    for names, reason in {
        " ".join(_WITHOUT_EFFECT) + " min_alpha_yet_reached": (
            f"{_NO_GRADIENTS}, and has no use for this setting; leave it out"
        ),
        "get_latest_training_loss running_training_loss score": (
            f"{_NO_GRADIENTS}, so there is no loss; use wv.evaluate(file)"
        ),
        "syn1 syn1neg cum_table make_cum_table create_binary_tree layer1_size": (
            f"{_NO_GRADIENTS}, so there is no output layer; use centroids for the weights"
        ),
        "init_weights prepare_weights update_weights seeded_vector random": (
            "there are no random first vectors; use seed=, and train(sentences)"
        ),
        "scan_vocab prepare_vocab raw_vocab effective_min_count add_null_word": (
            "the vocabulary is made in one step; use build_vocab or build_vocab_from_freq"
        ),
        "reset_from": "models share no state; use BioWord(sentences, base=other.wv)",
        "add_lifecycle_event lifecycle_events total_train_time train_count": (
            "a file keeps no history, so that equal models have equal bytes; use a callback"
        ),
    }.items()
    for name in names.split()
}


def warn_of_ignored(arguments: Mapping[str, object], warned: set[str]) -> None:
    """Warn of those `arguments` that are not yet in `warned`, and refuse unknown ones."""
    if unknown := sorted(set(arguments) - _WITHOUT_EFFECT):
        renamed = {"size": "; gensim 4 calls it vector_size", "iter": "; gensim 4 calls it epochs"}
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}{renamed.get(unknown[0], '')}")
    if arguments.get("trim_rule") is not None:
        raise SettingsError("trim_rule chooses the vocabulary; pass it to BioWord or build_vocab")
    if names := sorted(set(arguments) - warned):
        warned.update(names)
        verb = "does" if len(names) == 1 else "do"
        message = f"{', '.join(names)} {verb} nothing in flyvec, which has no gradients to tune"
        warnings.warn(f"{message}; you can leave that out", stacklevel=3)


def units_from(units: int | None, vector_size: int | None, default: int) -> int:
    """The number of units, from whichever of its two arguments was given."""
    if vector_size is None:
        return default if units is None else units
    if units not in (None, vector_size):
        raise SettingsError("vector_size is another name for units; pass only one of them")
    if isinstance(vector_size, int) and 1 < vector_size < _FEWEST_GOOD_UNITS:
        warnings.warn(
            f"vector_size={vector_size} counts bits here, and more bits give better hashes; "
            f"leave it out to get {default}, which take {default // 8} bytes a word",
            stacklevel=3,
        )
    return vector_size


def corpus_from(sentences: Corpus | None, corpus_file: Location | None) -> Iterable[Any]:
    """The corpus, from whichever of its two arguments was given."""
    if (sentences is None) == (corpus_file is None):
        raise SettingsError("there must be exactly one corpus; pass sentences or corpus_file")
    return as_corpus(sentences) if corpus_file is None else LineSentence(corpus_file)


def keep_from(trim_rule: TrimRule | None, min_count: int) -> Keep | None:
    """gensim's `trim_rule`, as a vocabulary takes it."""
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
