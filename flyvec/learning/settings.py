"""The settings that decide what a model learns. They are checked here, and stored with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from flyvec.runtime.checks import checked_shape, flag, one_of, real_number, whole_number

#: By rule.
DEFAULT_EPOCHS = {"vote": 2, "paper": 3}
_MOST_EPOCHS = 30
#: A text of so many tokens gains next to nothing from the vote rule's second epoch.
LARGE_TEXT = 10_000_000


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
