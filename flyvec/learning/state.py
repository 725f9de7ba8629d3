"""A trained model with all that further training starts from, and its place in a model file."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from flyvec.corpus.phrases.options import DEFAULT_THRESHOLD, checked_phrases
from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.corpus.vocabulary import Vocabulary, words_from
from flyvec.embedding.file import TRAINING, read_model, write_model
from flyvec.errors import ModelFileError
from flyvec.learning.origin import Base, Origin
from flyvec.learning.paper.rule import PaperRule
from flyvec.learning.rule import Rule, Section
from flyvec.learning.settings import Settings
from flyvec.learning.vote.rule import VoteRule
from flyvec.numeric.arrays import Array, Ints
from flyvec.runtime.checks import whole_number
from flyvec.storage.container import Container, header_errors, pack_strings, unpack_strings
from flyvec.storage.locations import FileOrLocation

RULES: dict[str, type[Rule]] = {"vote": VoteRule, "paper": PaperRule}
_VERSION = 3
_NUMBERS = ("jobs", "sentences", "tokens", "grown_at")
#: No sum of counts may wrap.
_MOST_TOKENS = 2**56


@dataclass(frozen=True, eq=False)
class Trained(Origin):
    """The result of a job."""

    #: The sentences and tokens of the last corpus.
    sentences: int
    tokens: int
    #: The arguments of `BioWord` that are stored beside its `Settings`.
    freeze: bool = False
    phrases: Any = False
    phrase_threshold: float | None = None

    def write(self, location: FileOrLocation) -> None:
        header = {name: getattr(self, name) for name in (*_NUMBERS, "freeze")}
        arrays: dict[str, Array] = {
            "other_words": self.vocabulary.others.spellings,
            "other_counts": self.vocabulary.others.counts,
            "hashed_counts": self.hashed_counts,
            **self.state.arrays(),
        }
        if self.base is not None:
            arrays.update(base_vectors=self.base.vectors, base_counts=self.base.counts)
        if self.texts:
            arrays["texts"] = np.array(self.texts, dtype=np.uint64)
        if self.tokenizer.phrases != self.model.tokenizer.phrases:
            arrays["joined_phrases"] = pack_strings(self.tokenizer.stored()[1])
        if self.phrases is True:
            given = self.phrase_threshold
            header["phrase_threshold"] = float(DEFAULT_THRESHOLD if given is None else given)
        elif self.phrases:
            runs = ([run] if isinstance(run, str) else run for run in self.phrases)
            arrays["listed_phrases"] = pack_strings(word for run in runs for word in (*run, ""))
        write_model(location, self.model, (header, arrays), _VERSION)

    @classmethod
    def read(cls, file: Container, tokenizer: TokenizerLike | None = None) -> "Trained":
        """The content of `file`, checked. `tokenizer` is the function that it could not store."""
        model = read_model(file)
        if (header := file.meta.get("training")) is None:
            raise ModelFileError(
                f"{file.name} holds hashes without what training needs; open it with "
                "KeyedHashes.load, start from it with base= (--base), or use a file from "
                "BioWord.save or `flyvec train --trainable`"
            )
        model = replace(model, tokenizer=model.tokenizer.given(tokenizer))
        with header_errors(file):
            settings = Settings.of(model.settings)
            if (settings.units, settings.hash_length) != (model.units, model.hash_length):
                raise ValueError("the settings give another shape than the hashes have")
            rule, words, used = RULES[settings.rule], len(model.words), []
            if not isinstance(model.synapses, rule.WEIGHTS):
                raise ValueError(f"the rule {settings.rule!r} has weights in {rule.WEIGHTS.SHAPE}")
            width = model.synapses.full(slice(0)).shape[1]

            def section(name: str, dtype: type, *shape: int | None) -> Array:
                used.append(TRAINING + name)
                return file.section(TRAINING + name, dtype, *shape)

            counts = _checked(file.section("counts", np.int64, words), 1)
            others = _checked(section("other_counts", np.int64, None), 0)
            vocabulary = Vocabulary(
                words_from(pack_strings(model.words), counts),
                words_from(section("other_words", np.uint8, None), others),
            )
            if file.version == 1:
                hashed, header = counts, {**header, "grown_at": int(counts.sum())}
            else:
                hashed = _checked(section("hashed_counts", np.int64, words), 0)
            has_base = settings.rule == "vote" and TRAINING + "base_counts" in file
            texts = section("texts", np.uint64, None).tolist() if TRAINING + "texts" in file else ()
            numbers: dict[str, Any] = {
                name: whole_number(name, header[name], 0, _MOST_TOKENS) for name in _NUMBERS
            }
            trained = cls(
                model=model,
                state=rule.read_state(section, words, len(others), width, file.version),
                hashed_counts=hashed,
                base=_read_base(section, counts, width) if has_base else None,
                vocabulary=vocabulary,
                texts=tuple(texts),
                **_read_phrases(file, section, model.tokenizer),
                **numbers,
                freeze=header.get("freeze") is True,
            )
            file.refuse_unknown(header, [*_NUMBERS, "freeze", "phrase_threshold"])
            file.refuse_unknown((name for name in file.sections if name.startswith(TRAINING)), used)
            return trained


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


def _read_base(section: Section, counts: Ints, width: int) -> Base:
    base_counts = _checked(section("base_counts", np.int64, len(counts)), 0)
    if (base_counts > counts).any():
        raise ValueError("the base has seen a word more often than the model has")
    return Base(section("base_vectors", np.int8, len(counts), width), base_counts)


def _checked(counts: Ints, least: int) -> Ints:
    if (counts < least).any() or counts.sum(dtype=float) > _MOST_TOKENS:
        raise ValueError("a word's count is out of range")
    return counts
