"""What a `BioWord` has learned, as plain values and a file's bytes for its pickle."""

import importlib
import io
from typing import Any

from flyvec.corpus.tokenizer import Tokenizer, TokenizerLike
from flyvec.corpus.vocabulary import Vocabulary, words_from
from flyvec.embedding.file import container_of, write_model
from flyvec.learning.state import Trained
from flyvec.runtime.old_names import Fields

#: What `build_vocab` has fixed for the next `train`, and how its text was split.
Pending = tuple[Vocabulary, Tokenizer]

# The first release's pickles name these classes, which are gone.
for _module, _class in {
    "learning.paper": "PaperRule",
    "learning.state": "State",
    "learning.vote": "VoteRule",
    "queries.lexicon": "UntrainedLexicon",
}.items():
    setattr(importlib.import_module(f"flyvec.{_module}"), _class, Fields)


def packed(trained: Trained | None, pending: Pending | None) -> tuple[bytes, Any]:
    """Both as values that name no class of ours, so that any later release can read them."""
    file = io.BytesIO()
    if trained is not None:
        trained.write(file)
    return file.getvalue(), pending and (_counted(vars(pending[0])), pending[1].stored())


def unpacked(
    data: bytes, pending: Any, tokenizer: TokenizerLike | None
) -> tuple[Trained | None, Pending | None]:
    """The inverse of `packed`. `tokenizer` is the model's argument of that name."""
    if pending is not None:
        counted, (header, phrases) = pending
        vocabulary = Vocabulary(*(words_from(*arrays) for arrays in counted))
        pending = vocabulary, Tokenizer.restored(header, phrases, []).given(tokenizer)
    return Trained.read(container_of(data), tokenizer) if data else None, pending


def _counted(vocabulary: dict[str, Any]) -> list[Any]:
    return [(words.spellings, words.counts) for words in vocabulary.values()]


def of_first_release(attributes: dict[str, Any]) -> dict[str, Any]:
    """The `attributes` of a `BioWord` that the first release pickled, in the form of later ones."""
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
        name = trained.model.tokenizer.name if trained else attributes["_words"].tokenizer
        pending = _counted(vars(census)), ({"tokenizer": name}, [])
    plain = {name: value for name, value in attributes.items() if name[0] != "_"}
    return {**plain, "_state": (file.getvalue(), None, pending, attributes["_default_epochs"])}
