"""The settings that decide what a model learns. They are checked here, and stored with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from flyvec.numeric.arrays import Floats
from flyvec.runtime.checks import checked_shape, flag, one_of, real_number, whole_number

#: By rule.
DEFAULT_EPOCHS = {"vote": 2, "paper": 3}
_MOST_EPOCHS = 30
#: A text of so many tokens gains next to nothing from a second epoch, from a table of words, or
#: from the contexts of tokens below `min_count`.
LARGE_TEXT = 10_000_000
#: A text of so many tokens supports twice as many principal components as a smaller one.
_HUGE_TEXT = 40_000_000


def epochs_for_records(items: int, records: int, window: int) -> int:
    """Enough for an item to meet the rest of its record four times, `2 * window` an epoch."""
    return min(max(2 * items // (max(records, 1) * window), DEFAULT_EPOCHS["vote"]), _MOST_EPOCHS)


@dataclass(frozen=True)
class Settings:
    """Each is the argument of `BioWord` of that name."""

    units: int
    hash_length: int
    window: int
    min_count: int
    max_final_vocab: int | None
    max_vocab_size: int
    sample: float | None
    epochs: int
    rule: str
    rank: int
    subwords: bool
    seed: int

    @classmethod
    def of(cls, given: Mapping[str, Any], epochs: int | None = None) -> "Settings":
        """Check the entries of `given` that are settings, and no others. `epochs` overrides."""
        units, hash_length = checked_shape(given["units"], given["hash_length"])
        rule = one_of("rule", given["rule"], DEFAULT_EPOCHS)
        most, sample = given["max_final_vocab"], given["sample"]
        epochs = given["epochs"] if epochs is None else epochs
        return cls(
            units=units,
            hash_length=hash_length,
            window=whole_number("window", given["window"], most=1000),
            min_count=max(whole_number("min_count", given["min_count"], 0, 2**62), 1),
            max_final_vocab=None if most is None else whole_number("max_final_vocab", most, 2),
            max_vocab_size=whole_number("max_vocab_size", given["max_vocab_size"], 4, 2**29),
            sample=None if sample is None else real_number("sample", sample),
            epochs=DEFAULT_EPOCHS[rule] if epochs is None else whole_number("epochs", epochs),
            rule=rule,
            rank=whole_number("rank", given["rank"], 2, 1024),
            subwords=flag("subwords", given["subwords"]),
            seed=whole_number("seed", given["seed"], 0),
        )


@dataclass(frozen=True)
class Recipe:
    """The vote rule's numbers. The first corpus settles them, and the model keeps them."""

    #: Contexts are single words until the text has so many tokens, and clusters of words after.
    word_table_until: int = 3 * LARGE_TEXT
    #: A round reads about so many tokens at most.
    round_tokens: int = 100_000_000
    #: It clusters vectors of so many numbers, by so many steps of k-means.
    round_axes: int = 80
    round_steps: int = 1
    #: So many principal components count in full, and the rest at most half.
    strong_axes: int = 100
    #: Bits are chosen from this many numbers at the default `rank`.
    axes: int = 160
    #: Vectors are centred on a mean in which each word weighs its count to this power. Frequent
    #: words have less noise, and about the plain mean they would all seem alike.
    centring: float = 0.75
    #: See `matching.SPREAD`.
    spread: float = 0.2
    #: In further training, a bit changes only for this many times the usual gain.
    loyalty: int = 1

    @classmethod
    def for_corpus(cls, tokens: int, unordered: bool) -> "Recipe":
        if unordered:
            return cls(word_table_until=0, axes=100, centring=0.0, spread=0.4)
        large = cls(word_table_until=0, round_axes=128, round_steps=2)
        if tokens >= _HUGE_TEXT:
            return replace(large, strong_axes=200, axes=200, centring=0.5, spread=0.1)
        return large if tokens >= LARGE_TEXT else cls()

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Recipe":
        """The recipe that a model's settings hold, checked."""
        return cls(
            word_table_until=whole_number("word_table_until", given["word_table_until"], 0),
            round_tokens=whole_number("round_tokens", given["round_tokens"]),
            round_axes=whole_number("round_axes", given["round_axes"], 4, 1024),
            round_steps=whole_number("round_steps", given["round_steps"], most=100),
            strong_axes=whole_number("strong_axes", given["strong_axes"]),
            axes=whole_number("axes", given["axes"], 16, 1024),
            centring=real_number("centring", given["centring"], most=1),
            spread=real_number("spread", given["spread"], most=1),
            loyalty=whole_number("loyalty", given["loyalty"], most=100),
        )

    def width(self, rank: int) -> int:
        """How many numbers a word's stored vector has. The first `rank` are its dense vector."""
        return max(rank, min(rank * self.axes // 100, self.axes), 16)

    def fading(self, axes: int) -> Floats:
        """A weight for each of so many principal components. Late ones are mostly noise."""
        return np.minimum(self.axes / np.arange(1, axes + 1, dtype=np.float32), 1)

    def weights(self, axes: int) -> Floats:
        """The weight of each number of a vector."""
        weights = self.fading(axes)
        weights[self.strong_axes :] /= 2
        return weights
