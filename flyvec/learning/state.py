"""All that further training starts from, and its place in a model file."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from flyvec.corpus.vocabulary import Vocabulary, words_from
from flyvec.errors import ModelFileError
from flyvec.learning.paper.rule import PaperRule
from flyvec.learning.rule import Rule
from flyvec.learning.vote.rule import VoteRule
from flyvec.model.data import Model
from flyvec.model.file import read_model, training_section, write_model
from flyvec.numeric.arrays import Array
from flyvec.runtime.checks import whole_number
from flyvec.storage.container import Container
from flyvec.storage.locations import Location
from flyvec.storage.strings import pack_strings

RULES: dict[str, type[Rule]] = {"vote": VoteRule, "paper": PaperRule}


@dataclass(frozen=True, eq=False)
class State:
    census: Vocabulary
    rule: Rule
    #: How many calls of `train` led here.
    jobs: int
    #: The sentences and tokens of the last corpus.
    sentences: int
    tokens: int

    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        header = {"jobs": self.jobs, "sentences": self.sentences, "tokens": self.tokens}
        others = self.census.others
        arrays: dict[str, Array] = {"other_words": others.spellings, "other_counts": others.counts}
        return header, {**arrays, **self.rule.arrays()}

    @classmethod
    def read(cls, file: Container, model: Model) -> "State":
        section = functools.partial(training_section, file)
        counts = file.section("counts", np.int64, len(model.words))
        vocabulary = words_from(pack_strings(model.words), counts)
        others = words_from(
            section("other_words", np.uint8, None), section("other_counts", np.int64, None)
        )
        rule = RULES[model.settings["rule"]]()
        rule.restore(section, len(model.words), model.units)
        header = file.meta["training"]
        numbers = (whole_number(name, header[name], 0) for name in ("jobs", "sentences", "tokens"))
        return cls(Vocabulary(vocabulary, others), rule, *numbers)


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, and the state to train it further from."""

    model: Model
    state: State

    def write(self, location: Location) -> None:
        write_model(location, self.model, self.state.stored())

    @classmethod
    def read(cls, file: Container) -> "Trained":
        model = read_model(file)
        if file.meta.get("training") is None:
            raise ModelFileError(
                f"{file.name} holds hashes without what training needs; open it with "
                "KeyedHashes.load, or use a file from BioWord.save or `flyvec train --trainable`"
            )
        return cls(model, State.read(file, model))
