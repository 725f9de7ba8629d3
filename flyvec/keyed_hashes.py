"""The table of words and their hashes. `flyvec.queries` has the queries that it inherits."""

import dataclasses
import io
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from bitarray import frozenbitarray

from flyvec.corpus.tokenizer import TokenizerLike
from flyvec.embedding import alignment, editing
from flyvec.embedding.file import locate, read_model, write_model
from flyvec.errors import QueryError
from flyvec.evaluation.scores import Score, evaluate
from flyvec.interop import building, formats, matrices, sheets
from flyvec.numeric.arrays import Codes, Floats, read_only
from flyvec.queries import lexicon, sentences as sentence_queries
from flyvec.queries.context import Contexts
from flyvec.queries.dense import synapses_of
from flyvec.queries.explanations import Explanations
from flyvec.queries.lexicon import Sentence
from flyvec.queries.overlaps import Overlaps
from flyvec.queries.recommending import Recommendations
from flyvec.queries.scoring import HashJudge
from flyvec.storage.container import read_container
from flyvec.storage.locations import FileOrLocation, Location


class KeyedHashes(Overlaps, Recommendations, Contexts, Explanations):
    """Words with their sparse binary hashes. It has gensim's queries too.

    Get one from `BioWord(...).wv`, `load`, `from_vectors` or `flyvec.load_pretrained`. It never
    changes, so threads may share it. In the methods' examples, `wv` is a shipped model.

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

    def __repr__(self) -> str:
        shape = f"{len(self)} words, {self.hash_length} of {self.units} units"
        return f"<{type(self).__name__}: {shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As the file's bytes, which every later release can open.
        file = io.BytesIO()
        self.save(file)
        load = partial(type(self).load, tokenizer=self.model.tokenizer.function)
        return load, (io.BytesIO(file.getvalue()),)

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
        return read_only(self._vectors(slice(None)).astype(np.float32))

    @property
    def centroids(self) -> Floats:
        """The K x 2V matrix: for each unit, V context weights and then V target weights."""
        synapses_of(self.model, "centroids")
        return self.model.centroids()

    # Sentences

    def hash_sentence(
        self, sentence: Sentence, *, distinctive: bool | None = None, spelling: float | None = None
    ) -> frozenbitarray:
        """Give one hash for a whole sentence. The order of its words does not count.

        >>> texts = "Where is Peru?", "Peru lies where?", "Where is Mars?"
        >>> asked, same, other = map(wv.hash_sentence, texts)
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
        34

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
