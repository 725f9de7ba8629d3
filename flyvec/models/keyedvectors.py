"""`KeyedVectors`: a matrix of real numbers with keys, which stands in for gensim's class."""

import io
import itertools
import math
import weakref
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from flyvec.embedding.file import locate
from flyvec.embedding.subwords import Subwords
from flyvec.errors import DataError, QueryError, require
from flyvec.interop import word2vec
from flyvec.models import advice, vector_file
from flyvec.numeric.arrays import Array, Floats
from flyvec.queries.scoring import Scoring
from flyvec.queries.terms import WORD_TYPES, Query, Word, best_rows, summed
from flyvec.runtime.checks import whole_number
from flyvec.storage.container import Container, read_container, write_container
from flyvec.storage.locations import FileOrLocation

REAL = np.float32
#: While a caller holds the matrix, a search checks the lengths of about so many rows, and its best.
_CHECKED = 16


class KeyedVectors(Scoring):
    """Keys with a float32 vector each, as in gensim. Similarities are cosines.

    A key is a string or an integer, and must match exactly. A number that is no key stands for a
    row, unless that row's key is a number too.

    >>> places = KeyedVectors(2)
    >>> places.add_vectors(["north", "east", 7], [[0, 2], [1, 0], [0, -1]])
    >>> places["east"] = [3, 4]
    >>> places.similarity("north", "east"), places.most_similar("north")[-1]
    (0.8, (7, -1.0))

    Args:
        vector_size: The numbers in a vector.
        count: How many rows of zeros to start with. Their keys are None until others are added.
        dtype: Not used: the numbers are float32.
        mapfile_path: Not used, as in gensim.

    Attributes:
        index_to_key: Each row's key.
        key_to_index: Each key's row.
        expandos: For each attribute, such as `"count"`, an array with a value for each row.
        subwords: Whether any string has a vector, as in fastText. An unseen word's is the mean of
            those of the words that are spelled like it.
    """

    #: What `vectors` has handed out.
    _lent: "weakref.ref[Floats] | None"
    #: The rows' squared lengths and inverse lengths, as they were last measured.
    _lengths: tuple[Array, Array] | None

    def __init__(
        self, vector_size: int, count: int = 0, dtype: object = REAL, mapfile_path: object = None
    ) -> None:
        self.index_to_key, self.key_to_index = [None] * whole_number("count", count, 0), {}
        self.expandos: dict[str, Array] = {}
        self.subwords = False
        self._ngrams: Subwords | None = None
        self._hold(np.zeros((count, whole_number("vector_size", vector_size, 0)), REAL))

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __contains__(self, key: object) -> bool:
        return self.has_index_for(key) or (self.subwords and isinstance(key, str))

    if not TYPE_CHECKING:  # Type checkers would take any misspelled name for one that this gives.

        def __getattr__(self, name: str) -> Any:
            raise advice.no_attribute(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        # As the file's bytes, which every later release can open.
        self.save(file := io.BytesIO())
        return type(self).load, (io.BytesIO(file.getvalue()),)

    @property
    def vectors(self) -> Floats:
        """The matrix, with a row for each key. Write into it, or assign another, which is copied.

        Queries see `wv.vectors[row] = x` at once. If you keep the matrix in a variable, and change
        the lengths of a few rows through that after a search, call `fill_norms`, as in gensim.
        """
        if (lent := self._lent() if self._lent else None) is None:
            # Views of an array over a memoryview keep that array alive, so `_lent` tells of them.
            lent = np.asarray(self._room.data)
        if lent.flags.writeable:
            self._lent, self._lengths = weakref.ref(lent), None
        return lent[: len(self._matrix)]

    @vectors.setter
    def vectors(self, matrix: Any) -> None:
        self._hold(_as_matrix(matrix).copy())

    @property
    def norms(self) -> Floats:
        """Each vector's length. Assigning anything to it calls `fill_norms`."""
        lengths: Floats = np.sqrt(np.vecdot(self._matrix, self._matrix))
        return lengths

    @norms.setter
    def norms(self, _: object) -> None:
        self.fill_norms()

    def add_vectors(
        self,
        keys: Word | Iterable[Word],
        weights: Any,
        extras: Mapping[str, Any] | None = None,
        replace: bool = False,
    ) -> None:
        """Add keys with their vectors, all or none. `wv[keys] = weights` also replaces.

        Args:
            keys: A key, or several. New ones get the next rows.
            weights: A vector for each key.
            extras: For each of some attributes, a value for each key.
            replace: Whether a key that is there already gets the new vector, or keeps its own.

        Raises:
            DataError: If a key is of another type, or the numbers do not fit or are not finite.
        """
        given = [keys] if self._is_one(keys) else keys
        listed = list(map(_as_key, given))  # type: ignore[arg-type]
        matrix = _as_matrix(weights, (len(listed), self.vector_size))
        columns = {name: _as_column(values, len(listed)) for name, values in (extras or {}).items()}
        places: dict[Word, int] = {}  # Where each key that gets a vector has it.
        for place, key in enumerate(listed):
            if replace or not (key in places or key in self.key_to_index):
                places[key] = place
        start, new = len(self.key_to_index), [key for key in places if key not in self.key_to_index]
        added = dict(zip(new, itertools.count(start)))
        rows = np.array([added.get(key, self.key_to_index.get(key)) for key in places], np.int64)
        chosen = list(places.values()) if len(places) < len(listed) else slice(None)
        matrix = matrix[chosen]

        def write() -> None:
            self._make_room(max(start + len(new), len(self)))
            self._matrix[rows] = matrix
            self.index_to_key[start : start + len(new)] = new
            self.key_to_index.update(added)
            for name, values in columns.items():
                self._column(name, values.dtype)[rows] = values[chosen]

        try:
            write()
        except KeyboardInterrupt:  # Writing again does no harm, and leaves the table whole.
            write()
            raise

    def __setitem__(self, keys: Word | Iterable[Word], weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def add_vector(self, key: Word, vector: Any) -> int:
        """Add one key with its vector, or replace the vector that it has.

        Args:
            key: A key.
            vector: `vector_size` numbers.

        Returns:
            The key's row.
        """
        self[[key]] = vector
        return self.key_to_index[key]

    def set_vecattr(self, key: Word, attr: str, val: Any) -> None:
        """Set an attribute of a key. Other keys have 0 until theirs is set.

        Args:
            key: A key.
            attr: The attribute's name.
            val: Its value. `save` can store numbers, strings, and lists and dicts of these.
        """
        row, value = self.get_index(key), _as_column([val], 1)
        self._column(attr, value.dtype)[row] = value[0]

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1."""
        self._hold(self.get_normed_vectors())

    def init_sims(self, replace: bool = False) -> None:
        """Scale the vectors, if asked. Nothing else needs preparing.

        Args:
            replace: Whether to call `unit_normalize_all`.
        """
        if replace:
            self.unit_normalize_all()

    def fill_norms(self, force: bool = False) -> None:
        """Let the next search measure the vectors' lengths anew. See `vectors`.

        Args:
            force: Not used.
        """
        self._lengths = None

    def get_sentence_vector(self, sentence: Iterable[Word]) -> Floats:
        """Call `get_mean_vector` by fastText's name for it.

        Args:
            sentence: Its tokens.

        Returns:
            The mean of their vectors, each scaled to length 1.
        """
        return self.get_mean_vector(sentence)

    def add_lifecycle_event(self, event_name: str, **event: object) -> None:
        """Do nothing. A file keeps no history, so that equal tables have equal bytes.

        Args:
            event_name: Not used.
            **event: Not used.
        """

    def sort_by_descending_frequency(self) -> None:
        """Put the rows in the order of their `"count"`, the highest first."""
        keys = [self.index_to_key[row] for row in self._order("count")]
        vars(self).update(vars(self.vectors_for_all(keys, False, True)), subwords=self.subwords)

    def vectors_for_all(
        self, keys: Iterable[Word], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """Make a table of some of the keys. Those without a vector are left out.

        Args:
            keys: The keys, in the order that they will have.
            allow_inference: Whether unseen words count, in a model that can make their vectors.
            copy_vecattrs: Whether the keys keep their attributes. If not, counts follow the order.

        Returns:
            The new table.
        """
        has = self.__contains__ if allow_inference else self.has_index_for
        kept = list(dict.fromkeys(filter(has, self._listed(keys, "vectors_for_all", True))))
        rows, columns = np.fromiter(map(self._find, kept), np.int64), _ranks(kept)
        if copy_vecattrs:  # An unseen word's row of -1 takes the appended 0.
            columns = {k: np.append(v, np.zeros(1, v.dtype))[rows] for k, v in self._all().items()}
        return KeyedVectors._of(self[kept], kept, columns)

    def to_gensim(self) -> Any:
        """Copy the table for a library that insists on gensim's own class.

        Returns:
            A `gensim.models.KeyedVectors`.

        Raises:
            MissingDependencyError: If gensim is not installed.
        """
        theirs = require("gensim.models", "gensim", "to_gensim").KeyedVectors(self.vector_size)
        theirs.index_to_key, theirs.key_to_index = list(self), dict(self.key_to_index)
        theirs.vectors, theirs.next_index = self._matrix.copy(), len(self.key_to_index)
        theirs.expandos = {name: values.copy() for name, values in self._all().items()}
        return theirs

    def save(self, fname_or_handle: FileOrLocation, *unused: object, **options: object) -> None:
        """Write the keys, vectors and attributes in flyvec's format, whole or not at all.

        Args:
            fname_or_handle: A path, `s3://` URL or open binary file.
            *unused: gensim's arguments that steer its pickling.
            **options: The same, by name.

        Raises:
            DataError: If an attribute holds what JSON cannot.
            StorageError: If the file cannot be written.
        """
        write_container(fname_or_handle, vector_file.KIND, {}, self.to_sections())

    def to_sections(self) -> dict[str, Array]:
        """Give the content, for another model's file to hold.

        Returns:
            Arrays by their names, which start with `vectors/`.
        """
        content = self._whole(), self.index_to_key, self._all(), self.subwords
        return vector_file.sections(vector_file.Content(*content))

    @classmethod
    def from_sections(cls, file: Container, mmap: str | None = None) -> Self:
        """Do what `load` does, for a file that is open already.

        Args:
            file: A container with the arrays of `to_sections`, or with a word model.
            mmap: As in `load`.

        Returns:
            The table.
        """
        matrix, *rest = vector_file.read(file)
        return cls._of(matrix if mmap == "r" else np.require(matrix, None, "W"), *rest)

    @classmethod
    def load(cls, fname: FileOrLocation, mmap: str | None = None) -> Self:
        """Open what `save` wrote, or take the dense vectors of any word model.

        >>> KeyedVectors.load("english-2")
        KeyedVectors<vector_size=100, 81000 keys>

        Args:
            fname: A path, URL or open binary file, or the name of a shipped model.
            mmap: `"r"` maps the vectors of a plain local file into memory. `vectors` is then
                read-only, until another kind of edit copies it.

        Returns:
            The table. A model of hashes alone gives them as 0s and 1s.

        Raises:
            ModelFileError: If the file is of another kind, is damaged, or is of a newer version.
            StorageError: If it cannot be read.
        """
        return cls.from_sections(read_container(locate(fname)), mmap)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: FileOrLocation,
        fvocab: FileOrLocation | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: object = REAL,
        no_header: bool = False,
    ) -> Self:
        """Read the vectors of a word2vec, GloVe or fastText `.vec` file, as they are.

        Args:
            fname: A path, URL or open binary file.
            fvocab: The vocabulary file, with the counts. Without it, counts follow the order.
            binary: Not needed: the content tells.
            encoding: The words' encoding.
            unicode_errors: For bytes that do not decode: `"strict"`, `"replace"` or `"ignore"`.
            limit: Read only so many of the first words.
            datatype: Not used: the numbers are float32.
            no_header: Not needed: the content tells.

        Returns:
            The table.

        Raises:
            FormatError: If a file holds something else, or is cut off.
            StorageError: If it cannot be read.
        """
        decoding = None if encoding == "utf8" else encoding, unicode_errors
        limit = whole_number("limit", limit) if limit else None
        words, matrix = word2vec.read_word2vec(fname, limit, *decoding)
        counts = fvocab and {"count": word2vec.read_counts(fvocab, words, *decoding)}
        return cls._of(matrix, words, counts or _ranks(words))

    @classmethod
    def _of(cls, matrix: Floats, keys: Any, columns: Any, subwords: Any = False) -> Self:
        """A table that takes over these objects."""
        table = cls(matrix.shape[1])
        table.index_to_key, table.expandos, table.subwords = keys, columns, subwords
        table.key_to_index = {key: row for row, key in enumerate(keys) if key is not None}
        table._hold(matrix)
        return table

    def _hold(self, matrix: Floats) -> None:
        """Take over `matrix`, which no caller may have."""
        #: `_matrix` is the first rows of `_room`, so that adding keys one by one takes linear time.
        self._room = self._matrix = matrix
        self.vector_size = matrix.shape[1]
        self._lent = self._lengths = None

    def _make_room(self, rows: int) -> None:
        """Let the matrix have `rows` rows, and prepare for writing into it."""
        if rows > len(self._room) or not self._room.flags.writeable:
            room = np.zeros((max(rows, len(self._room) * 5 // 4), self.vector_size), REAL)
            room[: len(self._matrix)] = self._matrix
            self._hold(room)
        self._matrix, self._lengths = self._room[:rows], None

    def _whole(self) -> Floats:
        """The matrix, which a caller may have replaced with one that does not fit the keys."""
        if len(self._matrix) != len(self):
            raise DataError(
                f"there are {len(self):,} keys and {len(self._matrix):,} vectors; "
                "assign to vectors a row for each of index_to_key, or use add_vectors"
            )
        return self._matrix

    def _column(self, name: str, dtype: Any) -> Array:
        """An attribute's array, with room for every row and for values of `dtype`."""
        values = self.expandos.get(name, np.zeros(0, dtype))
        values = values.astype(np.result_type(values, dtype), copy=False)
        if len(values) < len(self):
            values = np.append(values, np.zeros(len(self) - len(values), values.dtype))
        self.expandos[name] = values
        return values

    def _attribute(self, name: str) -> Array | None:
        return self._column(name, bool) if name in self.expandos else None

    def _all(self) -> dict[str, Array]:
        return {name: self._column(name, bool) for name in list(self.expandos)}

    def _order(self, name: str) -> Sequence[int]:
        """The rows that have keys, by their attribute `name` if there is one, the highest first."""
        rows, values = [r for r, key in enumerate(self) if key is not None], self._attribute(name)
        return rows if values is None else sorted(rows, key=values.item, reverse=True)

    def _vectors(self, rows: Array | slice | int) -> Array:
        return self._whole()[rows]

    def _unseen(self, key: str) -> Floats | None:
        if not self.subwords:
            return None
        if self._ngrams is None or len(self._ngrams.weights) != len(self):
            self._ngrams = Subwords(list(map(str, self)), self._attribute("count"))
        rows, shares = self._ngrams.relatives(key)
        if shares.any():
            return np.asarray(shares @ self._matrix[rows] / shares.sum())
        # As in fastText, a word that is like no other gets a short vector that its letters fix.
        rng = np.random.default_rng(zlib.crc32(key.encode(errors="surrogatepass")))
        return (rng.uniform(-1, 1, self.vector_size) / self.vector_size).astype(REAL)

    def _nearest(
        self, query: Query, topn: int, spare: int, rows: range, rerank: bool | None
    ) -> tuple[Array, Array]:
        # Measuring all rows takes longer than the search, so a few tell whether a holder wrote.
        if self._lent and self._lent() is not None and self._lengths:
            matrix, squares, scores = self._matrix, self._lengths[0], self._cosines(query, rows)
            best, step = best_rows(scores, topn + spare), len(matrix) // _CHECKED + 1
            checked = np.concatenate([found := best + rows.start, np.arange(0, len(matrix), step)])
            some = matrix.take(checked, 0)
            if np.vecdot(some, some).tobytes() == squares.take(checked).tobytes():
                return found, scores[best]
        return super()._nearest(query, topn, spare, rows, rerank)

    def _similarities(self, query: Query, rows: range, rerank: bool | None = False) -> Floats:
        if self._lent:
            self._lent, self._lengths = None if self._lent() is None else self._lent, None
        return self._cosines(query, rows)

    def _cosines(self, query: Query, rows: range) -> Floats:
        """The cosines of `query` with `rows`, by the lengths as they were last measured."""
        is_one, part = len(query) == 1, slice(rows.start, rows.stop)
        parts = [t.weights * (w if is_one or t.is_vector else w / t.length) for t, w in query]
        if (lengths := self._lengths) is None:
            with np.errstate(over="ignore"):
                squares = np.vecdot(self._matrix, self._matrix)
            if not (finite := np.isfinite(squares)).all():
                raise QueryError(
                    f"the vector of {self.index_to_key[finite.argmin()]!r:.80} holds NaN, "
                    "infinity or too large a number; replace it with wv[key] = vector"
                )
            self._lengths = lengths = squares, 1 / np.sqrt(np.where(squares > 0, squares, 1))
        total, length = summed(parts)
        # Scaling by a power of two is exact, so vectors of whole numbers tie as they should.
        rest, power = math.frexp(length or 1)
        cosines: Floats = self._whole()[part].dot(np.ldexp(total, -power).astype(REAL))
        cosines *= lengths[1][part] / rest
        return cosines


def _as_key(key: object) -> Word:
    if isinstance(key, bool) or not isinstance(key, WORD_TYPES):
        raise DataError(f"a key is {key!r:.60}; pass strings or integers")
    return str(key) if isinstance(key, str) else int(key)


def _as_matrix(numbers: Any, shape: tuple[int, int] | None = None) -> Floats:
    """A caller's finite `numbers` as a matrix, of `shape` if that is given."""
    try:
        with np.errstate(over="ignore"):
            matrix = np.asarray(numbers, REAL)
    except (TypeError, ValueError):
        raise DataError("the vectors are no numbers, or differ in length; pass a matrix") from None
    if shape and matrix.ndim == 1 and shape[0] < 2 and matrix.size == shape[0] * shape[1]:
        matrix = matrix.reshape(shape)
    if matrix.ndim != 2 or matrix.shape != (shape or matrix.shape):
        wanted = "a matrix" if shape is None else "{} by {} numbers".format(*shape)
        raise DataError(f"the vectors have shape {matrix.shape}; pass {wanted}, a row for each key")
    if not np.isfinite(matrix).all():
        raise DataError("a vector holds NaN, infinity or too large a number; remove or correct it")
    return matrix


def _as_column(values: Any, rows: int) -> Array:
    if len(column := vector_file.column(values)) != rows:
        raise DataError(f"{rows} keys have {len(column)} values in extras; pass one for each")
    return column


def _ranks(keys: list[Any]) -> dict[str, Array]:
    """gensim's stand-in for unknown counts, which keeps the order."""
    return {"count": np.arange(len(keys), 0, -1)}


Word2VecKeyedVectors, __getattr__ = KeyedVectors, advice.missing_name
load_word2vec_format = KeyedVectors.load_word2vec_format

__all__ = ["KeyedVectors", "Word2VecKeyedVectors", "load_word2vec_format"]
