"""The arguments of gensim's `Word2Vec` that `BioWord` takes only so that scripts keep running."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from flyvec.corpus.reading import Corpus, as_corpus
from flyvec.corpus.text import LineSentence
from flyvec.errors import SettingsError
from flyvec.storage.locations import Location

_WITHOUT_EFFECT = {
    *("sg", "hs", "negative", "ns_exponent", "cbow_mean", "shrink_windows", "compute_loss"),
    *("alpha", "min_alpha", "start_alpha", "end_alpha"),
    *("batch_words", "queue_factor", "report_delay", "progress_per", "word_count", "comment"),
    *("hashfxn", "null_word", "sorted_vocab", "keep_raw_vocab", "trim_rule"),
}
_FEWEST_GOOD_UNITS = 256


def warn_of_ignored(arguments: Mapping[str, object], warned: set[str]) -> None:
    """Warn of those `arguments` that are not yet in `warned`, and refuse unknown ones."""
    if unknown := sorted(set(arguments) - _WITHOUT_EFFECT):
        renamed = {"size": "; gensim 4 calls it vector_size", "iter": "; gensim 4 calls it epochs"}
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}{renamed.get(unknown[0], '')}")
    if arguments.get("trim_rule") is not None:
        raise SettingsError("trim_rule is not supported; filter the sentences, or use min_count")
    if names := sorted(set(arguments) - warned):
        warned.update(names)
        verb = "does" if len(names) == 1 else "do"
        message = f"{', '.join(names)} {verb} nothing in flyvec, which has no gradients to tune"
        warnings.warn(f"{message}; you can leave that out", stacklevel=3)


def units_from(units: int | None, vector_size: int | None, default: int) -> int:
    """The number of units, which has two names."""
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
    """The corpus, which has two names too."""
    if (sentences is None) == (corpus_file is None):
        raise SettingsError("there must be exactly one corpus; pass sentences or corpus_file")
    return as_corpus(sentences) if corpus_file is None else LineSentence(corpus_file)
