"""The base of every table of keys and vectors: finding a key, and giving its vector."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from flyvec.errors import QueryError, UnknownWordError
from flyvec.interop.word2vec import write_vectors
from flyvec.numeric.arrays import Array, Floats, unit_length
from flyvec.queries.messages import MissingWord, warn_caller
from flyvec.queries.terms import WORD_TYPES, Key, Term, Word, vector_term
from flyvec.storage.locations import FileOrLocation

logger = logging.getLogger(__name__)


class _NoKeys(QueryError, ZeroDivisionError):
    """Also a `ZeroDivisionError`, which gensim's `n_similarity` raises for an empty list."""


class _NoAttribute(QueryError, UnknownWordError):
    """Also a `KeyError`, which gensim's `get_vecattr` raises."""


class Keyed(ABC):
    """Keys, each with a row. A subclass sets the attributes, and says what a row holds."""

    index_to_key: list[Any]
    key_to_index: dict[Any, int]
    vector_size: int

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return self.has_index_for(key)

    def has_index_for(self, key: object) -> bool:
        """Test for a word, as `key in wv` does.

        Args:
            key: A word.

        Returns:
            Whether it is in the vocabulary.
        """
        return self._find(key) >= 0

    def get_index(self, key: Word, default: int | None = None) -> int:
        """Find a word's row in `index_to_key` and `vectors`.

        Args:
            key: A word.
            default: What to return for an unknown word, in place of an error.

        Returns:
            The row, from 0.

        Raises:
            UnknownWordError: If the word is unknown and there is no `default`. It is a `KeyError`.
        """
        if (row := self._find(key)) >= 0:
            return row
        if default is None:
            raise self._missing(key)
        return default

    def get_vecattr(self, key: Word, attr: str) -> Any:
        """Give an attribute of a word.

        Args:
            key: A word.
            attr: The attribute's name. `"count"` is how often training saw the word.

        Returns:
            Its value.

        Raises:
            QueryError: If there is no such attribute.
            UnknownWordError: If the word is unknown.
        """
        if (values := self._attribute(attr)) is None:
            raise _NoAttribute(
                f"these words have no {attr!r:.60}; the one attribute of a trained model is "
                "'count', and one that was imported without counts has only get_index"
            )
        return values.item(self.get_index(key))

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """Give a key's vector, or a row for each of several keys. A hash's vector is 0s and 1s.

        >>> wv["cat"].shape, wv[["cat", "dog"]].shape
        ((512,), (2, 512))

        Args:
            keys: A key, or several, or lists of several. Whole numbers are never read as a hash or
                a vector, but for an array of uint8, which `KeyedHashes` takes as packed hashes.

        Returns:
            A new float32 array.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        if (row := self._find(keys)) >= 0:
            return self._vectors(row).astype(np.float32)
        several: Any = keys
        if self._is_one(keys):
            return self._term(several).weights.astype(np.float32)
        rows = np.fromiter(map(self._find, several := list(several)), np.int64)
        vectors = self._vectors(rows) if (rows >= 0).all() else np.stack([self[k] for k in several])
        return vectors.astype(np.float32, copy=False)

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """Give a key's vector, as `wv[key]` does.

        Args:
            key: A word.
            norm: Whether to scale the vector to length 1.

        Returns:
            `vector_size` numbers.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        return unit_length(self[key]) if norm else self[key]

    def get_normed_vectors(self) -> Floats:
        """Scale all vectors to length 1.

        Returns:
            A new matrix with a row for each word.
        """
        return unit_length(self._vectors(slice(None)))

    def get_mean_vector(
        self,
        keys: Iterable[Key],
        weights: Sequence[float] | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """Average several keys' vectors.

        Args:
            keys: Words or vectors.
            weights: A weight for each key. By default they count alike.
            pre_normalize: Whether to scale words, but not vectors, to length 1 first.
            post_normalize: Whether to scale the mean to length 1.
            ignore_missing: Whether to leave out unknown words.

        Returns:
            `vector_size` numbers. If no word is known, zeros, with a warning.

        Raises:
            QueryError: If there are no keys, or not as many weights.
            UnknownWordError: If a word is unknown and `ignore_missing` is off.
        """
        keys = self._listed(keys, "get_mean_vector")
        weights = [1.0] * len(keys) if weights is None else list(weights)
        if len(weights) != len(keys):
            raise QueryError(f"{len(keys)} keys have {len(weights)} weights; pass one for each")
        terms = self._known(keys) if ignore_missing else dict(enumerate(map(self._term, keys)))
        if not terms:
            warn_caller("the model knows none of these words, and takes their mean as zeros")
        shares = np.array([weights[place] for place in terms], np.float64)
        lengths = [t.length if pre_normalize and not t.is_vector else 1 for t in terms.values()]
        vectors = np.reshape([t.weights for t in terms.values()], (len(terms), self.vector_size))
        mean = shares / lengths @ vectors / (np.abs(shares).sum() or 1)
        return unit_length(mean) if post_normalize else np.asarray(mean, np.float32)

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
        """Write the vectors in word2vec's format, from which they read back exactly.

        Hashes are written as 0s and 1s, so that gensim's cosines of them are our similarities.

        Args:
            fname: A path, `s3://` URL or open binary file.
            fvocab: Where to write each key's `sort_attr`.
            binary: Whether to write the binary format, or text.
            total_vec: The number of keys for the first line, if more will be appended.
            write_header: Whether the first line gives the number of keys and `vector_size`.
            prefix: Text to put before each key.
            append: Whether to add to the files, or to replace them.
            sort_attr: A `KeyedVectors` that has this attribute writes the highest first. Hashes are
                written in the order of their rows.

        Raises:
            FormatError: If a key holds white space, or there is no `sort_attr` for `fvocab`.
            StorageError: If a file cannot be written.
        """
        order, counts = self._order(sort_attr), self._attribute(sort_attr)
        keys, rows = [self.index_to_key[row] for row in order], map(self._vectors, order)
        content = keys, rows, self.vector_size, None if counts is None else counts[order]
        options: Any = {"total_vec": total_vec, "prefix": prefix, "append": append}
        write_vectors(fname, *content, binary, write_header, fvocab=fvocab, **options)

    @abstractmethod
    def _vectors(self, rows: Array | slice | int) -> Array:
        """The vectors of some rows: float32, or uint8 for bits."""

    @abstractmethod
    def _attribute(self, name: str) -> Array | None:
        """An attribute's value for each row, if there is such an attribute."""

    def _order(self, name: str) -> Sequence[int]:
        """The rows in the order in which they are written, for the attribute `name`."""
        return range(len(self))

    def _unseen(self, key: str) -> Floats | None:
        """The vector of a word outside the vocabulary, if this kind of model can make one."""
        return None

    def _find(self, key: Any) -> int:
        """The row of `key`, or -1. A number that is no key is a row, unless that has such a key."""
        if not isinstance(key, WORD_TYPES):
            return -1
        if (row := self.key_to_index.get(key, -1)) >= 0 or isinstance(key, str):
            return row
        is_row = 0 <= key < len(self) and not isinstance(self.index_to_key[key], int)
        return int(key) if is_row else -1

    def _missing(self, key: object) -> UnknownWordError:
        return MissingWord(key, self.index_to_key)

    def _term(self, key: Key) -> Term:
        """One key as numbers."""
        if not isinstance(key, WORD_TYPES):
            return vector_term(key, self.vector_size)
        if (row := self._find(key)) >= 0:
            vector: Array | None = self._vectors(row)
        elif not isinstance(key, str) or (vector := self._unseen(key)) is None:
            raise self._missing(key)
        numbers = np.asarray(vector, np.float64)
        return Term(row, numbers, float(numbers.dot(numbers)))

    def _is_one(self, keys: Any) -> bool:
        """Whether `keys` is a single key, by its type. Iterating over a word would not fail."""
        if isinstance(keys, (str, bytes)) or not np.iterable(keys):
            return True
        first = next(iter(keys), None) if isinstance(keys, (list, tuple, np.ndarray)) else None
        return isinstance(first, (float, bool, np.floating, np.bool_))

    def _listed(self, keys: Iterable[Any], query: str, may_be_empty: bool = False) -> list[Any]:
        """`keys` as a list. `query` is the method's name, for errors."""
        if self._is_one(keys):
            raise QueryError(f"{query} got the one key {keys!r:.60}; pass a list of words")
        if not (several := list(keys)) and not may_be_empty:
            raise _NoKeys(f"{query} got no keys; pass a list with at least one word")
        return several

    def _known(self, keys: list[Any], query: str | None = None) -> dict[int, Term]:
        """The terms of the known `keys`, by their places. With a `query`, others are logged."""
        terms = {}
        for place, key in enumerate(keys):
            with suppress(UnknownWordError):
                terms[place] = self._term(key)
        if query and (unknown := [key for place, key in enumerate(keys) if place not in terms]):
            logger.warning("%s leaves out the unknown words %.200r", query, unknown)
        return terms
