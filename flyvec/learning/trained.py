"""A trained model with all that further training starts from, and its place in a model file."""

import itertools
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.phrases.options import DEFAULT_THRESHOLD, checked_phrases
from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.corpus.vocabulary import RareTokens, Vocabulary, words_from
from flyvec.embedding.data import Model
from flyvec.embedding.file import NO_EXTRA, Extra, read_model, write_model
from flyvec.embedding.weights import Factors, Tables
from flyvec.errors import ModelFileError
from flyvec.learning.job import Job, Section
from flyvec.learning.paper.rule import PaperState
from flyvec.learning.settings import Recipe, Settings
from flyvec.learning.vote.counts import Counts, require
from flyvec.learning.vote.readout import Readout
from flyvec.numeric.arrays import Array, Ints
from flyvec.runtime.checks import whole_number
from flyvec.storage.container import Container, header_errors, pack_strings, unpack_strings
from flyvec.storage.locations import FileOrLocation

#: The names of the training state's sections start with this.
TRAINING = "training/"
_NUMBERS = ("jobs", "sentences", "tokens", "grown_at")
#: No sum of counts may wrap.
_MOST_TOKENS = 2**56


class Base(NamedTuple):
    """A base's vectors and counts, by row. It lacked the words of later rows, and of count 0."""

    vectors: NDArray[np.int8]
    counts: Ints


@dataclass(frozen=True, eq=False)
class Trained:
    """The result of a job. A later job leaves it as it is, so a failure loses nothing."""

    model: Model
    vocabulary: Vocabulary
    #: What the rule keeps of all the text so far.
    state: Any
    #: How its text was split. After a frozen job, this may have more phrases than the model's own.
    tokenizer: Tokenizer
    #: Each word's count when its vector was last computed.
    hashed_counts: Ints
    #: The vote rule's way from `state` to the model's vectors, if one is up to date.
    readout: Readout | None = None
    base: Base | None = None
    #: The rows of the words whose bits are yet to be chosen.
    waiting: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    #: How many tokens it had seen when all vectors were last computed.
    grown_at: int = 0
    #: How many calls of `train` led here, and the digests of their sources.
    jobs: int = 0
    sources: tuple[int, ...] = ()
    #: The sentences and tokens of the last corpus.
    sentences: int = 0
    tokens: int = 0
    #: The arguments of `BioWord` that are stored beside its `Settings`.
    freeze: bool = False
    phrases: Any = False
    phrase_threshold: float | None = None

    @classmethod
    def of(
        cls, job: Job, model: Model, state: Any, readout: Readout | None = None, **more: Any
    ) -> Self:
        """The result of `job`, as far as `more` fields do not say otherwise."""
        corpus, vocabulary = job.corpus, job.vocabulary
        own: dict[str, Any] = {
            "grown_at": int(job.counts.sum()),
            "jobs": job.number + 1,
            "sources": corpus.summary.digests,
        }
        own |= {"sentences": corpus.summary.sentences, "tokens": corpus.summary.tokens}
        own |= {"hashed_counts": vocabulary.words.counts, "readout": readout}
        return cls(model, vocabulary, state, corpus.tokenizer, **own | more)

    def write(self, location: FileOrLocation, extra: Extra = NO_EXTRA) -> None:
        header = {name: getattr(self, name) for name in (*_NUMBERS, "freeze")}
        arrays: dict[str, Array] = {
            "rare_digests": self.vocabulary.rare().digests,
            "rare_counts": self.vocabulary.rare().counts,
            "hashed_counts": self.hashed_counts,
            "sources": np.unique(np.array(self.sources, dtype=np.uint64)),
            **self.state.arrays(),
            **(self.readout.arrays() if self.readout else {}),
        }
        if self.base is not None:
            arrays.update(base_vectors=self.base.vectors, base_counts=self.base.counts)
        if self.tokenizer.phrases != self.model.tokenizer.phrases:
            arrays["joined_phrases"] = pack_strings(self.tokenizer.stored()[1])
        if self.phrases is True:
            given = self.phrase_threshold
            header["phrase_threshold"] = float(DEFAULT_THRESHOLD if given is None else given)
        elif self.phrases:
            runs = ([run] if isinstance(run, str) else run for run in self.phrases)
            arrays["listed_phrases"] = pack_strings(word for run in runs for word in (*run, ""))
        arrays = {TRAINING + name: array for name, array in arrays.items()}
        write_model(
            location, self.model, ({"training": header, **extra[0]}, {**arrays, **extra[1]})
        )

    @classmethod
    def read(cls, file: Container, tokenizer: TokenizerLike | None = None) -> Self:
        """The content of `file`, checked. `tokenizer` is the function that it could not store."""
        model = read_model(file)
        if (header := file.meta.get("training")) is None:
            raise ModelFileError(
                f"{file.name} holds hashes without what training needs; open it with "
                "KeyedHashes.load, start from it with base= (--base), or use a file from "
                "BioWord.save or `flyvec train --trainable`"
            )
        model, used = replace(model, tokenizer=model.tokenizer.given(tokenizer)), []

        def section(name: str, dtype: type, *shape: int | None) -> Array:
            used.append(TRAINING + name)
            return file.section(TRAINING + name, dtype, *shape)

        with header_errors(file):
            counts = _checked(file.section("counts", np.int64, len(model.words)), 1)
            digests = section("rare_digests", np.uint64, None)
            require((digests[1:] > digests[:-1]).all())
            rare = RareTokens(digests, _checked(section("rare_counts", np.int64, len(digests)), 0))
            more: dict[str, Any] = {
                name: whole_number(name, header[name], 0, _MOST_TOKENS) for name in _NUMBERS
            }
            trained = cls(
                model,
                Vocabulary(words_from(pack_strings(model.words), counts), lambda: rare),
                hashed_counts=_checked(section("hashed_counts", np.int64, len(counts)), 0),
                sources=tuple(section("sources", np.uint64, None).tolist()),
                freeze=header.get("freeze") is True,
                **_read_rule(file, section, model, counts),
                **_read_phrases(file, section, model.tokenizer),
                **more,
            )
            file.refuse_unknown(header, [*_NUMBERS, "freeze", "phrase_threshold"])
            file.refuse_unknown((name for name in file if name.startswith(TRAINING)), used)
            return trained


def _read_rule(file: Container, section: Section, model: Model, counts: Ints) -> dict[str, Any]:
    """The fields of `Trained` that depend on the rule."""
    settings, synapses = Settings.of(model.settings), model.synapses
    if (settings.units, settings.hash_length) != (model.units, model.hash_length):
        raise ValueError("the settings give another shape than the hashes have")
    if settings.rule == "paper" and isinstance(synapses, Tables):
        return {"state": PaperState.read(section, len(counts), model.units)}
    if settings.rule == "paper" or not isinstance(synapses, Factors):
        raise ValueError(f"the rule {settings.rule!r} has weights of another shape")
    Recipe.of(model.settings["recipe"])
    state, width = Counts.read(section, len(counts)), len(synapses.frame)
    found: dict[str, Any] = {"state": state}
    if TRAINING + "join" in file:
        found["readout"] = Readout.read(section, lambda name: TRAINING + name in file, state, width)
    if TRAINING + "base_counts" in file:
        own = _checked(section("base_counts", np.int64, None), 0)
        require(len(own) <= len(counts) and (own <= counts[: len(own)]).all())
        found["base"] = Base(section("base_vectors", np.int8, len(own), width), own)
    return found


def _read_phrases(file: Container, section: Section, tokenizer: Tokenizer) -> dict[str, Any]:
    """The fields of `Trained` that concern phrases. `tokenizer` is the model's."""
    joined, listed = (
        unpack_strings(section(name, np.uint8, None)) if TRAINING + name in file else []
        for name in ("joined_phrases", "listed_phrases")
    )
    if joined:
        tokenizer = replace(tokenizer, phrases=Tokenizer.restored(file.meta, joined, []).phrases)
    runs = [list(run) for is_word, run in itertools.groupby(listed, bool) if is_word]
    given = [run[0] if len(run) == 1 else run for run in runs]
    threshold = file.meta["training"].get("phrase_threshold")
    phrases = checked_phrases(given or threshold is not None, threshold)
    threshold = None if threshold == DEFAULT_THRESHOLD else threshold
    return {"tokenizer": tokenizer, "phrases": phrases, "phrase_threshold": threshold}


def _checked(counts: Ints, least: int) -> Ints:
    if (counts < least).any() or counts.sum(dtype=float) > _MOST_TOKENS:
        raise ValueError("a word's count is out of range")
    return counts
