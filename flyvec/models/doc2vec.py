"""`gensim.models.doc2vec`: `Doc2Vec`, which gives the dense vectors that `BioDoc` learns."""

import io
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from flyvec import BioDoc
from flyvec.callbacks import Listeners
from flyvec.errors import ModelFileError, NotTrainedError, SettingsError
from flyvec.models import advice
from flyvec.models.base import EVENTS, LENGTH, MOST_NUMBERS, Model, spelled, unspelled
from flyvec.models.keyedvectors import KeyedVectors
from flyvec.models.tagged import Documents, TaggedDocument, TaggedLineDocument
from flyvec.numeric.arrays import Floats, unit_length
from flyvec.runtime.checks import whole_number
from flyvec.storage.container import header_errors, read_container, write_container
from flyvec.storage.locations import FileOrLocation, Location

__all__ = ["Doc2Vec", "TaggedDocument", "TaggedLineDocument"]
__getattr__ = advice.missing_name

#: gensim's settings that `BioDoc` has no use for, as it takes a document whole.
_UNUSED = ("window", "sample", "epochs")
_STORED = ("vector_size", "min_count", "seed", "corpus_count", "corpus_total_words", *_UNUSED)
#: The sections of a file, each of which holds a whole file of its own.
_PARTS = ("model", "wv", "dv")


class Doc2Vec(Model):
    """Learns a vector for each tag of some documents, and gives one for any new document.

    Args:
        documents: `TaggedDocument`s, which are read once. Without them, call `build_vocab` later.
        corpus_file: In their place, a file as `TaggedLineDocument` reads it.
        vector_size: The numbers in a vector, from 2 to 1,000.
        min_count: Rarer words are passed over.
        seed: The seed of every random choice. None draws one.
        callbacks: gensim's callbacks, or instances of `flyvec.Callback`.
        **options: `workers`, `max_final_vocab` and the other arguments of `BioDoc`. `window`,
            `sample`, `epochs` and gensim's that tune a gradient change nothing.

    Attributes:
        dv: The tags' `KeyedVectors`. A tag of several documents has their mean direction.
        wv: The words' `KeyedVectors`, in the same space.

    Raises:
        SettingsError: If a setting is out of range.
        CorpusError: If the documents are malformed, or have no frequent word.

    >>> texts = ["cats purr", "dogs bark", "cats and dogs"]
    >>> model = Doc2Vec([TaggedDocument(text.split(), [text]) for text in texts], min_count=1)
    >>> model.dv.most_similar([model.infer_vector(["bark"])])[0][0]
    'dogs bark'
    """

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: Location | None = None,
        vector_size: int = 100,
        *,
        min_count: int = 5,
        seed: int | None = 1,
        callbacks: Iterable[object] = (),
        **options: Any,
    ) -> None:
        given = self._start(seed, callbacks, options)
        self.vector_size = whole_number("vector_size", vector_size, 2, MOST_NUMBERS)
        self.window, self.sample, self.epochs = map(given.pop, _UNUSED, (5, 0.001, 1))
        self.min_count, self.seed = min_count, given["seed"]
        self.corpus_count = self.corpus_total_words = 0
        self._options = {name: value for name, value in given.items() if value is not None}
        self._model: BioDoc | None = None
        self.wv, self.dv = KeyedVectors(self.vector_size), KeyedVectors(self.vector_size)
        if documents is not None or corpus_file is not None:
            self.train(documents, corpus_file)

    @property
    def docvecs(self) -> KeyedVectors:
        """gensim 3's name for `dv`."""
        return self.dv

    def __getitem__(self, key: Any) -> Floats:
        return (self.wv if isinstance(key, str) and key in self.wv else self.dv)[key]

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Location | None = None,
        update: bool = False,
        **options: Any,
    ) -> None:
        """Learn the words and the documents, which leaves nothing for `train` to do with them.

        Args:
            corpus_iterable: `TaggedDocument`s.
            corpus_file: In their place, a file with a document a line.
            update: Must be false, as in gensim. `train` adds documents.
            **options: gensim's other arguments, which change nothing.

        Raises:
            SettingsError: If `update` is true.
        """
        if update:
            raise SettingsError(
                "a Doc2Vec learns its words once; call train to add documents, or build_vocab "
                "with all of them"
            )
        read, wv = Documents(corpus_iterable, corpus_file), KeyedVectors(self.vector_size)
        heard = [callback for callback in self.callbacks if hasattr(callback, "on_progress")]
        settings: Any = self._options | advice.with_effect(options) | {"callbacks": heard}
        model = BioDoc(read, rank=wv.vector_size, min_count=self.min_count, **settings)
        words, counts = model.wv.index_to_key, model.wv.model.counts
        keys = unspelled(words, read.numbers)
        wv.add_vectors(keys, LENGTH * model.wv.get_dense(words), {"count": counts})
        self.dv = read.added_to(KeyedVectors(self.vector_size), unit_length(model._vectors))
        self._model, self.wv = model, wv
        self.corpus_count, self.corpus_total_words = len(read.tags), read.tokens

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Location | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        *,
        callbacks: Iterable[object] = (),
        **options: Any,
    ) -> None:
        """Add the new tags of these documents to `dv`. No word or known tag moves.

        Args:
            corpus_iterable: `TaggedDocument`s. Without `build_vocab`, the words are learned too.
            corpus_file: In their place, a file with a document a line.
            total_examples: Not needed.
            total_words: Not needed.
            epochs: How many epochs the callbacks hear of. Default: the model's.
            callbacks: Callbacks for this call, beside the model's.
            **options: gensim's other arguments, which change nothing.
        """
        listeners = Listeners(self, [*self.callbacks, *(callbacks or ())])
        if self._model is None:
            self.build_vocab(corpus_iterable, corpus_file, **options)
        else:
            read = Documents(corpus_iterable, corpus_file)
            read.added_to(self.dv, self._model.dense_documents(read))
        for event in (EVENTS[0], *EVENTS[1:3] * (epochs or self.epochs), EVENTS[3]):
            listeners.announce(event)

    def infer_vector(self, doc_words: Any, *args: object, **options: object) -> Floats:
        """Give a document its vector, which is the same every time.

        Args:
            doc_words: Its tokens. Unknown ones are passed over.
            *args: gensim's `alpha`, `min_alpha` and `epochs`, which change nothing.
            **options: The same, by name.

        Returns:
            The vector that the document would have in `dv`. It is zeros if no word is known.
        """
        return np.asarray(LENGTH * self._trained().dense_documents([spelled(doc_words, set())])[0])

    def similarity_unseen_docs(self, doc_words1: Any, doc_words2: Any, **options: object) -> float:
        """Compare two documents.

        Args:
            doc_words1: The tokens of one.
            doc_words2: The tokens of the other.
            **options: As for `infer_vector`.

        Returns:
            The cosine of their vectors.
        """
        return float(self.infer_vector(doc_words1) @ self.infer_vector(doc_words2) / LENGTH**2)

    def save(self, fname_or_handle: FileOrLocation, **options: object) -> None:
        """Write `wv` and `dv` as they are, and all that `infer_vector` needs.

        Args:
            fname_or_handle: A path, an `s3://` URL or an open binary file.
            **options: gensim's options for its pickles, which change nothing.
        """
        sections, parts = {}, list[Any]([self._trained(), self.wv, self.dv])
        for name, part in zip(_PARTS, parts, strict=True):
            part.save(file := io.BytesIO())
            sections[name] = np.frombuffer(file.getbuffer(), np.uint8)
        stored = {name: np.asarray(getattr(self, name)).item() for name in _STORED}
        write_container(fname_or_handle, "doc2vec", stored, sections)

    @classmethod
    def load(cls, fname: FileOrLocation, mmap: str | None = None, **options: Any) -> Self:
        """Open what `save` wrote.

        Args:
            fname: A path, a URL or an open binary file.
            mmap: Not used.
            **options: `tokenizer`, if a function split the model's text.

        Returns:
            The model.

        Raises:
            ModelFileError: If the file is damaged, or of another kind.
        """
        if (file := read_container(fname)).kind != "doc2vec":
            raise ModelFileError(f"{file.name} is no Doc2Vec; open it with the class that saved it")
        with header_errors(file):
            vars(model := cls()).update({name: file.meta[name] for name in _STORED})
        parts = {name: io.BytesIO(file.section(name, np.uint8, None).data) for name in _PARTS}
        model._model = BioDoc.load(parts["model"], **options)
        model.wv, model.dv = KeyedVectors.load(parts["wv"]), KeyedVectors.load(parts["dv"])
        return model

    def _trained(self) -> BioDoc:
        if self._model is None:
            raise NotTrainedError("the model has not learned anything yet; call train(documents)")
        return self._model
