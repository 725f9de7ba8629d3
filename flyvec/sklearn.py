"""A scikit-learn transformer from texts to sparse features."""

import warnings
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from operator import getitem
from typing import Any, Self

from flyvec.bioword import BioWord
from flyvec.corpus.texts import each_text
from flyvec.corpus.tokenizer import DEFAULT
from flyvec.errors import FlyvecError, QueryError, require
from flyvec.hashers.estimator import not_fitted, output_kind, unit_names
from flyvec.interop.matrices import to_sparse
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Array
from flyvec.storage.locations import Location, is_url, shown

require("sklearn", "scikit-learn", "flyvec.sklearn")

from scipy.sparse import csr_array  # noqa: E402
from sklearn import get_config  # noqa: E402
from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402

__all__ = ["HashVectorizer"]


class _SecretURL(str):
    """A model's URL with a password or a signature, which no repr or pickle shows.

    Pipelines and notebooks show each setting's own repr, never the vectorizer's.
    """

    def __repr__(self) -> str:
        return repr(shown(self))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @cached_property
    def wv(self) -> KeyedHashes:
        return KeyedHashes.load(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the model itself, so that workers and later fits need no secret."""
        try:
            return getitem, ([self.wv], 0)
        except FlyvecError:
            return str, (shown(self),)


class HashVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each text or token list into its `hash_sentence`: a feature for each unit.

    A missing text, or one without a known word, gets a row of zeros. The settings from `units` on
    are `BioWord`'s. They count only with `model=None`, and None stands for `BioWord`'s default.

    Args:
        model: A `KeyedHashes`, a model's file or the name of a shipped model. With None, `fit`
            learns a model from its texts. If a URL has a password or a query, a pickle holds the
            model in its place.
        distinctive: Let rare words count most, and unknown ones count too. That suits search and
            clustering; off, it suits classifying.
        units: The bits in a hash, which is the number of features.
        hash_length: How many of them are 1.
        window: How many words on each side count as a word's context.
        min_count: Leave out words that occur less often.
        max_final_vocab: Keep only so many of the most frequent words.
        epochs: Passes over the texts.
        rank: The length of the dense vectors from which the bits are chosen.
        subwords: Whether words that differ by an affix inform each other.
        tokenizer: A tokenizer's name, or a function from a text to its tokens. Token lists need
            none.
        phrases: Join words that often stand together into one.
        base: A model to start from, given as `model` is.
        seed: The same seed and texts give the same model.
        workers: How many threads learn.

    Attributes:
        wv_: The `KeyedHashes` that `fit` opened or learned.

    >>> HashVectorizer().fit_transform(["a cat", "the bank"]).shape
    (2, 512)
    """

    def __init__(
        self,
        model: KeyedHashes | Location | None = "english-2",
        distinctive: bool = False,
        *,
        units: int | None = None,
        hash_length: int | None = None,
        window: int | None = None,
        min_count: int | None = None,
        max_final_vocab: int | None = None,
        epochs: int | None = None,
        rank: int | None = None,
        subwords: bool | None = None,
        tokenizer: str | Callable[[str], Iterable[str]] | None = None,
        phrases: bool | None = None,
        base: KeyedHashes | Location | None = None,
        seed: int | None = None,
        workers: int | None = None,
    ) -> None:
        self.model, self.distinctive = model, distinctive
        self.units, self.hash_length, self.window, self.rank = units, hash_length, window, rank
        self.min_count, self.max_final_vocab, self.epochs = min_count, max_final_vocab, epochs
        self.subwords, self.tokenizer, self.phrases = subwords, tokenizer, phrases
        self.base, self.seed, self.workers = base, seed, workers

    def fit(self, X: Any = None, y: object = None) -> Self:
        """Open the model, or with `model=None` learn one from `X`.

        Args:
            X: Texts or token lists: a list, a column, or a data frame of one column.
            y: Not used.

        Returns:
            This vectorizer.

        Raises:
            QueryError: If `X` is needed, and does not hold one text for each row.
            CorpusError: If there is too little text to learn from.
            SettingsError: If a setting is out of range.
            ModelFileError: If the model's file is damaged, or holds no model.
        """
        given = {name: v for name, v in self.get_params(deep=False).items() if v is not None}
        given |= {name: v.wv for name, v in given.items() if isinstance(v, _SecretURL)}
        model = given.pop("model", None)
        given.pop("distinctive", None)
        if model is None:
            texts = [text for text in _texts(X) if text]
            if any(isinstance(text, str) for text in texts):
                given.setdefault("tokenizer", DEFAULT)
            self.wv_ = BioWord(texts, **given).wv
            return self
        if unused := ", ".join(sorted(given.keys() - {"seed", "workers"})):
            message = f"the model is ready-made, so {unused} is not used; pass model=None to learn"
            warnings.warn(message, stacklevel=2)
        self.wv_ = model if isinstance(model, KeyedHashes) else KeyedHashes.load(model)
        return self

    def transform(self, X: Any) -> Any:
        """Hash each text.

        Args:
            X: Texts or token lists: a list, a column, or a data frame of one column.

        Returns:
            A float32 CSR matrix of 0s and 1s with a row for each text, or the sparse array or the
            data frame that scikit-learn's `sparse_interface` or `set_output` asks for.

        Raises:
            NotFittedError: Before `fit`.
            QueryError: If `X` does not hold one text for each row.
        """
        wv = self._fitted()
        hashes = wv.hash_sentences(_texts(X, wv.key_to_index), distinctive=self.distinctive)
        features = to_sparse(hashes, wv.units)
        if get_config().get("sparse_interface") == "sparray":
            features = csr_array(features)
        return features if output_kind(self) == "default" else features.toarray()

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """`fit`, and then `transform` the same texts. It raises what they raise.

        Args:
            X: Texts or token lists. An iterator will do.
            y: Not used.

        Returns:
            The features, as `transform` gives them.
        """
        # Learning would use up an iterator. A data frame stays, since its index goes to the result.
        X = X if self.model is not None or hasattr(X, "index") else _texts(X)
        return self.fit(X).transform(X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the columns of `transform`'s result.

        Args:
            input_features: Not used.

        Returns:
            An array of the strings `unit0`, `unit1` and so on.

        Raises:
            NotFittedError: Before `fit`.
        """
        return unit_names(self._fitted().units)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array, tags.transformer_tags.preserves_dtype = False, []
        return tags

    def __setattr__(self, name: str, value: Any) -> None:
        is_secret = type(value) is str and is_url(value) and shown(value) != value
        super().__setattr__(name, _SecretURL(value) if is_secret else value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle from an earlier release lacks the later settings."""
        super().__setstate__(vars(HashVectorizer()) | state)
        self.set_params(**self.get_params(deep=False))  # It may hold a secret URL, too.

    def _fitted(self) -> KeyedHashes:
        if not hasattr(self, "wv_"):
            raise not_fitted(self)
        return self.wv_


def _texts(X: Any, words: Collection[str] = ()) -> list[Any]:
    """Each row's text or token list. A missing one is an empty list."""
    if isinstance(X, str | None) or getattr(X, "shape", ())[1:] not in ((), (1,)):
        raise QueryError("X must hold one text for each row; pass a list, or a single column")
    rows = each_text(X, words, QueryError)
    texts: list[Any] = []
    try:
        for text in rows:
            texts.append(text if isinstance(text, str) else list(() if text is None else text))
    except QueryError as error:
        raise QueryError(f"row {len(texts)} of X cannot be read: {error}") from None
    return texts
