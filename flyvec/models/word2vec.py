"""`gensim.models.word2vec`: `Word2Vec`, which gives the dense vectors that `BioWord` learns."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from os import PathLike
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from flyvec import BioWord, KeyedHashes, LineSentence, Records, TextCorpus
from flyvec.callbacks import Listeners
from flyvec.corpus.gensim_corpora import PathLineSentences, Text8Corpus
from flyvec.corpus.reading import as_corpus
from flyvec.embedding.file import locate
from flyvec.errors import NotTrainedError
from flyvec.models import advice
from flyvec.models.base import EVENTS, LENGTH, MOST_NUMBERS, Model, spelled, unspelled
from flyvec.models.keyedvectors import KeyedVectors
from flyvec.numeric.arrays import Floats, Ints
from flyvec.runtime.checks import whole_number
from flyvec.storage.container import read_container
from flyvec.storage.locations import FileOrLocation, Location

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
__getattr__ = advice.missing_name

#: The attributes that are the trainer's.
_SHARED = {"window", "min_count", "max_vocab_size", "max_final_vocab", "sample", "epochs", "seed"}
_SHARED |= {"workers", "corpus_count", "corpus_total_words", "estimate_memory"}


class _Trainer(BioWord):
    _BINARISES_AT_ONCE = False


class Word2Vec(Model):
    """Learns a vector of real numbers for each word, as gensim's class does, but by counting.

    Args:
        sentences: Lists of tokens, which are strings or whole numbers, or any other corpus that
            `BioWord` takes. It is read once. Without a corpus, call `train` later.
        corpus_file: In its place, a file with a sentence a line, split at white space.
        vector_size: The numbers in a vector, from 2 to 1,000. Default: 100, or the base's.
        seed: The seed of every random choice. None draws one.
        callbacks: gensim's callbacks, or instances of `flyvec.Callback`.
        **options: `window`, `min_count`, `sample`, `epochs`, `workers`, `max_final_vocab`,
            `max_vocab_size`, `trim_rule` and the other arguments of `BioWord`, whose `base` may
            be a `KeyedVectors` here. gensim's that tune a gradient, such as `sg`, change nothing.

    Attributes:
        wv: The `KeyedVectors`. Training changes it in place, and adds new words at its end.

    Raises:
        SettingsError: If a setting is out of range.
        CorpusError: If the corpus is malformed, or holds nothing to learn from.

    >>> Word2Vec([["cats", "purr"], ["dogs", "bark"]], vector_size=8, min_count=1).wv["cats"].shape
    (8,)
    """

    #: Whether `wv` has a vector for any word.
    _SUBWORDS = False

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Location | None = None,
        vector_size: int | None = None,
        *,
        seed: int | None = 1,
        callbacks: Iterable[object] = (),
        **options: Any,
    ) -> None:
        if vector_size is not None:
            whole_number("vector_size", vector_size, 2, MOST_NUMBERS)
        if isinstance(base := options.get("base"), KeyedVectors):
            options["base"] = KeyedHashes.from_vectors(map(str, base), base.vectors)
        self._trainer = _Trainer(rank=vector_size, **self._start(seed, callbacks, options))
        #: The tokens that are whole numbers, which the trainer knows by their digits.
        self._numbers: set[Any] = set()
        if sentences is not None or corpus_file is not None:
            self.train(sentences, corpus_file)

    @property
    def vector_size(self) -> int:
        """The numbers in a vector."""
        return self._trainer.units if self._trainer.rule == "paper" else self._trainer.rank

    @cached_property
    def wv(self) -> KeyedVectors:
        """The words and their vectors."""
        return self._filled(KeyedVectors(self.vector_size), *self._learned())

    @property
    def hashes(self) -> KeyedHashes:
        """The words' hashes, which are chosen at their first use. Edits of `wv` are not in them."""
        return self._trainer.wv

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Location | None = None,
        update: bool = False,
        **options: Any,
    ) -> None:
        """Fix the vocabulary for the next `train`. New words have vectors of zeros until then.

        Args:
            corpus_iterable: The corpus, of any kind that `Word2Vec` takes.
            corpus_file: In its place, a file with a sentence a line.
            update: Whether to add to the vocabulary that the model has.
            **options: `trim_rule`, and gensim's other arguments, which change nothing.
        """
        corpus, options = self._spelled(corpus_iterable), advice.with_effect(options)
        with self._updating_wv():
            self._trainer.build_vocab(corpus, corpus_file, update, **options)

    def build_vocab_from_freq(self, word_freq: Mapping[Any, int], *args: Any, **kw: Any) -> None:
        """`build_vocab`, from counts instead of text.

        Args:
            word_freq: Each word's count.
            *args: gensim's `keep_raw_vocab`, `corpus_count`, `trim_rule` and `update`.
            **kw: The same, by name.
        """
        counts = dict(zip(spelled(list(word_freq), self._numbers), word_freq.values(), strict=True))
        with self._updating_wv():
            self._trainer.build_vocab_from_freq(counts, *args, **kw)

    def train(
        self,
        corpus_iterable: Any = None,
        *args: Any,
        callbacks: Iterable[object] = (),
        **options: Any,
    ) -> tuple[int, int]:
        """Learn from more text. An edited vector moves on from where the edit put it.

        Args:
            corpus_iterable: The corpus, of any kind that `Word2Vec` takes.
            *args: `corpus_file`, `total_examples`, `total_words` and `epochs`. None is needed.
            callbacks: Callbacks for this call, beside the model's.
            **options: The same by name, the other arguments of `BioWord.train`, and gensim's.

        Returns:
            The tokens that are in the vocabulary, and all tokens, times the epochs.
        """
        listeners = Listeners(self, [*self.callbacks, *(callbacks or ())])

        def announce(event: str, _trainer: BioWord) -> None:
            if event.endswith("end"):  # Until training has succeeded, callbacks see a draft.
                vars(self).pop("wv", None)
            listeners.announce(event)

        relay = {event: partial(announce, event) for event in EVENTS}
        heard = [SimpleNamespace(on_progress=listeners.report, **relay)]
        corpus, options = self._spelled(corpus_iterable), advice.with_effect(options)
        with self._updating_wv():
            return self._trainer.train(corpus, *args, callbacks=heard, **options)

    def predict_output_word(
        self, context_words_list: Iterable[Any], topn: int = 10
    ) -> list[tuple[Any, float]] | None:
        """Find the words that fit best among some context words.

        Args:
            context_words_list: The words. Unknown ones are left out.
            topn: How many words to return.

        Returns:
            (word, probability) pairs, the likeliest first. None if no context word is known.
        """
        context = [str(word) if word in self._numbers else word for word in context_words_list]
        found = dict(self._trainer.predict_output_word(context, topn) or ())
        return list(zip(unspelled(found, self._numbers), found.values(), strict=True)) or None

    def init_sims(self, replace: bool = False) -> None:
        """Do what gensim 3's scripts expect.

        Args:
            replace: Whether to scale the vectors to length 1.
        """
        self.wv.init_sims(replace)

    def save(self, fname_or_handle: FileOrLocation, **options: Any) -> None:
        """Write `wv` as it is, the hashes, and all that further training needs.

        Args:
            fname_or_handle: A path, an `s3://` URL or an open binary file.
            **options: gensim's options for its pickles, which change nothing.
        """
        self._trainer._write(fname_or_handle, ({}, self.wv.to_sections()))

    @classmethod
    def load(cls, fname: FileOrLocation, mmap: str | None = None, **options: Any) -> Self:
        """Open a file of `save`, of `BioWord.save` or of `flyvec train --trainable`.

        Args:
            fname: A path, a URL or an open binary file.
            mmap: `"r"` maps the file into memory instead of reading it.
            **options: `tokenizer`, if a function split the model's text.

        Returns:
            The model, ready for queries and for further training.
        """
        file, model = read_container(locate(fname), mmap=bool(mmap)), cls()
        model._trainer = _Trainer._read(file, **options)
        if "vectors/matrix" in file:
            model.wv = KeyedVectors.from_sections(file, mmap)
        model._numbers = {key for key in model.wv if not isinstance(key, str)}
        return model

    if not TYPE_CHECKING:  # Type checkers would take any misspelled name for one that this gives.

        def __getattr__(self, name: str) -> Any:
            return getattr(self._trainer, name) if name in _SHARED else super().__getattr__(name)

        def __setattr__(self, name: str, value: object) -> None:
            object.__setattr__(self._trainer if name in _SHARED else self, name, value)

    @contextmanager
    def _updating_wv(self) -> Iterator[None]:
        """Put what the trainer learns in the block into `wv`, unless the block raises."""
        wv, (known, _, before) = self.wv, self._learned()
        edits = wv[known] - before
        try:
            yield
        finally:
            self.wv = wv
        keys, counts, vectors = self._learned()
        if keys[: len(known)] == known:
            vectors[: len(known)] += edits
        else:  # A second `build_vocab` has replaced the first one's words.
            self.wv = KeyedVectors(self.vector_size)
        self._filled(self.wv, keys, counts, vectors)
        self._numbers.intersection_update(keys)  # A rare token is not kept in clear.

    def _learned(self) -> tuple[list[Any], Ints, Floats]:
        """The trainer's words as the corpus had them, their counts and their vectors."""
        try:
            words, counts, _, vectors = self._trainer._dense()
        except NotTrainedError:
            return [], np.zeros(0, np.int64), np.zeros((0, self.vector_size), np.float32)
        return unspelled(words, self._numbers), counts, LENGTH * vectors

    def _filled(self, wv: KeyedVectors, keys: Any, counts: Ints, vectors: Floats) -> KeyedVectors:
        wv.add_vectors(keys, vectors, {"count": counts}, replace=True)
        wv.subwords |= self._SUBWORDS
        return wv

    def _spelled(self, corpus: Any) -> Any:
        if corpus is None or isinstance(corpus, str | PathLike | TextCorpus | Records):
            return corpus
        return (spelled(tokens, self._numbers) for tokens in as_corpus(corpus))
