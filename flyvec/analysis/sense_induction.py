"""Word sense induction: grouping a word's uses in a corpus by their contexts."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from bitarray import frozenbitarray

from flyvec.analysis.clustering import stable_mixture
from flyvec.analysis.sampling import collect, keywords, typical_hash, word_weights
from flyvec.analysis.uses import Source, Target
from flyvec.callbacks import Listeners
from flyvec.corpus.passages import Corpus, passages
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import row_blocks, unit_length
from flyvec.runtime.checks import whole_number

MOST_SENSES = 100
_EXAMPLES = 3


class Sense(NamedTuple):
    """One sense of a word, as `find_senses` lists it.

    Attributes:
        hash: The units that the word's contextual hashes most often have in this sense, at four
            times the model's context weight. It is a key for `most_similar` and `overlap`.
        words: The context words that tell this sense best.
        uses: `(sentence_number, position)` of each use, both counted from 0.
        examples: Short lines around typical uses, with the word in square brackets.
        sources: For each of `uses`, the file and the line from 1 on which the word stands; None
            unless the corpus is files.
        example_sources: The same, for each of `examples`.
        stability: How well resamples of the uses find this sense again, from 0 to 1: its
            mean Jaccard index with their closest sense.
    """

    hash: frozenbitarray
    words: list[str]
    uses: list[tuple[int, int]]
    examples: list[str]
    sources: list[Source | None]
    example_sources: list[Source | None]
    stability: float

    def __repr__(self) -> str:
        return f"<Sense of {len(self.uses):,} uses: {', '.join(self.words)}>"


def find_senses(
    wv: KeyedHashes,
    word: str,
    corpus: Corpus,
    count: int | None = None,
    *,
    seed: int = 1,
    callbacks: Iterable[object] = (),
) -> list[Sense]:
    """Group the uses of a word in a corpus by sense.

    The corpus is read once. Memory grows only with the word's uses, by a few hundred bytes each.

    Args:
        wv: The model.
        word: A word or phrase of the model.
        corpus: A path, folder, glob or URL; a `TextCorpus`; or any iterable of sentences, each
            a text or a list of tokens. Texts are split as the model's own were.
        count: How many senses to make, up to 100; fewer come back if the uses are too few or too
            alike. `None` makes those that have a `stability` of 0.55, and about 3% of the uses.
        seed: Seeds the sample of uses, the clustering and the resampling.
        callbacks: Objects whose `on_progress` hears how far the reading is.

    Returns:
        The senses, the largest first. Each use is in exactly one.

    Raises:
        UnknownWordError: If `word` is not in the vocabulary.
        QueryError: If `count` or `seed` is out of range, or the model has hashes alone.
        CorpusError: If the corpus never has `word` beside a known word, or holds something other
            than sentences.
        StorageError: If it cannot be read.

    >>> money = ["The bank lends money.", "A bank loan has interest.", "My bank pays dividends."]
    >>> river = ["Reeds grow on the river bank.", "The stream flooded its muddy bank."]
    >>> [sense.uses for sense in find_senses(wv, "bank", money + river)]
    [[(0, 1), (1, 1), (2, 1)], [(3, 5), (4, 5)]]
    """
    target, seed = Target(wv, word), whole_number("seed", seed, 0, error=QueryError)
    if count is not None:
        count = whole_number("count", count, 1, MOST_SENSES, QueryError)
    report = Listeners(wv, tuple(callbacks)).report
    read = passages(corpus, target.tokenizer, report)
    places, sources, vectors, sample = collect(target, read, seed)
    sampled = unit_length(vectors[[context.number for context in sample]])
    related = np.array([target.related(context.rows) for context in sample])
    mixture, stability = stable_mixture(sampled, related, count, np.random.default_rng(seed))
    blocks = row_blocks(len(vectors), 4096)
    labels = np.concatenate([mixture.assign(unit_length(vectors[rows])) for rows in blocks])
    everywhere, senses = word_weights(target, sample), []
    for label in np.unique(labels):
        centroid, own = mixture.centroids[label], np.flatnonzero(labels == label)
        typical = (sample[place] for place in np.argsort(-sampled @ centroid, kind="stable"))
        members = [context for context in typical if labels[context.number] == label]
        words = keywords(target, word_weights(target, members), everywhere, centroid)
        uses = [(number, position) for number, position in places[own].tolist()]
        excerpts = {context.excerpt: sources[context.number] for context in members}
        examples, code = list(excerpts)[:_EXAMPLES], typical_hash(target, members)
        cited = [sources[use] for use in own], [excerpts[example] for example in examples]
        senses.append(Sense(code, words, uses, examples, *cited, float(stability[label])))
    return sorted(senses, key=lambda sense: -len(sense.uses))
