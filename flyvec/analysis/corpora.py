"""Change of meaning between two corpora, tested against how much their documents differ anyway."""

import array
import itertools
import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sized
from typing import NamedTuple

import numpy as np

from flyvec.analysis.permutation import Documents, permutation_test
from flyvec.bioword import BioWord
from flyvec.callbacks import Listeners
from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.passages import Corpus, Passage, passages
from flyvec.corpus.reading import as_corpus
from flyvec.corpus.sources import is_stream
from flyvec.corpus.text_corpus import TextCorpus
from flyvec.corpus.tokenizer import DEFAULT, Tokenizer
from flyvec.errors import CorpusError, SettingsError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Ids, Ints
from flyvec.runtime.checks import whole_number
from flyvec.runtime.progress import silent

logger = logging.getLogger(__name__)

_NEIGHBOURS, _SAMPLED_PASSAGES = 5, 200
#: A corpus that is not several files is cut into so many documents.
_RUNS = 10
#: Beyond about so many files in all, consecutive ones are joined: a deal costs their square.
_MOST_DOCUMENTS = 128
#: With n ways to deal the documents no q is under 1 / n, and 0.05 must be within reach.
_FEWEST_DEALS = 21


class Change(NamedTuple):
    """How the use of a word differs between two corpora, as `compare_corpora` lists it.

    Attributes:
        word: The word.
        change: The cosine distance between its mean contexts in the two, less the share that is
            noise: from 0 for none to 1 for contexts that have nothing in common.
        q: The false discovery rate. Of the words with `q < 0.05`, expect 5% to be there by chance.
        counts: How often it occurs in `a`, and in `b`.
        neighbours: Its five nearest words in a model of `a`, and in a model of `b`.
    """

    word: str
    change: float
    q: float
    counts: tuple[int, int]
    neighbours: tuple[list[str], list[str]]


def compare_corpora(
    a: Corpus, b: Corpus, min_count: int = 50, seed: int = 1, *, callbacks: Iterable[object] = ()
) -> list[Change]:
    """Find the words that two corpora use differently, and how sure each finding is.

    The control deals the documents out to the two sides at random, 1,000 times. A document is a
    file. A single file or an iterable is cut into 10 documents, of equally many consecutive
    sentences. Each corpus is read once, and kept in memory as token ids.

    Args:
        a: A path, folder, glob or URL; a `TextCorpus`; or any iterable of sentences, each a text
            or a list of tokens. A tokenizer that one `TextCorpus` names splits both corpora.
        b: Another corpus, in the same language.
        min_count: Compare only words that each corpus has this often.
        seed: Seeds the deals and the models.
        callbacks: Objects whose `on_progress` hears how far each stage is.

    Returns:
        A `Change` for every compared word: the lowest q first, and then the largest change.

    Raises:
        CorpusError: If there are too few documents for any q to be under 0.05 (four on each side
            are enough), no word is frequent enough in both, or a corpus is malformed.
        SettingsError: If an argument is out of range, or the corpora name different tokenizers.
        StorageError: If a corpus cannot be read.

    >>> a = ["jaguars hunt deer", "lions hunt deer", "trucks need petrol"] * 60
    >>> b = ["jaguars need petrol", "lions hunt deer", "trucks need petrol"] * 60
    >>> first = compare_corpora(a, b)[0]
    >>> first.word, first.q < 0.05, first.counts
    ('jaguars', True, (60, 60))
    """
    min_count, seed = whole_number("min_count", min_count), whole_number("seed", seed, 0)
    callbacks, tokenizer = tuple(callbacks), _shared_tokenizer(a, b)
    report = Listeners(None, callbacks).report
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    sides = [_read(passages(corpus, tokenizer, report), numbers) for corpus in (a, b)]
    starts, spellings = _document_starts(sides), np.array(list(numbers), dtype=object)

    def trained(*some: _Side) -> KeyedHashes:
        sentences = (spellings[ids].tolist() for side in some for ids in side.sentences())
        least = min(max(min_count // 5, 1), 10)
        # Subwords would give a word the same neighbours on both sides: those spelled like it.
        model = BioWord(sentences, min_count=least, subwords=False, seed=seed, callbacks=callbacks)
        return model.wv

    counts = [np.bincount(side.ids + 1, minlength=len(numbers) + 1)[1:] for side in sides]
    if not len(compared := np.flatnonzero(np.minimum(*counts) >= min_count)):
        raise CorpusError(
            f"no word occurs {min_count} times in each corpus; lower min_count (--min-count), and "
            "check that they are in one language"
        )
    both = trained(*sides)  # It knows nothing of the sides, so it favours no deal.
    rows = np.array([*(both.key_to_index.get(w, len(both)) for w in numbers), SENTENCE_END], "i4")
    tokens = rows[np.concatenate([side.ids for side in sides])]
    bounds = np.concatenate([starts[0], len(sides[0].ids) + starts[1], [len(tokens)]])
    documents = Documents(tokens, bounds, len(starts[0]))
    changes, q = permutation_test(documents, both.get_dense(list(both)), min_count, seed, report)
    words = spellings[compared].tolist()
    near = [trained(side).most_similar_batch(words, _NEIGHBOURS) for side in sides]
    found = (
        Change(
            word,
            float(changes[rows[number]]),
            float(q[rows[number]]),
            (int(counts[0][number]), int(counts[1][number])),
            (list(dict(in_a)), list(dict(in_b))),
        )
        for word, number, in_a, in_b in zip(words, compared, *near, strict=True)
    )
    return sorted(found, key=lambda change: (change.q, -change.change))


class _Side(NamedTuple):
    """A corpus as token ids, with `SENTENCE_END` before and after each sentence."""

    ids: Ids
    #: Where each of its files starts in `ids`; or each sentence, unless there are several files.
    starts: Ints
    has_files: bool

    def sentences(self) -> Iterator[Ids]:
        ends = np.flatnonzero(self.ids == SENTENCE_END)
        return (self.ids[end + 1 : next_end] for end, next_end in itertools.pairwise(ends))


def _shared_tokenizer(a: Corpus, b: Corpus) -> Tokenizer:
    """The tokenizer that a `TextCorpus` names, or else the default for the beginning of `a`."""
    named = [c.tokenizer for c in (a, b) if isinstance(c, TextCorpus) and c.names_tokenizer]
    if named and named[0] != named[-1]:
        raise SettingsError(
            f"the corpora have the tokenizers {named[0]!r} and {named[1]!r}, so their words would "
            "differ; name the same one for both"
        )
    tokenizer, a = Tokenizer.of(named[0] if named else DEFAULT), as_corpus(a)
    is_lazy = not isinstance(a, Sized)
    if named or (any(map(is_stream, a.sources)) if isinstance(a, TextCorpus) else is_lazy):
        return tokenizer
    first = itertools.islice(passages(a, tokenizer, silent), _SAMPLED_PASSAGES)
    return tokenizer.for_script("".join(passage.text for passage in first))


def _read(read: Iterable[Passage], numbers: dict[str, int]) -> _Side:
    """Turn passages into ids. `numbers` gives each new word the next id."""
    ids, sentences, files = array.array("i", [SENTENCE_END]), array.array("q"), []
    for _, of_file in itertools.groupby(read, lambda passage: passage.file):
        files.append(len(ids))
        for passage in filter(lambda passage: passage.tokens, of_file):
            if passage.file or not passage.offset:  # An iterable's item may be a whole book.
                sentences.append(len(ids))
            ids.extend([*map(numbers.__getitem__, filter(None, passage.tokens)), SENTENCE_END])
    return _Side(np.asarray(ids), np.array(files if len(files) > 1 else sentences), len(files) > 1)


def _document_starts(sides: list[_Side]) -> list[Ints]:
    """Where each document starts in each side's ids. Too few documents are an error."""
    files_each = sum(len(side.starts) for side in sides if side.has_files) / _MOST_DOCUMENTS
    starts = []
    for name, side in zip("ab", sides, strict=True):
        if not len(side.starts):
            raise CorpusError(f"corpus {name} is empty: it holds no words; check the source")
        wanted = max(round(len(side.starts) / files_each), _RUNS) if side.has_files else _RUNS
        count = min(wanted, len(side.starts))
        starts.append(side.starts[np.arange(count) * len(side.starts) // count])
    in_a, in_b = map(len, starts)
    deals = math.comb(in_a + in_b, in_a) // (2 if in_a == in_b else 1)  # Without mirror images.
    if deals < _FEWEST_DEALS:
        raise CorpusError(
            f"the corpora have {in_a} and {in_b} documents, too few to tell change from chance; "
            "give at least four on each side. A document is a file, so split long works into files"
        )
    if cut := [name for name, side in zip("ab", sides, strict=True) if not side.has_files]:
        logger.warning(
            "the documents of corpus %s are runs of its sentences, as it is not several files; if "
            "it holds several works, give each a file, or what sets one apart may pass for change",
            " and ".join(cut),
        )
    return starts
