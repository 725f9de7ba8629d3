"""The public class for documents."""

import io
import itertools
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from flyvec.biodoc.fitting import blurred, fit_words
from flyvec.biodoc.reading import Documents, keys_of
from flyvec.callbacks import Listeners
from flyvec.corpus.reading import Corpus
from flyvec.corpus.tokenizer import TokenizerLike
from flyvec.corpus.vocabulary import MOST_DISTINCT, Vocabulary
from flyvec.embedding.binarisation import learn_frame, quantised
from flyvec.embedding.consistency import check_range
from flyvec.embedding.file import read_model, write_model
from flyvec.embedding.top_k import top_k_hashes, top_k_model
from flyvec.embedding.weights import Factors
from flyvec.errors import ModelFileError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.learning.bags import END, PART_TOKENS, table_of, table_parts
from flyvec.learning.reading import read_corpus
from flyvec.numeric.arrays import Codes, Floats, unit_length
from flyvec.numeric.sparse import LANES, Sparse, product, some_rows
from flyvec.queries import lexicon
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
        workers: The number of threads. Default: all cores.
        seed: The seed of every random choice.
        callbacks: Objects with `on_progress`, such as instances of `flyvec.Callback`.
        spool_dir: The folder for the temporary file of token ids. Default: the system's.

    Attributes:
        dv: The documents' hashes by id, in the order of the corpus.
        wv: The words' hashes, in the same space. Words are near if their documents are.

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
        report, rng = Listeners(self, tuple(callbacks)).report, np.random.default_rng(seed)
        source = Documents(documents, tokenizer)
        how: Any = {"max_vocab_size": cap, "spool_dir": spool_dir, "tokenizer": source.tokenizer}
        with Pool(workers) as pool, read_corpus(source, pool, report, **how) as corpus:
            corpus.summary.require_tokens()
            keys, tokens = keys_of(ids, source.count), corpus.summary.tokens
            words = Vocabulary.empty().grown(corpus.summary.words, min_count, most, cap).words
            corpus.use_vocabulary(words, pool)

            def read() -> Iterator[Sparse]:
                stage = Stage(report, "counting", tokens, "tokens")
                return table_parts(corpus, len(words.counts), pool, stage)

            share = max(PART_TOKENS / tokens, _SAMPLED_DOCUMENTS / len(keys))
            parts: Any = read if share < 1 else cache(lambda: list(read()))
            vectors = fit_words(parts, share, rank, rng, pool, report)
            self._directions, self._weights = quantised(vectors), np.abs(vectors).max(axis=1)
            # Reading ends a text with one more, empty line.
            self._vectors = np.vstack([self._summed(part, pool) for part in parts()])[: len(keys)]
            frame = learn_frame(some_rows(self._vectors, 8192), units, hash_length, rng, pool)
            settings = {"rank": rank, "min_count": min_count, "seed": seed}
            hashed = partial(top_k_model, frame, hash_length, pool, settings=settings)
            self.dv = KeyedHashes(hashed(keys, np.ones(len(keys), np.int64), self._vectors))
            spelled, vectors = unpack_strings(words.spellings), blurred(vectors, words.counts)
            fields = {"tokenizer": corpus.tokenizer, "kept_space": self.dv.space}
            self.wv = KeyedHashes(hashed(spelled, words.counts, quantised(vectors), **fields))
        _warn_of_blank(self._vectors, "so their hashes are random")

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
        vectors, factors = self._vectors_of(texts), cast(Factors, self.dv.model.synapses)
        with Pool(1) as pool:
            codes = top_k_hashes(vectors, factors.frame, self.dv.hash_length, pool)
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
        write_model(path, self.dv.model, ({}, {_PREFIX + name: more[name] for name in more}))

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
            model.dv, words = KeyedHashes(read_model(file)), read_model(read_container(stored))
            shape = len(words.words), len(cast(Factors, model.dv.model.synapses).frame)
            model._directions = file.section(_PREFIX + "directions", np.int8, *shape)
            model._weights = file.section(_PREFIX + "weights", np.float32, shape[0])
            check_range("weights", model._weights, 0, 1e12)
        model.wv = KeyedHashes(replace(words, tokenizer=words.tokenizer.given(tokenizer)))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        # As the file's bytes, which every later release can open.
        self.save(file := io.BytesIO())
        load = partial(type(self).load, tokenizer=self.wv.model.tokenizer.function)
        return load, (io.BytesIO(file.getvalue()),)

    @cached_property
    def _terms(self) -> Floats:
        """What each word adds to a document that has it once."""
        terms = self._directions * self._weights[:, None]
        return np.pad(terms, ((0, 0), (0, -terms.shape[1] % LANES)))

    def _summed(self, table: Sparse, pool: Pool) -> NDArray[np.int8]:
        return quantised(product(table, self._terms, pool)[:, : self._directions.shape[1]])

    def _vectors_of(self, texts: Any) -> NDArray[np.int8]:
        parts, row_of = [self._directions[:0]], self.wv.key_to_index.get
        documents = lexicon.token_lists(self.wv.model, texts)
        with Pool(1, serial_blas=False) as pool:
            while some := list(itertools.islice(documents, _TEXTS_AT_ONCE)):
                rows = [row for own in some for row in (*map(row_of, own, [-1] * len(own)), END)]
                parts.append(self._summed(table_of(np.array(rows, np.int32), len(self.wv)), pool))
        _warn_of_blank(vectors := np.concatenate(parts), "so their rows are zeros")
        return vectors


def _warn_of_blank(vectors: NDArray[np.int8], result: str) -> None:
    if len(blank := np.flatnonzero(~vectors.any(axis=1))):
        logger.warning(
            "%d documents have no known word, %s; the first is row %d", len(blank), result, blank[0]
        )
