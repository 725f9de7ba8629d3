"""Earlier releases' pickles: their states, and their modules, which importing this provides."""

import importlib
import io
import sys
from collections import namedtuple
from types import ModuleType
from typing import Any


class Fields:
    """Stands in for a class that is gone. It takes the pickled fields, for its owner to read."""

    def _intern(self) -> None:
        """numba calls this on one of its types as it unpickles it."""


Correlation = namedtuple("Correlation", "statistic pvalue")
# These were shorter tuples than today's, with their other fields as attributes.
Sense = type("Sense", (namedtuple("Sense", "hash words uses examples"),), {})
Usage = type("Usage", (namedtuple("Usage", "sentence_number position text similarity"),), {})

#: By module and name: the module that has the class now, or a stand-in.
_GONE: dict[str, dict[str, str | type]] = {
    "analysis.senses": {"Sense": Sense},
    "analysis.usages": {"Usage": Usage},
    "corpus.tally": {"Census": Fields},
    "corpus.text": {"LineSentence": "corpus.gensim_corpora", "TextCorpus": "corpus.text_corpus"},
    "entropy.costs": {"Pairs": "entropy.probabilities"},
    "evaluation.statistics": {"Correlation": Correlation},
    "learning.state": {"State": Fields, "Trained": Fields},
    "learning.votes": {"VoteTable": Fields},
    "progress": {"Progress": "runtime.progress"},
    "synapses": {
        "Factors": Fields,
        "Tables": Fields,
        "ContextTable": namedtuple("ContextTable", "rows scales weights attention"),
    },
    # A `HashIndex` that had searched was pickled with its searcher and its kernels.
    "hashes": {},
    "hashes.lanes": {"_LanesType": Fields, "_address": Fields},
    "hashes.search": {"Searcher": Fields},
    "hashes.warmup": {"Warmup": Fields},
    "jit": {},
    "model": {"Model": "embedding.data"},
    "model.data": {"_from_bytes": "embedding.file:unpickled"},
    "model.file": {"unpickled": "embedding.file"},
}


class _GoneModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        found = _GONE[self.__name__.removeprefix("flyvec.")].get(name)
        if found is None:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        if isinstance(found, str):
            home, _, renamed = found.partition(":")
            return getattr(importlib.import_module(f"flyvec.{home}"), renamed or name)
        return found


sys.modules.update({f"flyvec.{name}": _GoneModule(f"flyvec.{name}") for name in _GONE})


def restore_tokenizer(tokenizer: Any, state: dict[str, Any]) -> None:
    """Before there were editions, it had the vocabulary for edition 1, or None."""
    if "old_words" in state:
        from flyvec.corpus.editions import edition_of

        words = state.pop("old_words")
        edition = edition_of(state["name"], 2 if words is None else 1, words)
        state["stored_edition"] = edition if state["name"] else None
    vars(tokenizer).update(state)


def restore_model(model: Any, state: dict[str, Any]) -> None:
    """The first release pickled the fields. Later ones pickle the file, and never come here."""
    from flyvec.corpus.tokenizer import Tokenizer
    from flyvec.embedding.formulas import Formulas
    from flyvec.embedding.parts import assembled
    from flyvec.embedding.weights import Factors, Tables

    old, tokenizer = state["synapses"], Tokenizer.restored(state, [], state["words"])
    kind = Factors if hasattr(old, "frame") else Tables
    weights = {"formulas": Formulas()} if old is None else assembled(kind, vars(old))
    vars(model).update(state | weights, tokenizer=tokenizer)


def restore_word_map(chart: Any, state: dict[str, Any]) -> None:
    """The first release drew the most frequent words, without clusters."""
    vars(chart).update(state)
    if "_wv" in state:
        import numpy as np

        chart._label(vars(chart).pop("_wv"), np.arange(len(chart.points)), 0)


def restore_hash_index(index: Any, state: bytes | dict[str, Any]) -> None:
    """The first release pickled the attributes, and took whole numbers of any size as ids."""
    if isinstance(state, bytes):
        vars(index).update(vars(index.load(io.BytesIO(state))))
        return
    type(index).__init__(index, state["units"])
    for codes in state["_parts"]:
        index.add(codes, packed=True)
    index._ids = state["ids"]
