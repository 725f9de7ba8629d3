"""All that further training starts from, and its place in a model file."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from flyvec.arrays import Array
from flyvec.checks import whole_number
from flyvec.corpus.tally import Census, words_from
from flyvec.learning.paper import PaperRule
from flyvec.learning.rule import Rule
from flyvec.learning.vote import VoteRule
from flyvec.model import Model
from flyvec.model_file import training_section
from flyvec.storage.container import Container
from flyvec.storage.strings import pack_strings

RULES: dict[str, type[Rule]] = {"vote": VoteRule, "paper": PaperRule}


@dataclass(frozen=True, eq=False)
class State:
    census: Census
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
        vocabulary = words_from(
            pack_strings(model.words), file.section("counts", np.int64, len(model.words))
        )
        others = words_from(
            section("other_words", np.uint8, None), section("other_counts", np.int64, None)
        )
        rule = RULES[model.settings["rule"]]()
        rule.restore(section, len(model.words), model.units)
        header = file.meta["training"]
        numbers = (whole_number(name, header[name], 0) for name in ("jobs", "sentences", "tokens"))
        return cls(Census(vocabulary, others), rule, *numbers)
