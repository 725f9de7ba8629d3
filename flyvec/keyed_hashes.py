"""The table of words and their hashes. `flyvec.queries` has the queries that it inherits."""

import dataclasses
import io
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from bitarray import bitarray, frozenbitarray

from flyvec.corpus.tokenizer import TokenizerLike
from flyvec.embedding import alignment, editing
from flyvec.embedding.data import Model
from flyvec.embedding.file import locate, read_model, write_model
from flyvec.errors import QueryError, UnknownWordError
from flyvec.evaluation.scores import Score, evaluate
from flyvec.interop import building, formats, matrices, sheets, word2vec
from flyvec.numeric.arrays import Array, Codes, Floats, read_only
from flyvec.numeric.bits import pack, to_bitarray, unpack
from flyvec.queries import (
    context,
    dense,
    explanations,
    hash_forms,
    lexicon,
    sentences as sentence_queries,
)
from flyvec.queries.context import HashedWords
from flyvec.queries.explanations import SharedUnit
from flyvec.queries.lexicon import Sentence
from flyvec.queries.lookup import Lookup
from flyvec.queries.overlaps import Overlaps
from flyvec.queries.scoring import HashJudge, Scoring
from flyvec.queries.terms import WORD_TYPES, Key, Neighbours, Query, Term, Word, best_keys
from flyvec.runtime.checks import one_of, whole_number
from flyvec.storage.container import read_container
from flyvec.storage.locations import FileOrLocation, Location


class KeyedHashes(Scoring):
    """Words with their sparse binary hashes: gensim's `KeyedVectors`, in bits.

    Get one from `BioWord(...).wv`, `load`, `from_vectors` or `flyvec.load_pretrained`. It never
    changes, so threads may share it. In the methods' examples, `wv` is the shipped `english`.

    A *word* is a row number or a string, which is tried as it is and then as the model's tokenizer
    writes it, unless that drops characters. A *key* is a word or a hash: a bitarray, a 0/1 vector,
    packed bytes (`bytes`, or a row of `packed`), or a string in hexadecimal or in 0s and 1s. A
    *sentence* is text or its tokens.

    >>> wv = KeyedHashes.from_hashes(["cat", "dog"], [[1, 1, 0, 0], [0, 1, 1, 0]])
    >>> wv.most_similar("cat")
    [('dog', 0.5)]

    Args:
        model: The data, as training or a reader has made it.

    Attributes:
        index_to_key: The words, the most frequent first; further training puts new ones last.
        key_to_index: Each word's row.
        units: The bits in a hash. `vector_size` is gensim's name for it.
        hash_length: The active bits in a hash.
        tokenizer: How the training text was split. None if it came as tokens.

    Raises:
        QueryError: If `model` is anything else.
    """

    index_to_key: list[str]

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise QueryError(
                "KeyedHashes cannot start empty; use BioWord(sentences).wv, KeyedHashes.load(path) "
                "or KeyedHashes.from_vectors(words, vectors)"
            )
        self.model, self.searcher = model, Overlaps(model)
        self.index_to_key, self.key_to_index = model.words, model.rows
        self.units = self.vector_size = model.units
        self.hash_length, self.tokenizer = model.hash_length, model.tokenizer.name

    @cached_property
    def lookup(self) -> Any:
        """Going: use `model`."""
        return Lookup(self)

    def __repr__(self) -> str:
        shape = f"{len(self)} words, {self.hash_length} of {self.units} units"
        return f"<{type(self).__name__}: {shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As the file's bytes, which every later release can open.
        file = io.BytesIO()
        self.save(file)
        load = partial(type(self).load, tokenizer=self.model.tokenizer.function)
        return load, (io.BytesIO(file.getvalue()),)

    def tokenize(self, text: str) -> list[str]:
        """Split text as every query of this model does.

        Args:
            text: Any text.

        Returns:
            Its tokens, known or not.
        """
        return lexicon.tokenize(self.model, text)

    # Hashes and vectors

    @property
    def fingerprint(self) -> str:
        """A digest that changes whenever a hash may have."""
        return self.model.fingerprint

    @property
    def space(self) -> str:
        """A name that models share only if their hashes can be compared. Store it with hashes."""
        return self.model.space

    @property
    def packed(self) -> Codes:
        """All hashes, read-only, as `np.packbits` packs them: `units / 8` bytes a row."""
        return read_only(self.model.codes)

    @cached_property
    def vectors(self) -> Floats:
        """All hashes as a read-only 0/1 matrix. It takes 32 times the memory of `packed`."""
        return read_only(self._vectors(slice(None)))

    @property
    def centroids(self) -> Floats:
        """The K x 2V matrix: for each unit, V context weights and then V target weights."""
        dense.synapses_of(self.model, "centroids")
        return self.model.centroids()

    def get_hash(self, word: Key) -> frozenbitarray:
        """Give a word's hash as bits.

        >>> (wv.get_hash("cat") & wv.get_hash("dog")).count()
        32

        Args:
            word: A word, or a hash in another form.

        Returns:
            `units` bits, of which `hash_length` are set. `tobytes()` packs them for a database.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        row = self._find(word)
        code = self.model.codes[row] if row >= 0 else pack(self._bits(word))
        return to_bitarray(code, self.units)

    def get_activity(self, word: Word) -> Floats:
        """Give the units' activity for a word. Its hash marks the `hash_length` highest.

        >>> wv.get_hash("cat")[wv.get_activity("cat").argmax()]
        1

        Args:
            word: A word.

        Returns:
            `units` numbers.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If the word is unknown.
        """
        rows = np.array([self.get_index(word)])
        activity: Floats = dense.synapses_of(self.model, "get_activity").activity(rows)[0]
        return activity

    def get_dense(self, word: Word | Iterable[Word]) -> Floats:
        """Give the dense vector behind a word's hash, or a row for each of several words.

        >>> wv.get_dense("cat").shape, wv.get_dense(["cat", "dog"]).shape
        ((100,), (2, 100))

        Args:
            word: A word, or several.

        Returns:
            Vectors of length 1, with as many numbers as the `rank` that the model was trained at.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If a word is unknown.
        """
        words: Any = [word] if (is_one := self._is_one(word)) else word
        rows = np.fromiter(map(self.get_index, words), np.int64)
        vectors = dense.synapses_of(self.model, "get_dense").dense(rows)
        return vectors[0] if is_one else vectors

    # Comparing and searching

    def overlap(self, first: Key, second: Key) -> int:
        """Count the active units that two keys share.

        >>> wv.overlap("cat", wv.get_hash("dog"))
        32

        Args:
            first: A word or hash.
            second: Another.

        Returns:
            A number from 0 to `hash_length`.

        Raises:
            QueryError: If a key is no hash of this model's size.
            UnknownWordError: If a word is unknown.
        """
        return int(np.count_nonzero(self._bits(first) & self._bits(second)))

    def most_similar_batch(
        self,
        words: Iterable[Key],
        topn: int = 10,
        *,
        restrict_vocab: int | None = None,
        workers: int | None = None,
    ) -> list[Neighbours]:
        """Find the neighbours of many keys at once, faster than one at a time.

        >>> wv.most_similar_batch(["cat", "violin"], topn=1)
        [[('dog', 0.5)], [('cello', ...)]]

        Args:
            words: Words or hashes, or a matrix of packed hashes.
            topn: How many neighbours to return for each.
            restrict_vocab: Search only so many of the first rows.
            workers: How many threads search. By default, one for each core.

        Returns:
            For each key, what `most_similar` returns.

        Raises:
            QueryError: If `words` is a single key, or a key or number is malformed.
            UnknownWordError: If a word is unknown.
        """
        topn = whole_number("topn", topn, 0, error=QueryError)
        if isinstance(words, np.ndarray) and words.dtype == np.uint8 and self._fits(words):
            own, bits = np.full(len(words), -1), unpack(words, self.units)
        else:
            keys = self._listed(words, "most_similar_batch", may_be_empty=True)
            row_of = self.key_to_index.get
            own = np.array([row_of(key, -1) if isinstance(key, str) else -1 for key in keys], int)
            bits = unpack(self.model.codes[own], self.units)
            for place in np.flatnonzero(own < 0).tolist():
                own[place], bits[place] = self._find(keys[place]), self._bits(keys[place])
        return self.searcher.batch(bits, own, topn, self._searched(restrict_vocab), workers)

    def similar_by_dense(
        self, vector: Array, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Rank all words by the cosine of their dense vectors with any dense vector.

        >>> she, he = wv.get_dense(["she", "he"])
        >>> "bride" in dict(wv.similar_by_dense(she - he))
        True

        Args:
            vector: As many numbers as `get_dense` gives, such as a sum of its vectors.
            topn: How many words to return.
            restrict_vocab: Search only so many of the first rows.

        Returns:
            (word, cosine) pairs, the most similar first.

        Raises:
            QueryError: If the vector has another length, is zero or is not finite, or the model has
                hashes alone.
        """
        cosines = dense.cosines(self._dense_vectors, vector)
        return best_keys(self.index_to_key, cosines[: self._searched(restrict_vocab).stop], topn)

    # Hashing new text

    def hash_in_context(
        self,
        sentence: Sentence,
        target: int | str,
        context_weight: float | None = None,
        window: int | None = None,
    ) -> frozenbitarray:
        """Hash one word as a sentence uses it.

        >>> bank = wv.hash_in_context("the bank of the river", "bank")
        >>> wv.overlap(bank, "river") > wv.overlap("bank", "river")
        True

        Args:
            sentence: Text, or its tokens.
            target: A position among the tokens, or a word, whose first use is taken.
            context_weight: How much the context counts beside the word. The model's default suits
                comparing different words; several times as much suits telling senses apart.
            window: How many tokens on each side are context. By default, the model's.

        Returns:
            The hash. With no known word in the context, it is the word's own. An unknown target is
            hashed by its context and spelling.

        Raises:
            QueryError: If the target is not in the sentence, or the model has hashes alone.
            UnknownWordError: If the target is unknown and nothing tells of it.
        """
        return context.hash_in_context(self.model, sentence, target, context_weight, window)

    def hash_words(
        self, sentence: Sentence, context_weight: float | None = None, window: int | None = None
    ) -> list[tuple[str, frozenbitarray]]:
        """Hash each known word of a sentence in its context.

        >>> [(word, bits.count()) for word, bits in wv.hash_words("Cats zzzqx sleep")]
        [('cats', 64), ('sleep', 64)]

        Args:
            sentence: Text, or its tokens.
            context_weight: As in `hash_in_context`.
            window: As in `hash_in_context`.

        Returns:
            (token, hash) pairs, in the sentence's order.

        Raises:
            QueryError: If an argument is malformed, or the model has hashes alone.
        """
        return context.hash_words(self.model, sentence, context_weight, window)

    def hash_words_batch(
        self,
        sentences: Iterable[Sentence],
        context_weight: float | None = None,
        window: int | None = None,
        *,
        workers: int | None = None,
    ) -> HashedWords:
        """Hash each known word of many sentences in its context.

        >>> wv.hash_words_batch(["cats sleep", "dogs bark loudly"]).offsets
        array([0, 2, 5])

        Args:
            sentences: Texts, or lists of tokens.
            context_weight: As in `hash_in_context`.
            window: As in `hash_in_context`.
            workers: How many threads hash. By default, one for each core.

        Returns:
            Flat arrays: the words' `rows` in the vocabulary and their `packed` hashes. Sentence i
            has the entries from `offsets[i]` to `offsets[i + 1]`.

        Raises:
            QueryError: If an argument is malformed, or the model has hashes alone.
        """
        return context.hash_words_batch(self.model, sentences, context_weight, window, workers)

    def hash_unseen(self, word: str, *, correct: bool = False) -> frozenbitarray:
        """Hash any word, from the known words that share character n-grams with it.

        >>> "volcano" in dict(wv.most_similar(wv.hash_unseen("volcanoish")))
        True

        Args:
            word: A word. A known one gets its own hash.
            correct: Take an unknown word for a misspelling, and give the hash of the word that was
                most likely meant. If none is within about two slips, n-grams decide as usual.

        Returns:
            The hash.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If no known word shares an n-gram with it.
        """
        if word in self:
            return self.get_hash(word)
        return context.hash_unseen(self.model, word, correct)

    def hash_sentence(
        self, sentence: Sentence, *, distinctive: bool | None = None, spelling: float | None = None
    ) -> frozenbitarray:
        """Give one hash for a whole sentence. The order of its words does not count.

        >>> texts = "Where is Peru?", "Peru lies where?", "Where is Mars?"
        >>> asked, same, other = (wv.hash_sentence(text, distinctive=True) for text in texts)
        >>> wv.overlap(asked, same) > wv.overlap(asked, other)
        True

        Args:
            sentence: Text, or its tokens.
            distinctive: If on, rare words count most, and each word, known or not, also stands for
                itself, which suits comparing short texts. If off, all known words count alike,
                which suits classifying. It is on, except in models from before flyvec 0.3.
            spelling: The share of the hash, from 0 to 1, that goes to how the text is spelled; the
                rest goes to its meaning, and `distinctive` is implied. 0.7 suits finding the same
                text written differently. Case, accents and punctuation then do not count.

        Returns:
            The hash. It can be compared only with hashes that were made with the same options.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If the sentence has no word to go by.
        """
        return sentence_queries.hash_sentence(self.model, sentence, distinctive, spelling)

    def hash_sentences(
        self,
        sentences: Iterable[Sentence],
        *,
        distinctive: bool | None = None,
        spelling: float | None = None,
    ) -> Codes:
        """Give one hash for each of many sentences.

        >>> wv.hash_sentences(["a cat sat", "the bank"]).shape
        (2, 64)

        Args:
            sentences: Texts, or lists of tokens.
            distinctive: As in `hash_sentence`.
            spelling: As in `hash_sentence`.

        Returns:
            A row for each, packed as `packed` is. Sentences with no word to go by get zeros, and
            are logged.

        Raises:
            QueryError: If `sentences` is one string, or the model has hashes alone.
        """
        return sentence_queries.hash_sentences(self.model, sentences, distinctive, spelling)

    # Reading the bits

    def unit_words(
        self, unit: int, topn: int = 10, restrict_vocab: int | None = explanations.FREQUENT
    ) -> Neighbours:
        """List the words that excite a unit most.

        >>> len(wv.unit_words(7, topn=3))
        3

        Args:
            unit: The unit's number, from 0.
            topn: How many words to return.
            restrict_vocab: Look only at so many of the first rows. None looks at all.

        Returns:
            (word, activity) pairs, the highest first. A model of hashes alone gives the most
            frequent words that have the unit.

        Raises:
            QueryError: If a number is out of range.
        """
        return explanations.unit_words(self.model, unit, topn, len(self._searched(restrict_vocab)))

    def explain(self, first: Key, second: Key, topn: int = 5) -> list[SharedUnit]:
        """List the units that two keys share.

        >>> len(wv.explain("bank", "river")) == wv.overlap("bank", "river")
        True

        Args:
            first: A word or hash.
            second: Another.
            topn: How many words describe each unit.

        Returns:
            (unit, words) pairs, the most telling first. The words are those of `unit_words`.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return explanations.explain(self.model, [self._bits(first), self._bits(second)], topn)

    # Scoring

    def evaluate(
        self,
        file: Location,
        *,
        context_weight: float | None = None,
        tune_on: Location | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
    ) -> Score:
        """Score the model on a word-pair, SCWS or WiC file, over the pairs whose words it knows.

        Args:
            file: The file's path or URL. Its content tells its kind.
            context_weight: For SCWS and WiC, as in `hash_in_context`.
            tune_on: The WiC file on which the weight and the threshold are chosen. By default,
                `train.data.txt` beside `file`.
            encoding: The file's encoding, if that is not UTF-8.
            delimiter: What parts the words and the score of a pair. By default, the content tells.

        Returns:
            Spearman's correlation, or accuracy for WiC, with its interval and coverage.

        Raises:
            FormatError: If the file is of none of these kinds.
            QueryError: If the model knows too few of its words.
            StorageError: If it cannot be read.
        """
        return evaluate(HashJudge(self), file, context_weight, tune_on, encoding, delimiter)

    # Making models

    @classmethod
    def from_hashes(cls, words: Iterable[str], bits: Any) -> Self:
        """Make a model of hashes alone. It can compare and search, but not hash new text.

        Args:
            words: Strings, the most frequent first. Empty and repeated ones are left out, with a
                warning.
            bits: A 0/1 matrix with a row for each word.

        Returns:
            The model.

        Raises:
            FlyvecError: If the matrix does not fit the words, or holds other numbers.
        """
        return cls(building.from_hashes(words, bits))

    @classmethod
    def from_vectors(
        cls,
        words: Iterable[str],
        vectors: Any,
        *,
        units: int = 512,
        hash_length: int | None = None,
        seed: int = 1,
    ) -> Self:
        """Hash dense vectors, such as word2vec's.

        >>> KeyedHashes.from_vectors(["up", "down"], [[0, 1.5], [0, -2]]).overlap("up", "down")
        0

        Args:
            words: Strings, the most frequent first. Empty and repeated ones are left out, with a
                warning.
            vectors: A matrix with a row for each word.
            units: The bits in a hash.
            hash_length: The active bits in a hash. By default, an eighth of the units.
            seed: Fixes the random choices.

        Returns:
            A model that answers every query.

        Raises:
            FlyvecError: If the matrix does not fit the words or is not finite, or a number is out
                of range.
        """
        return cls(building.from_vectors(words, vectors, units, hash_length, seed))

    def with_vectors(self, words: Iterable[str], dense_vectors: Any) -> Self:
        """Add words or replace their hashes, in a new model. Other words keep theirs.

        >>> pets = wv.with_vectors(["catdog"], [wv.get_dense("cat") + wv.get_dense("dog")])
        >>> {"cat", "dog"} <= set(dict(pets.most_similar("catdog", topn=5))), "catdog" in wv
        (True, False)

        Args:
            words: Distinct strings. One that is known but for its case replaces the known word.
            dense_vectors: A row for each word, comparable with those of `get_dense`.

        Returns:
            A model in the same `space`. New words come last, with a count of 0.

        Raises:
            FlyvecError: If the words repeat, the vectors do not fit them or are not finite, or the
                model has hashes alone.
        """
        words = self._listed(words, "with_vectors", may_be_empty=True)
        if others := [word for word in words if not isinstance(word, str)]:
            raise QueryError(f"{others[0]!r:.60} is not a word; pass a list of strings")
        known, splitter = self.key_to_index, self.model.tokenizer
        entries = [word if word in known else lexicon.written(splitter, word) for word in words]
        return type(self)(editing.with_vectors(self.model, entries, dense_vectors))

    def aligned_to(self, other: "KeyedHashes") -> Self:
        """Bring these words into the space of a model that was trained apart.

        Args:
            other: The model whose space is taken. The words that both know tell how.

        Returns:
            A model of these words, whose hashes can be compared with those of `other`.

        Raises:
            QueryError: If `other` is no `KeyedHashes`, or the two share too few words.
        """
        if not isinstance(other, KeyedHashes):
            raise QueryError(
                f"aligned_to got {other!r:.60}; pass model.wv, or KeyedHashes.load(path)"
            )
        return type(self)(alignment.aligned_to(self.model, other.model))

    def vectors_for_all(self, keys: Iterable[str]) -> Self:
        """Make a model of some of the words. Unknown ones are left out, and logged.

        >>> wv.vectors_for_all(["dog", "cat", "dog"]).index_to_key
        ['dog', 'cat']

        Args:
            keys: The words, in the order that they will have.

        Returns:
            A model in the same `space`, with the same hashes.

        Raises:
            QueryError: If no word is known.
        """
        terms = self._known(keys := self._listed(keys, "vectors_for_all"), "vectors_for_all")
        if not (rows := {self.get_index(keys[place]): None for place in terms}):
            raise QueryError(f"vectors_for_all knows none of {keys!r:.200}; pass a known word")
        return type(self)(editing.select(self.model, np.array(list(rows))))

    # Files and other tools

    def save(self, path: FileOrLocation) -> None:
        """Write the model, whole or not at all.

        >>> wv.save("words.flyvec")
        >>> KeyedHashes.load("words.flyvec").fingerprint == wv.fingerprint
        True

        Args:
            path: A path, `s3://` URL or open binary file. An ending such as `.gz` compresses.

        Raises:
            StorageError: If it cannot be written.
        """
        write_model(path, self.model)

    @classmethod
    def load(
        cls,
        path: FileOrLocation,
        mmap: bool | str | None = True,
        *,
        tokenizer: TokenizerLike | None = None,
    ) -> Self:
        """Open a file that `save` or `BioWord.save` wrote.

        Args:
            path: A path, URL or open binary file, or the name of a shipped model. A download is
                cached.
            mmap: Whether to map a plain local file into memory, or to read it.
            tokenizer: The function that split the training text, since a file never holds one. For
                a model without a tokenizer, any function or tokenizer's name.

        Returns:
            The model.

        Raises:
            ModelFileError: If the file is no model, is damaged, or is of a newer version.
            SettingsError: If `tokenizer` is not the model's.
            StorageError: If it cannot be read.
        """
        model = read_model(read_container(locate(path), mmap=bool(mmap)))
        if tokenizer is not None:
            splitter = model.tokenizer.given(tokenizer)
            model = dataclasses.replace(model, tokenizer=splitter, kept_space=model.space)
        return cls(model)

    @classmethod
    def import_from(
        cls,
        path: FileOrLocation,
        format: str | None = None,
        *,
        units: int | None = None,
        hash_length: int | None = None,
        seed: int = 1,
        limit: int | None = None,
        encoding: str | None = None,
        errors: str = "strict",
        fvocab: FileOrLocation | None = None,
        escape_formulas: bool = True,
    ) -> Self:
        """Read another tool's file of hashes, or of dense vectors, which are hashed.

        Args:
            path: A path or URL. For the word2vec formats, also an open binary file.
            format: One of those in docs/exchange.md. By default, the name's ending tells.
            units: As in `from_vectors`.
            hash_length: As in `from_vectors`.
            seed: As in `from_vectors`.
            limit: Read only so many of the first words.
            encoding: The words' encoding, if that is not UTF-8.
            errors: For bytes that do not decode: `"strict"`, `"replace"` or `"ignore"`.
            fvocab: word2vec's vocabulary file, which gives the model its words' counts.
            escape_formulas: What `export` was given when it wrote the file.

        Returns:
            The model.

        Raises:
            FormatError: If the file is not of that format.
            SettingsError: If an option does not apply to the format.
            StorageError: If the file cannot be read.
        """
        options: dict[str, Any] = {"units": units, "hash_length": hash_length, "seed": seed}
        options.update(limit=limit, encoding=encoding, errors=errors, fvocab=fvocab)
        return cls(formats.import_model(path, format, escape_formulas=escape_formulas, **options))

    def export(
        self, path: Location, format: str | None = None, *, escape_formulas: bool = True
    ) -> None:
        """Write the hashes for another tool.

        >>> wv.export("hashes.npz")
        >>> KeyedHashes.import_from("hashes.npz").overlap("cat", "dog")
        32

        Args:
            path: A path or `s3://` URL.
            format: One of those in docs/exchange.md. By default, the name's ending tells.
            escape_formulas: In `bits` and `projector`, whether a word that a spreadsheet would
                run, such as `=1+1`, is written after an apostrophe. Pass `False` for a database.

        Raises:
            FormatError: If the format cannot hold one of the words.
            SettingsError: If the format is unknown.
            StorageError: If the file cannot be written.
        """
        formats.export_model(path, self.model, format, escape_formulas=escape_formulas)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: FileOrLocation,
        fvocab: FileOrLocation | None = None,
        binary: bool = False,
        encoding: str | None = None,
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: object = None,
        no_header: bool = False,
        **options: Any,
    ) -> Self:
        """Hash the vectors of a word2vec, GloVe or fastText `.vec` file.

        Args:
            fname: A path, URL or open binary file.
            fvocab: The vocabulary file, with each word's count.
            binary: Not needed: the content tells.
            encoding: The words' encoding, if that is not UTF-8.
            unicode_errors: For bytes that do not decode: `"strict"`, `"replace"` or `"ignore"`.
            limit: Read only so many of the first words.
            datatype: Not used: hashes are bits.
            no_header: Not needed: the content tells.
            **options: `units`, `hash_length` and `seed`, as in `from_vectors`.

        Returns:
            The model.

        Raises:
            FormatError: If a file holds something else, or is cut off.
            StorageError: If it cannot be read.
        """
        options.update(encoding=encoding, errors=unicode_errors, limit=limit, fvocab=fvocab)
        return cls.import_from(fname, "word2vec", **options)

    def save_word2vec_format(
        self,
        fname: FileOrLocation,
        fvocab: FileOrLocation | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the hashes as 0/1 vectors. gensim's cosines of these are our similarities.

        Args:
            fname: A path, `s3://` URL or open binary file.
            fvocab: Where to write each word's count.
            binary: Whether to write the binary format, or text.
            total_vec: The number of words for the first line, if more will be appended.
            write_header: Whether the first line gives the numbers of words and of units.
            prefix: Text to put before each word.
            append: Whether to add to the files, or to replace them.
            sort_attr: Only `"count"`. The words are written in the order of `index_to_key`.

        Raises:
            FormatError: If a word holds white space, or the model has no counts for `fvocab`.
            SettingsError: If `sort_attr` is another, or both files have one name.
            StorageError: If a file cannot be written.
        """
        one_of("sort_attr", sort_attr, ["count"])
        options: dict[str, Any] = {"total_vec": total_vec, "prefix": prefix, "append": append}
        word2vec.write_word2vec(fname, self.model, binary, write_header, fvocab=fvocab, **options)

    def to_sparse(self) -> Any:
        """Give the hashes to SciPy or scikit-learn.

        Returns:
            A CSR matrix with a row for each word of `index_to_key`.
        """
        return matrices.to_sparse(self.packed, self.units)

    def to_faiss(self) -> Any:
        """Give the hashes to faiss.

        Returns:
            An `IndexBinaryFlat`. Query it with rows of `packed`.

        Raises:
            MissingDependencyError: If faiss is not installed.
        """
        return matrices.to_faiss(self.packed)

    def to_bit_strings(self) -> dict[str, str]:
        """Give the hashes to a database.

        Returns:
            Each word's hash as a string of 0s and 1s.
        """
        return dict(zip(self.index_to_key, sheets.bit_strings(self.model), strict=True))

    # What the shared queries need

    @cached_property
    def _dense_vectors(self) -> Floats:
        return dense.synapses_of(self.model, "similar_by_dense").dense(slice(None))

    def _vectors(self, rows: Array | slice | int) -> Floats:
        return unpack(self.model.codes[rows], self.units).astype(np.float32)

    def _attribute(self, name: str) -> Array | None:
        return self.model.counts if name == "count" else None

    def _find(self, key: Any) -> int:
        if isinstance(key, str):
            return lexicon.find(self.key_to_index, self.model.splitter, key)
        return super()._find(key)

    def _missing(self, key: object) -> UnknownWordError:
        return lexicon.missing(self.model, key)

    def _term(self, key: Key) -> Term:
        if not isinstance(key, WORD_TYPES):
            return hash_forms.read_term(self.model, key)
        if (row := self._find(key)) >= 0:
            return Term(row, unpack(self.model.codes[row], self.units), self.hash_length)
        if (bits := hash_forms.spelled_bits(self.model, key)) is None:
            raise self._missing(key)
        return Term(-1, bits, self.hash_length)

    def _bits(self, key: Key) -> Array:
        return hash_forms.bits_of(self._term(key))

    def _fits(self, codes: Array) -> bool:
        return codes.shape[1:] == self.model.codes.shape[1:]

    def _is_one(self, keys: Any) -> bool:
        return isinstance(keys, bitarray) or hash_forms.is_packed(keys) or super()._is_one(keys)

    def _words_of(self, document: Iterable[Any]) -> list[Any]:
        return list(lexicon.rows(self.model, lexicon.tokens(self.model, document)))

    def _weighted(self, keys: Any, sign: int) -> Query:
        is_hash = hash_forms.listed_bits(self.model, keys) is not None
        return super()._weighted([keys] if is_hash else keys, sign)

    def _similarities(self, query: Query, rows: range, rerank: bool | None = False) -> Floats:
        return self.searcher.similarities(query, rows, rerank)

    def _nearest(
        self, query: Query, topn: int, spare: int, rows: range, rerank: bool | None
    ) -> tuple[Array, Array]:
        return self.searcher.nearest(query, topn, spare, rows, rerank)
