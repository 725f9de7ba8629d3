"""The lookup object. Its queries are in `flyvec.queries`; this adds the ways in and out."""

from collections.abc import Iterable
from typing import Any, Self

from flyvec.interop import building, formats, matrices, sheets, word2vec
from flyvec.model.file import read_model, write_model
from flyvec.numeric.arrays import Floats
from flyvec.queries.explanations import Explanations
from flyvec.queries.gensim_queries import GensimQueries
from flyvec.queries.scoring import Scoring
from flyvec.queries.sentences import SentenceHashing
from flyvec.storage.container import read_container
from flyvec.storage.locations import Location


class KeyedHashes(GensimQueries, Scoring, SentenceHashing, Explanations):
    """Words with their sparse binary hashes: gensim's `KeyedVectors`, in bits.

    It never changes, so threads may share it. In its methods' examples, `wv` is the model that
    `load_pretrained("english")` gives.

    >>> wv = KeyedHashes.from_hashes(["cat", "dog"], [[1, 1, 0, 0], [0, 1, 1, 0]])
    >>> wv.most_similar("cat")
    [('dog', 0.5)]
    """

    @property
    def centroids(self) -> Floats:
        """The K x 2V matrix: for each unit, V context weights and then V target weights."""
        return self._synapses("centroids").centroids()

    def save(self, path: Location) -> None:
        """Write the model to a path or `s3://` URL, whole or not at all. `.gz` compresses.

        >>> wv.save("words.flyvec")
        >>> KeyedHashes.load("words.flyvec").fingerprint == wv.fingerprint
        True
        """
        write_model(path, self.model)

    @classmethod
    def load(cls, path: Location, mmap: bool | str | None = True) -> Self:
        """Open a file that `save` or `BioWord.save` wrote. A download is cached."""
        return cls(read_model(read_container(path, mmap=bool(mmap))))

    @classmethod
    def from_hashes(cls, words: Iterable[str], bits: Any) -> Self:
        """A model of hashes alone, from a 0/1 matrix with a row for each word."""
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
        """Hash dense vectors: a row for each word, the most frequent first.

        >>> KeyedHashes.from_vectors(["up", "down"], [[0, 1.5], [0, -2]]).overlap("up", "down")
        0
        """
        return cls(building.from_vectors(words, vectors, units, hash_length, seed))

    @classmethod
    def import_from(
        cls,
        path: Location,
        format: str | None = None,
        *,
        units: int | None = None,
        hash_length: int | None = None,
        seed: int = 1,
        limit: int | None = None,
        encoding: str | None = None,
        errors: str = "strict",
    ) -> Self:
        """Read another tool's file. Its name tells the `format`; docs/exchange.md lists them."""
        options: dict[str, Any] = {"units": units, "hash_length": hash_length, "seed": seed}
        options.update(limit=limit, encoding=encoding, errors=errors)
        return cls(formats.import_model(path, format, **options))

    def export(self, path: Location, format: str | None = None) -> None:
        """Write the hashes for another tool. The name tells the `format`, unless that is given.

        >>> wv.export("hashes.npz")
        >>> KeyedHashes.import_from("hashes.npz").overlap("cat", "dog")
        32
        """
        formats.export_model(path, self.model, format)

    @classmethod
    def load_word2vec_format(
        cls,
        path: Location,
        binary: bool = False,
        *,
        no_header: bool = False,
        unicode_errors: str = "strict",
        **options: Any,
    ) -> Self:
        """Hash the vectors of a word2vec, GloVe or fastText `.vec` file.

        `options` are those of `import_from`. `binary` and `no_header` are taken for gensim's
        sake: the file's content settles both.
        """
        return cls.import_from(path, "word2vec", errors=unicode_errors, **options)

    def save_word2vec_format(
        self, path: Location, binary: bool = False, *, write_header: bool = True
    ) -> None:
        """Write the hashes as 0/1 vectors. gensim's cosines of these are our similarities."""
        word2vec.write_word2vec(path, self.model, binary, write_header)

    def to_sparse(self) -> Any:
        """The hashes as a SciPy CSR matrix, in the order of `index_to_key`."""
        return matrices.to_sparse(self.packed, self.units)

    def to_faiss(self) -> Any:
        """The hashes as a faiss `IndexBinaryFlat`. Query it with rows of `packed`."""
        return matrices.to_faiss(self.packed)

    def to_bit_strings(self) -> dict[str, str]:
        """Each word's hash as a string of 0s and 1s, as SQL's `BIT(n)` columns take it."""
        return dict(zip(self.index_to_key, sheets.bit_strings(self.model), strict=True))
