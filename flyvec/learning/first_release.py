"""Loading a `BioWord` that the first release pickled, with classes that no longer exist."""

import importlib
import io
from typing import Any

from flyvec.model.file import write_model
from flyvec.runtime.old_names import Fields

for _module, _class in {
    "learning.paper": "PaperRule",
    "learning.state": "State",
    "learning.vote": "VoteRule",
    "queries.lexicon": "UntrainedLexicon",
}.items():
    setattr(importlib.import_module(f"flyvec.{_module}"), _class, Fields)


def upgraded(attributes: dict[str, Any]) -> dict[str, Any]:
    """The `attributes` of such a pickle, in the form that `BioWord.__getstate__` gives."""
    file = io.BytesIO()
    pending: object = None
    if (trained := attributes["_trained"]) is not None:
        state, rule = trained.state, vars(trained.state.rule)
        others = state.census.others
        header = {name: getattr(state, name) for name in ("jobs", "sentences", "tokens")}
        arrays = {"other_words": others.spellings, "other_counts": others.counts}
        arrays |= {name: rule[name] for name in ("weights", "votes") if name in rule}
        arrays |= vars(rule["table"]) if "table" in rule else {}
        write_model(file, trained.model, (header, arrays))
    if (census := attributes["_census"]) is not None:
        counted = [(words.spellings, words.counts) for words in (census.vocabulary, census.others)]
        name = trained.model.tokenizer.name if trained else attributes["_words"].tokenizer
        pending = counted, ({"tokenizer": name}, [])
    plain = {name: value for name, value in attributes.items() if name[0] != "_"}
    return {**plain, "_state": (file.getvalue(), None, pending, attributes["_default_epochs"])}
