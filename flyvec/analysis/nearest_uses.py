"""The uses of a word that are nearest to a given one."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

from flyvec.analysis.uses import Source, Target
from flyvec.callbacks import Listeners
from flyvec.corpus.passages import Corpus, of_sentence, passages
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.runtime.checks import whole_number


class Usage(NamedTuple):
    """A use of a word, as `find_usages` lists it.

    Attributes:
        sentence_number: Which of the corpus's sentences has it, counted from 0.
        position: Which of that sentence's tokens it is, counted from 0.
        text: The sentence. Of one longer than 32,768 characters, the part with the use.
        similarity: The cosine of its context with the given sentence's, from -1 to 1.
        source: The file, and the line from 1 on which the word stands; None unless the corpus is
            files.
    """

    sentence_number: int
    position: int
    text: str
    similarity: float
    source: Source | None


def find_usages(
    wv: KeyedHashes,
    sentence: str | Iterable[str],
    word: str,
    corpus: Corpus,
    topn: int = 10,
    *,
    callbacks: Iterable[object] = (),
) -> list[Usage]:
    """Find where a corpus uses a word as a given sentence does.

    The corpus is read once, and memory does not grow with it.

    Args:
        wv: The model.
        sentence: A text or a list of tokens. Its first `word` is the use to match.
        word: A word or phrase of the model.
        corpus: A path, folder, glob or URL; a `TextCorpus`; or any iterable of sentences, each
            a text or a list of tokens. Texts are split as the model's own were.
        topn: How many uses to return.
        callbacks: Objects whose `on_progress` hears how far the reading is.

    Returns:
        The nearest uses, the most similar first: an empty list if the corpus lacks the word.

    Raises:
        UnknownWordError: If `word` is not in the vocabulary.
        QueryError: If `sentence` lacks `word` or has no other known word, or the model has
            hashes alone.
        CorpusError: If the corpus holds something other than sentences.
        StorageError: If it cannot be read.

    >>> corpus = ["The bank raised its interest rates.", "We fished from the bank of the stream."]
    >>> find_usages(wv, "the muddy bank of a river", "bank", corpus, topn=1)
    [Usage(sentence_number=1, position=4, text='We fished from the bank of the stream.', ...)]
    """
    return [usage for usage, _ in nearest_uses(wv, sentence, word, corpus, topn, callbacks)]


def nearest_uses(
    wv: KeyedHashes,
    sentence: str | Iterable[str],
    word: str,
    corpus: Corpus,
    topn: int,
    callbacks: Iterable[object],
) -> list[tuple[Usage, str]]:
    """The search behind `find_usages`: each `Usage`, with an excerpt that marks its word."""
    target, topn = Target(wv, word), whole_number("topn", topn, 0, error=QueryError)
    given = next(target.uses(of_sentence(sentence, target.tokenizer)), None)
    if given is None:
        raise QueryError(
            f"{word!r} is not in the sentence {sentence!r:.200}; give a sentence that uses it"
        )
    if not given.vector.any():
        raise QueryError(
            f"the sentence {sentence!r:.200} has no known word beside {word!r}, so nothing tells "
            "its sense; give a longer one"
        )
    wanted, report = given.profile, Listeners(wv, tuple(callbacks)).report
    uses = target.uses(passages(corpus, target.tokenizer, report))
    scored = ((use, min(float(use.profile @ wanted), 1.0)) for use in uses)
    return [
        (Usage(*use.place, use.passage.text, similarity, use.source), use.excerpt())
        for use, similarity in heapq.nlargest(topn, scored, key=lambda pair: pair[1])
    ]
