"""The lookup object: its methods and their documentation. The work is done in `flyvec.queries`."""

import dataclasses
import io
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NoReturn, Self, overload

import numpy as np
from bitarray import frozenbitarray

from flyvec.corpus.tokenizer import TokenizerLike
from flyvec.embedding import alignment, editing
from flyvec.embedding.data import Model
from flyvec.embedding.file import locate, read_model, write_model
from flyvec.errors import QueryError
from flyvec.evaluation.analogies import score_analogies
from flyvec.evaluation.scores import Score, evaluate
from flyvec.interop import building, formats, matrices, sheets, word2vec
from flyvec.numeric.arrays import Array, Codes, Floats, read_only, unit_length
from flyvec.numeric.bits import unpack
from flyvec.queries import (
    context,
    dense,
    explanations,
    gensim_names,
    keys as key_forms,
    neighbours,
    scoring,
    sentences as sentence_queries,
    vectors as vector_queries,
)
from flyvec.queries.context import HashedWords
from flyvec.queries.explanations import SharedUnit
from flyvec.queries.gensim_names import takes_fname
from flyvec.queries.lexicon import Sentence
from flyvec.queries.lookup import Key, Lookup, Neighbours, Word
from flyvec.queries.neighbours import Keys, own_rows
from flyvec.queries.scoring import HashJudge
from flyvec.runtime.checks import one_of
from flyvec.storage.container import read_container
from flyvec.storage.locations import FileOrLocation, Location


class KeyedHashes:
    """Words with their sparse binary hashes: gensim's `KeyedVectors`, in bits.

    Get one from `BioWord(...).wv`, `load`, `from_vectors` or `flyvec.load_pretrained`. It never
    changes, so threads may share it. In the methods' examples, `wv` is the shipped `english`.

    A *word* is a string, tried as it is and then through the model's tokenizer, or a row number.
    A *key* is a word or a hash: a bitarray, a 0/1 vector, packed bytes (`bytes`, or a row of
    `packed`), or a string in hexadecimal or in 0s and 1s. A *sentence* is text or its tokens.

    >>> wv = KeyedHashes.from_hashes(["cat", "dog"], [[1, 1, 0, 0], [0, 1, 1, 0]])
    >>> wv.most_similar("cat")
    [('dog', 0.5)]

    Args:
        model: The data, as training or a reader has made it.
        *sizes: Refused: gensim's arguments for an empty model to be filled later.
        **options: Refused likewise.

    Attributes:
        index_to_key: The words, the most frequent first.
        key_to_index: Each word's row.
        units: The bits in a hash. `vector_size` is gensim's name for it.
        hash_length: The active bits in a hash.
        tokenizer: How the training text was split. None if it came as tokens.

    Raises:
        QueryError: If it is called as gensim's `KeyedVectors(vector_size)` is.
    """

    def __init__(self, model: Model | None = None, *sizes: object, **options: object) -> None:
        if not isinstance(model, Model) or sizes or options:
            raise QueryError(
                "KeyedHashes cannot start empty; use BioWord(sentences).wv, KeyedHashes.load(path) "
                "or KeyedHashes.from_vectors(words, vectors)"
            )
        self.model, self.lookup = model, Lookup(model)
        self.index_to_key, self.key_to_index = model.words, self.lookup.lexicon.key_to_index
        self.units = self.vector_size = model.units
        self.hash_length, self.tokenizer = model.hash_length, self.lookup.lexicon.tokenizer

    def __repr__(self) -> str:
        shape = f"{len(self)} words, {self.hash_length} of {self.units} units"
        return f"<{type(self).__name__}: {shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As the file's bytes, which every later release can open.
        file = io.BytesIO()
        self.save(file)
        load = partial(type(self).load, tokenizer=self.lookup.lexicon.splitter.function)
        return load, (io.BytesIO(file.getvalue()),)

    if not TYPE_CHECKING:  # Type checkers would take any misspelled name for one that this gives.

        def __getattr__(self, name: str) -> Any:
            raise gensim_names.no_attribute(self, name, gensim_names.KEYED_VECTORS)

    # The vocabulary

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return key in self.lookup.lexicon

    def has_index_for(self, key: object) -> bool:
        """Test for a word, as `key in wv` does.

        Args:
            key: A word.

        Returns:
            Whether it is in the vocabulary.
        """
        return key in self

    def get_index(self, key: Word, default: int | None = None) -> int:
        """Find a word's row in `index_to_key`, `packed` and `vectors`.

        Args:
            key: A word.
            default: What to return for an unknown word, in place of an error.

        Returns:
            The row, from 0.

        Raises:
            UnknownWordError: If the word is unknown and there is no `default`. It is a `KeyError`.
        """
        return self.lookup.lexicon.get_index(key, default)

    def get_vecattr(self, key: Word, attr: str) -> int:
        """Tell how often training saw a word.

        Args:
            key: A word.
            attr: `"count"`, the one attribute that words have.

        Returns:
            The count.

        Raises:
            QueryError: For another attribute, or if the model was imported without counts.
            UnknownWordError: If the word is unknown.
        """
        return self.lookup.lexicon.get_vecattr(key, attr)

    def tokenize(self, text: str) -> list[str]:
        """Split text as every query of this model does.

        Args:
            text: Any text.

        Returns:
            Its tokens, known or not.
        """
        return self.lookup.lexicon.tokenize(text)

    # Hashes and vectors

    def __getitem__(self, keys: Key | Iterable[Key]) -> Floats:
        """Give a key's hash as 0s and 1s, or a row for each of several keys.

        >>> wv["cat"].shape, wv[["cat", "dog"]].shape
        ((512,), (2, 512))

        Args:
            keys: A key, or several.

        Returns:
            A new float32 array.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return key_forms.vectors_of(self.lookup, keys)

    def __setitem__(self, keys: object, vectors: object) -> NoReturn:
        raise TypeError(f"cannot assign: {gensim_names.KEYED_VECTORS['add_vectors']}")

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
        return read_only(unpack(self.model.codes, self.units).astype(np.float32))

    @property
    def centroids(self) -> Floats:
        """The K x 2V matrix: for each unit, V context weights and then V target weights."""
        self.lookup.synapses("centroids")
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
        return key_forms.hash_of(self.lookup, word)

    def get_vector(self, key: Key, norm: bool = False) -> Floats:
        """Give a key's hash as a vector, as `wv[key]` does.

        Args:
            key: A word or hash.
            norm: Whether to scale the vector to length 1.

        Returns:
            `units` numbers.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        return unit_length(self[key]) if norm else self[key]

    def get_normed_vectors(self) -> Floats:
        """Scale all hashes to length 1.

        Returns:
            A new matrix with a row for each word.
        """
        return unit_length(self.vectors)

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
            keys: Words, hashes or vectors.
            weights: A weight for each key. By default they count alike.
            pre_normalize: Whether to scale words and hashes, but not vectors, to length 1 first.
            post_normalize: Whether to scale the mean to length 1.
            ignore_missing: Whether to leave out unknown words.

        Returns:
            `units` numbers.

        Raises:
            QueryError: If there are no keys, or not as many weights.
            UnknownWordError: If a word is unknown and `ignore_missing` is off.
        """
        mean = vector_queries.mean_vector(self.lookup, keys, weights, pre_normalize, ignore_missing)
        return unit_length(mean) if post_normalize else mean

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
        row = self.get_index(word)
        activity: Floats = self.lookup.synapses("get_activity").activity(slice(row, row + 1))[0]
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
        return dense.vectors_of(self.lookup, word)

    # Comparing keys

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
        return key_forms.overlap(self.lookup, first, second)

    def similarity(self, w1: Key, w2: Key) -> float:
        """Give two keys' overlap as a share of the hash length. It is their cosine.

        >>> wv.similarity("cat", "dog")
        0.5

        Args:
            w1: A word or hash.
            w2: Another.

        Returns:
            1 for equal hashes, and about `hash_length / units` for unrelated ones.

        Raises:
            QueryError: If a key is no hash of this model's size.
            UnknownWordError: If a word is unknown.
        """
        return self.overlap(w1, w2) / self.hash_length

    def distance(self, w1: Key, w2: Key) -> float:
        """Give the cosine distance between two keys.

        Args:
            w1: A word or hash.
            w2: Another.

        Returns:
            `1 - similarity(w1, w2)`.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Key, other_words: Iterable[Key] = ()) -> Floats:
        """Give the distances from one key to several.

        Args:
            word_or_vector: A word, hash or vector.
            other_words: Words or hashes. If there are none, all words.

        Returns:
            A distance for each of them, in their order.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return vector_queries.distances(self.lookup, word_or_vector, other_words)

    def n_similarity(self, ws1: Iterable[Key], ws2: Iterable[Key]) -> float:
        """Compare two sets of words. Unknown words are left out, and logged.

        Args:
            ws1: Words or hashes.
            ws2: Others.

        Returns:
            The cosine between the two sets' mean vectors. If a set has no known word, 0, with a
            warning.

        Raises:
            QueryError: If a set is empty.
        """
        return vector_queries.set_similarity(self.lookup, ws1, ws2)

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Relate a similarity to those of the first key's neighbours (Leeuwenberg et al. 2016).

        Args:
            wa: A word or hash.
            wb: Another.
            topn: How many neighbours of `wa` count.

        Returns:
            `similarity(wa, wb)` over the sum of the neighbours' similarities.

        Raises:
            QueryError: If no neighbour overlaps with `wa`.
            UnknownWordError: If a word is unknown.
        """
        if not (total := sum(score for _, score in self.most_similar([wa], topn=topn))):
            raise QueryError(f"{wa!r:.60} has no neighbour to compare with; use similarity")
        return self.similarity(wa, wb) / total

    def wmdistance(self, document1: Sentence, document2: Sentence, norm: bool = True) -> float:
        """Give the Word Mover's Distance between two texts. Unknown words are left out.

        Args:
            document1: Text, or its tokens.
            document2: Another.
            norm: Whether to measure between vectors of length 1, not of 0s and 1s.

        Returns:
            The distance. It is infinite if a text has no known word.

        Raises:
            MissingDependencyError: If POT is not installed.
        """
        return vector_queries.movers_distance(self.lookup, document1, document2, norm)

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Floats:
        """Give the cosines between one vector and several.

        Args:
            vector_1: A vector, such as `wv[word]`.
            vectors_all: A matrix with a vector in each row, such as `wv[words]`.

        Returns:
            A cosine for each row.

        Raises:
            QueryError: If the shapes do not fit.
        """
        return vector_queries.cosines(vector_1, vectors_all)

    def rank_by_centrality(
        self, words: Iterable[str], use_norm: bool = True
    ) -> list[tuple[float, str]]:
        """Order words by how near they are to their mean. Unknown words are left out, and logged.

        Args:
            words: Several words.
            use_norm: Whether to scale each vector to length 1, which makes the scores cosines.

        Returns:
            (score, word) pairs, the most central first.

        Raises:
            QueryError: If no word is known.
        """
        return vector_queries.by_centrality(self.lookup, words, use_norm, "rank_by_centrality")

    def doesnt_match(self, words: Iterable[str]) -> str:
        """Find the odd one out. Unknown words are left out, and logged.

        >>> wv.doesnt_match(["breakfast", "lunch", "dinner", "volcano"])
        'volcano'

        Args:
            words: Several words.

        Returns:
            The one that overlaps least with the others.

        Raises:
            QueryError: If no word is known.
        """
        return vector_queries.by_centrality(self.lookup, words, True, "doesnt_match")[-1][1]

    # Neighbours

    @overload
    def most_similar(
        self,
        positive: Keys = None,
        negative: Keys = None,
        topn: int = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: None = None,
        *,
        rerank: bool = False,
    ) -> Neighbours: ...

    @overload
    def most_similar(
        self,
        positive: Keys = None,
        negative: Keys = None,
        *,
        topn: None,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
    ) -> Floats: ...

    def most_similar(
        self,
        positive: Keys = None,
        negative: Keys = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: object = None,
        *,
        rerank: bool = False,
    ) -> Neighbours | Floats:
        """Find the words whose hashes overlap most with a query. The search is exact.

        >>> "queen" in dict(wv.most_similar(["king", "woman"], ["man"], topn=3))
        True

        Args:
            positive: A key, or several keys or (key, weight) pairs, whose overlaps are added. A key
                may also be a vector of `units` numbers. Beside it, a word has length 1.
            negative: The same, for keys whose overlaps are subtracted. As in gensim, a weight here
                carries its own sign, so it must not be above 0.
            topn: How many words to return. None returns the similarity of every searched word.
            clip_start: The first row to search.
            clip_end: The row before which the search stops.
            restrict_vocab: Search only so many of the most frequent words, whatever the clips say.
            indexer: gensim's approximate index. It must be None.
            rerank: Order the best 200 (or `10 * topn`) by the cosines of their dense vectors, and
                return these.

        Returns:
            (word, similarity) pairs, the most similar first, without the query's own words. Ties
            go to the more frequent word. If a key is a vector, the similarities are cosines.

        Raises:
            QueryError: If there is no key, or a key or number is malformed.
            UnknownWordError: If a word is unknown.
        """
        if indexer is not None:
            raise QueryError("most_similar has an exact index of its own; leave out indexer")
        query = neighbours.read_query(self.lookup, positive, negative)
        rows = neighbours.searched_rows(self.lookup, restrict_vocab, clip_start, clip_end)
        if topn is None:
            return neighbours.similarities(self.lookup, query, rows)
        return neighbours.most_similar(self.lookup, query, topn, rows, rerank)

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
            restrict_vocab: Search only so many of the most frequent words.
            workers: How many threads search. By default, one for each core.

        Returns:
            For each key, what `most_similar` returns.

        Raises:
            QueryError: If `words` is a single key, or a key or number is malformed.
            UnknownWordError: If a word is unknown.
        """
        rows = neighbours.searched_rows(self.lookup, restrict_vocab)
        return neighbours.most_similar_batch(self.lookup, words, topn, rows, workers)

    def most_similar_cosmul(
        self,
        positive: Keys = None,
        negative: Keys = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Neighbours | Floats:
        """Find words by 3CosMul (Levy and Goldberg 2014), which multiplies the similarities.

        >>> "queen" in dict(wv.most_similar_cosmul(["king", "woman"], ["man"], topn=3))
        True

        Args:
            positive: A key, or several, whose similarities are multiplied.
            negative: Keys by whose similarities the product is divided.
            topn: How many words to return. None returns the score of every searched word.
            restrict_vocab: Search only so many of the most frequent words.

        Returns:
            (word, score) pairs, the highest first, without the query's own words.

        Raises:
            QueryError: If there is no key, or a key or number is malformed.
            UnknownWordError: If a word is unknown.
        """
        query = neighbours.read_query(self.lookup, positive, negative)
        rows = neighbours.searched_rows(self.lookup, restrict_vocab)
        scores, own = vector_queries.cosmul_scores(self.lookup, query, rows), own_rows(query)
        return scores if topn is None else self.lookup.best_words(scores, topn, own)

    def similar_by_key(
        self, key: Key, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Call `most_similar` with one key.

        Args:
            key: A word or hash.
            topn: How many words to return.
            restrict_vocab: Search only so many of the most frequent words.

        Returns:
            (word, similarity) pairs, the most similar first.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Call `most_similar` with one word.

        Args:
            word: A word or hash.
            topn: How many words to return.
            restrict_vocab: Search only so many of the most frequent words.

        Returns:
            (word, similarity) pairs, the most similar first.

        Raises:
            UnknownWordError: If the word is unknown.
        """
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Array, topn: int = 10, restrict_vocab: int | None = None
    ) -> Neighbours:
        """Call `most_similar` with one vector.

        Args:
            vector: Any `units` numbers, such as `wv["king"] - wv["man"]`. For a dense vector, use
                `similar_by_dense`.
            topn: How many words to return.
            restrict_vocab: Search only so many of the most frequent words.

        Returns:
            (word, similarity) pairs, the most similar first.

        Raises:
            QueryError: If the vector has another length, or is not finite.
        """
        return self.similar_by_key(vector, topn, restrict_vocab)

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
            restrict_vocab: Search only so many of the most frequent words.

        Returns:
            (word, cosine) pairs, the most similar first.

        Raises:
            QueryError: If the vector has another length, is zero or is not finite, or the model has
                hashes alone.
        """
        rows = neighbours.searched_rows(self.lookup, restrict_vocab)
        return self.lookup.best_words(dense.cosines(self.lookup, vector, rows.stop), topn)

    def most_similar_to_given(self, key1: Key, keys_list: Iterable[Key]) -> Key:
        """Choose the most similar among some keys.

        Args:
            key1: A word or hash.
            keys_list: The keys to choose from.

        Returns:
            The first of those that are most similar to `key1`.

        Raises:
            QueryError: If there are none to choose from.
            UnknownWordError: If a word is unknown.
        """
        keys: list[Key] = key_forms.listed(self.lookup, keys_list, "most_similar_to_given")
        return max(keys, key=lambda key: self.overlap(key1, key))

    def closer_than(self, key1: Key, key2: Key) -> list[str]:
        """List the words that are more similar to one key than another key is.

        Args:
            key1: The word or hash to measure from.
            key2: The word or hash to beat.

        Returns:
            Those words, the most frequent first, without `key1`.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return vector_queries.closer_than(self.lookup, key1, key2)

    def words_closer_than(self, word1: Key, word2: Key) -> list[str]:
        """Call `closer_than` by its older name.

        Args:
            word1: The word or hash to measure from.
            word2: The word or hash to beat.

        Returns:
            The words that are more similar to `word1` than `word2` is.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return self.closer_than(word1, word2)

    def rank(self, key1: Key, key2: Key) -> int:
        """Find one key's place among the neighbours of another.

        Args:
            key1: The word or hash whose neighbours count.
            key2: The word or hash to place.

        Returns:
            The place, from 1. Equally similar words share theirs.

        Raises:
            UnknownWordError: If a word is unknown.
        """
        return len(self.closer_than(key1, key2)) + 1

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
        return context.hash_in_context(self.lookup, sentence, target, context_weight, window)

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
        return context.hash_words(self.lookup, sentence, context_weight, window)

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
        return context.hash_words_batch(self.lookup, sentences, context_weight, window, workers)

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
        return context.hash_unseen(self.lookup, word, correct)

    def hash_sentence(
        self, sentence: Sentence, *, distinctive: bool = False, spelling: float | None = None
    ) -> frozenbitarray:
        """Give one hash for a whole sentence. The order of its words does not count.

        >>> texts = "Where is Peru?", "Peru lies where?", "Where is Mars?"
        >>> asked, same, other = (wv.hash_sentence(text, distinctive=True) for text in texts)
        >>> wv.overlap(asked, same) > wv.overlap(asked, other)
        True

        Args:
            sentence: Text, or its tokens.
            distinctive: If off, all known words count alike, which suits classifying. If on, rare
                words count most, and each word, known or not, also stands for itself. That suits
                comparing short texts, but not searching documents.
            spelling: The share of the hash, from 0 to 1, that goes to how the text is spelled; the
                rest goes to its meaning, and `distinctive` is implied. 0.7 suits finding the same
                text written differently. Case, accents and punctuation then do not count.

        Returns:
            The hash. It can be compared only with hashes that were made with the same options.

        Raises:
            QueryError: If the model has hashes alone.
            UnknownWordError: If the sentence has no word to go by.
        """
        return sentence_queries.hash_sentence(self.lookup, sentence, distinctive, spelling)

    def hash_sentences(
        self,
        sentences: Iterable[Sentence],
        *,
        distinctive: bool = False,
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
        return sentence_queries.hash_sentences(self.lookup, sentences, distinctive, spelling)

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
            restrict_vocab: Look only at so many of the most frequent words. None looks at all.

        Returns:
            (word, activity) pairs, the highest first. A model of hashes alone gives the most
            frequent words that have the unit.

        Raises:
            QueryError: If a number is out of range.
        """
        rows = neighbours.searched_rows(self.lookup, restrict_vocab)
        return explanations.unit_words(self.lookup, unit, topn, len(rows))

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
        return explanations.explain(self.lookup, first, second, topn)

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

    def evaluate_word_pairs(
        self,
        pairs: Location,
        delimiter: str | None = None,
        encoding: str | None = None,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate the model's similarities with people's, as gensim does.

        Args:
            pairs: A file with two words and a number on each line.
            delimiter: What parts them. By default, the content tells.
            encoding: The file's encoding, if that is not UTF-8.
            restrict_vocab: Only so many of the most frequent words count as known.
            case_insensitive: Whether a word stands for its most frequent form in any case.
            dummy4unknown: Whether a pair with an unknown word scores 0, or is left out.

        Returns:
            Pearson's and Spearman's correlation as SciPy gives them, each with its p-value, and
            the percentage of pairs with an unknown word.

        Raises:
            FormatError: If the file holds something else.
            QueryError: If the model knows too few of its words.
            StorageError: If it cannot be read.
        """
        judge = HashJudge(self, restrict_vocab, case_insensitive)
        return scoring.score_word_pairs(judge, pairs, delimiter, encoding, dummy4unknown)

    def evaluate_word_analogies(
        self,
        analogies: Location,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str | None = None,
    ) -> tuple[float, list[dict[str, Any]]]:
        """Score the model on analogies, as gensim does.

        Args:
            analogies: A file like word2vec's `questions-words.txt`: four words on each line, and
                `: title` above each section.
            restrict_vocab: Only so many of the most frequent words are known and searched.
            case_insensitive: Whether a word stands for its most frequent form in any case.
            dummy4unknown: Whether a question with an unknown word counts as failed, or is left out.
            similarity_function: `"most_similar"`, `"most_similar_cosmul"`, or `"rerank"` for
                `most_similar` with `rerank=True`.
            encoding: The file's encoding, if that is not UTF-8.

        Returns:
            The share of right answers, and a dict for each section and then for all, with its
            `"section"` title and its `"correct"` and `"incorrect"` questions.

        Raises:
            FormatError: If the file holds something else.
            QueryError: If the model knows the words of no question.
            StorageError: If the file cannot be read.
        """
        judge = HashJudge(self, restrict_vocab, case_insensitive)
        method = one_of("similarity_function", similarity_function, scoring.ANALOGY_METHODS)
        solve = partial(scoring.solve_analogies, judge, method=method)
        return score_analogies(
            analogies, solve, dummy4unknown, upper=case_insensitive, encoding=encoding
        )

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
        entries = key_forms.entries(self.lookup, words)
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

    def vectors_for_all(
        self, keys: Iterable[str], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Self:
        """Make a model of some of the words. Unknown ones are left out, and logged.

        >>> wv.vectors_for_all(["dog", "cat", "dog"]).index_to_key
        ['dog', 'cat']

        Args:
            keys: The words, in the order that they will have.
            allow_inference: Not used, as in gensim's `KeyedVectors`.
            copy_vecattrs: Not used: counts are always kept.

        Returns:
            A model in the same `space`, with the same hashes.

        Raises:
            QueryError: If no word is known.
        """
        rows = map(self.get_index, key_forms.known(self.lookup, keys, "vectors_for_all"))
        return type(self)(editing.select(self.model, np.array(list(dict.fromkeys(rows)))))

    def init_sims(self, replace: bool = False) -> None:
        """Do nothing. gensim scripts call this, and hashes need no preparing.

        Args:
            replace: Not used.
        """

    def fill_norms(self, force: bool = False) -> None:
        """Do nothing. gensim scripts call this, and all hashes are equally long.

        Args:
            force: Not used.
        """

    # Files and other tools

    @takes_fname
    def save(
        self,
        path: FileOrLocation,
        separately: object = None,
        sep_limit: object = None,
        ignore: object = None,
        pickle_protocol: object = None,
    ) -> None:
        """Write the model, whole or not at all.

        >>> wv.save("words.flyvec")
        >>> KeyedHashes.load("words.flyvec").fingerprint == wv.fingerprint
        True

        Args:
            path: A path, `s3://` URL or open binary file. An ending such as `.gz` compresses.
                gensim's names for it, `fname` and `fname_or_handle`, work too, as in `load`.
            separately: Not used. This and the next three steer gensim's pickling.
            sep_limit: Not used.
            ignore: Not used.
            pickle_protocol: Not used.

        Raises:
            StorageError: If it cannot be written.
        """
        write_model(path, self.model)

    @classmethod
    @takes_fname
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
    @takes_fname
    def load_word2vec_format(
        cls,
        path: FileOrLocation,
        fvocab: FileOrLocation | bool | None = None,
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
            path: A path, URL or open binary file. gensim's name for it, `fname`, works too.
            fvocab: The vocabulary file, with each word's count. A bool here is taken as `binary`.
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
        counts, _ = gensim_names.fvocab_or_binary(fvocab, binary)
        options.update(encoding=encoding, errors=unicode_errors, limit=limit, fvocab=counts)
        return cls.import_from(path, "word2vec", **options)

    @takes_fname
    def save_word2vec_format(
        self,
        path: FileOrLocation,
        fvocab: FileOrLocation | bool | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the hashes as 0/1 vectors. gensim's cosines of these are our similarities.

        Args:
            path: A path, `s3://` URL or open binary file. gensim's name for it, `fname`, works too.
            fvocab: Where to write each word's count. A bool here is taken as `binary`.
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
        counts, binary = gensim_names.fvocab_or_binary(fvocab, binary)
        options: dict[str, Any] = {"total_vec": total_vec, "prefix": prefix, "append": append}
        word2vec.write_word2vec(path, self.model, binary, write_header, fvocab=counts, **options)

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
