"""The public class for documents."""

import io
import itertools
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from flyvec.biodoc.fitting import blurred, fit_words
from flyvec.biodoc.reading import Documents, keys_of
from flyvec.callbacks import Listeners
from flyvec.corpus.phrases.options import Phrases
from flyvec.corpus.reading import Corpus
from flyvec.corpus.texts import each_text
from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.corpus.vocabulary import MOST_DISTINCT, Vocabulary
from flyvec.embedding.binarisation import learn_frame, quantised
from flyvec.embedding.consistency import check_range
from flyvec.embedding.file import read_model, write_model
from flyvec.embedding.top_k import top_k_hashes, top_k_model
from flyvec.embedding.weights import Factors
from flyvec.errors import ModelFileError, QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.learning.bags import END, PART_TOKENS, table_of, table_parts
from flyvec.learning.reading import read_corpus
from flyvec.numeric.arrays import Codes, Floats, Ints, unit_length
from flyvec.numeric.sparse import LANES, Sparse, product, some_rows
from flyvec.runtime.checks import checked_shape, whole_number
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool
from flyvec.storage.container import header_errors, read_container, unpack_strings
from flyvec.storage.locations import FileOrLocation, Location

logger = logging.getLogger(__name__)

#: The rounds read at least so many documents, however long these are.
_SAMPLED_DOCUMENTS = 8192
_TEXTS_AT_ONCE = 2048
#: How the names of the sections start that the file has beside the documents' model.
_PREFIX = "documents/"


class BioDoc:
    """Learns a hash and a dense vector for each document, and gives them for any new one.

    A document's vector is a weighted sum of its words' vectors, so both lie in one space. The same
    corpus, settings and seed give the same model for any number of `workers`.

    Args:
        documents: The corpus, which is read once: an iterable of texts or of token lists, a
            `TextCorpus`, or a path, folder, glob or URL. In files, a document is a line, a table's
            row, or a paragraph of wrapped text.
        ids: A distinct id for each document. Its key is `str(id)`. Default: "0", "1" and so on.
        tokenizer: How text is split; see `flyvec.tokenize`. Default: the corpus's, if it has one.
        units: The bits in a hash, up to 65,536.
        hash_length: How many of them are active. Default: `units // 8`.
        rank: The length of a dense vector, up to 1,024.
        min_count: Rarer words are passed over.
        max_final_vocab: Keep only so many of the most frequent words.
        max_vocab_size: The cap on distinct tokens while reading.
        phrases: True finds collocations and takes them as tokens joined by `_`. A list names them.
        phrase_threshold: The NPMI, from 0 to 1, that a found phrase needs. Default: 0.5.
        workers: The number of threads. Default: all cores.
        seed: The seed of every random choice.
        callbacks: Objects with `on_progress`, such as instances of `flyvec.Callback`.
        spool_dir: The folder for the temporary file of token ids. Default: the system's.

    Raises:
        SettingsError: If a setting is out of range.
        CorpusError: If the corpus is malformed or has no frequent word, or `ids` do not fit it.
        StorageError: If a source cannot be read, or the temporary file cannot be written.

    >>> model = BioDoc(["cats purr", "dogs bark", "cats and dogs"], ids="c d both".split())
    >>> model.dv.most_similar(model.hash_documents(["Cats!"])[0], topn=1)
    [('c', 1.0)]
    """

    def __init__(
        self,
        documents: Corpus | Iterable[str],
        ids: Iterable[object] | None = None,
        tokenizer: TokenizerLike | None = None,
        *,
        units: int = 512,
        hash_length: int | None = None,
        rank: int = 100,
        min_count: int = 2,
        max_final_vocab: int | None = None,
        max_vocab_size: int = MOST_DISTINCT,
        phrases: Phrases = False,
        phrase_threshold: float | None = None,
        workers: int | None = None,
        seed: int = 1,
        callbacks: Iterable[object] = (),
        spool_dir: Location | None = None,
    ) -> None:
        units, hash_length = checked_shape(units, hash_length)
        rank, seed = whole_number("rank", rank, 2, 1024), whole_number("seed", seed, 0)
        min_count = max(whole_number("min_count", min_count, 0, 2**62), 1)
        cap = whole_number("max_vocab_size", max_vocab_size, 4, 2**29)
        most = None if max_final_vocab is None else whole_number("max_final_vocab", max_final_vocab)
        self._settings = {"units": units, "hash_length": hash_length, "rank": rank, "seed": seed}
        self._settings["min_count"] = min_count
        report, rng = Listeners(self, tuple(callbacks)).report, np.random.default_rng(seed)
        source = Documents(documents, tokenizer)
        reading: dict[str, Any] = {"max_vocab_size": cap, "spool_dir": spool_dir}
        reading |= {"phrases": phrases, "phrase_threshold": phrase_threshold}
        reading |= {"min_count": min_count, "tokenizer": source.tokenizer}
        with Pool(workers) as pool, read_corpus(source, pool, report, **reading) as corpus:
            corpus.summary.require_tokens()
            self._ids, tokens = keys_of(ids, source.count), corpus.summary.tokens
            words = Vocabulary.empty().grown(corpus.summary.words, min_count, most, cap).words
            self._words, self._counts = unpack_strings(words.spellings), words.counts
            self._tokenizer, self._workers = corpus.tokenizer, pool.workers
            corpus.use_vocabulary(words, pool)

            def read() -> Iterator[Sparse]:
                stage = Stage(report, "counting", tokens, "tokens")
                return table_parts(corpus, len(self._words), pool, stage)

            share = max(PART_TOKENS / tokens, _SAMPLED_DOCUMENTS / source.count)
            parts: Any = read if share < 1 else cache(lambda: list(read()))
            vectors = fit_words(parts, share, rank, rng, pool, report)
            self._directions = quantised(vectors)
            self._weights = np.abs(vectors).max(axis=1)
            summed = np.concatenate([self._summed(part, pool) for part in parts()])
        self._vectors = summed[: source.count]  # Reading ends a text with one more, empty line.
        _warn_of_blank(self._vectors, "so their hashes are random")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self._ids)} documents, {len(self._words)} words>"

    @cached_property
    def dv(self) -> KeyedHashes:
        """The documents' hashes by id, in the order of the corpus."""
        units, hash_length, seed = map(self._settings.get, ("units", "hash_length", "seed"))
        counts, rng = np.ones(len(self._ids), dtype=np.int64), np.random.default_rng(seed)
        with Pool(self._workers) as pool:
            frame = learn_frame(some_rows(self._vectors, 8192), units, hash_length, rng, pool)
            hashed = self._ids, counts, self._vectors, frame, hash_length, pool
            return KeyedHashes(top_k_model(*hashed, settings=self._settings))

    @cached_property
    def wv(self) -> KeyedHashes:
        """The words' hashes, in the space of `dv`. Words are near if their documents are."""
        vectors = quantised(blurred(self._directions, self._counts))
        hashed = self._words, self._counts, vectors, self._frame, self.dv.hash_length
        fields = {"tokenizer": self._tokenizer, "settings": self._settings}
        with Pool(self._workers) as pool:
            return KeyedHashes(top_k_model(*hashed, pool, kept_space=self.dv.space, **fields))

    def dense_documents(self, texts: Iterable[str | Iterable[str]]) -> Floats:
        """Give documents their dense vectors. Each is the same every time, and in any batch.

        Args:
            texts: The documents, each a text or a list of tokens.

        Returns:
            A row of length 1 for each, like `dv.get_dense`. It is zeros if no word is known.

        Raises:
            QueryError: If `texts` is one text, or holds what is not a document.
        """
        return unit_length(self._vectors_of(texts))

    def hash_documents(self, texts: Iterable[str | Iterable[str]]) -> Codes:
        """Give documents their hashes. Each is the same every time, and in any batch.

        Args:
            texts: The documents, each a text or a list of tokens.

        Returns:
            A packed hash for each, like the rows of `dv.packed`. It is zeros if no word is known.

        Raises:
            QueryError: If `texts` is one text, or holds what is not a document.
        """
        vectors = self._vectors_of(texts)
        with Pool(1) as pool:
            codes = top_k_hashes(vectors, self._frame, self.dv.hash_length, pool)
        codes[~vectors.any(axis=1)] = 0
        return codes

    def save(self, path: FileOrLocation) -> None:
        """Write all that new documents need. `KeyedHashes.load` opens the file as `dv`.

        Args:
            path: A path, `s3://` URL or open binary file. An ending such as `.gz` compresses.

        Raises:
            StorageError: If it cannot be written.
        """
        self.wv.save(words := io.BytesIO())
        more = {"directions": self._directions, "weights": self._weights}
        more["words"] = np.frombuffer(words.getbuffer(), np.uint8)
        write_model(
            path, self.dv.model, ({}, {_PREFIX + name: array for name, array in more.items()})
        )

    @classmethod
    def load(cls, path: FileOrLocation, *, tokenizer: TokenizerLike | None = None) -> Self:
        """Open a file that `save` wrote.

        Args:
            path: A path, a URL or an open binary file.
            tokenizer: The function that split the model's text, as that is never stored.

        Returns:
            The model.

        Raises:
            ModelFileError: If the file is damaged, or is not of a `BioDoc`.
            StorageError: If it cannot be read.
        """
        if _PREFIX + "weights" not in (file := read_container(path)):
            raise ModelFileError(
                f"{file.name} was not written by BioDoc.save, so it cannot hash new documents; "
                "open it with the class that saved it, such as KeyedHashes"
            )
        model = cls.__new__(cls)
        with header_errors(file):
            stored = io.BytesIO(file.section(_PREFIX + "words", np.uint8, None).data)
            documents, words = read_model(file), read_model(read_container(stored))
            if not isinstance(documents.synapses, Factors) or words.counts is None:
                raise TypeError("it lacks dense vectors or counts")
            model._ids, model._vectors = documents.words, documents.synapses.vectors
            model._words, model._counts = words.words, words.counts
            shape = len(words.words), model._vectors.shape[1]
            model._directions = file.section(_PREFIX + "directions", np.int8, *shape)
            model._weights = file.section(_PREFIX + "weights", np.float32, shape[0])
            check_range("weights", model._weights, 0, 1e12)
        model._tokenizer = words.tokenizer.given(tokenizer)
        model.dv = KeyedHashes(documents)
        model.wv = KeyedHashes(replace(words, tokenizer=model._tokenizer))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        # As the file's bytes, which every later release can open.
        self.save(file := io.BytesIO())
        load = partial(type(self).load, tokenizer=self._tokenizer.function)
        return load, (io.BytesIO(file.getvalue()),)

    def _dense(self) -> tuple[list[str], Ints, Tokenizer, Floats]:
        """The words, their counts, their tokenizer and their dense vectors. It chooses no bits."""
        return self._words, self._counts, self._tokenizer, blurred(self._directions, self._counts)

    @property
    def _frame(self) -> Floats:
        factors = self.dv.model.synapses
        assert isinstance(factors, Factors)
        return factors.frame

    @cached_property
    def _terms(self) -> Floats:
        """What each word adds to a document that has it once."""
        terms = self._directions * self._weights[:, None]
        return np.pad(terms, ((0, 0), (0, -terms.shape[1] % LANES)))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self._words)}

    def _summed(self, table: Sparse, pool: Pool) -> NDArray[np.int8]:
        return quantised(product(table, self._terms, pool)[:, : self._directions.shape[1]])

    def _vectors_of(self, texts: Any) -> NDArray[np.int8]:
        texts, parts = each_text(texts, self._rows, QueryError), [self._vectors[:0]]
        with Pool(1, serial_blas=False) as pool:
            while some := list(itertools.islice(texts, _TEXTS_AT_ONCE)):
                rows = np.fromiter(itertools.chain(*map(self._rows_of, some)), np.int32)
                parts.append(self._summed(table_of(rows, len(self._words)), pool))
        _warn_of_blank(vectors := np.concatenate(parts), "so their rows are zeros")
        return vectors

    def _rows_of(self, text: Any) -> list[int]:
        if isinstance(text, str):  # Without a tokenizer, `wv` tries each piece in several forms.
            tokens = self._tokenizer.split(text) if self._tokenizer.name else self.wv.tokenize(text)
        else:
            tokens = [] if text is None else list(text)
            if not all(isinstance(token, str) for token in tokens):
                raise QueryError(f"a document is {text!r:.60}; pass text, or a list of strings")
            tokens = self._tokenizer.joined(tokens)
        return [*map(self._rows.get, tokens, itertools.repeat(-1)), END]


def _warn_of_blank(vectors: NDArray[np.int8], result: str) -> None:
    if len(blank := np.flatnonzero(~vectors.any(axis=1))):
        logger.warning(
            "%d documents have no known word, %s; the first is row %d", len(blank), result, blank[0]
        )
