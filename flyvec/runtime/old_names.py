"""Modules that no longer exist, but that released pickles name. Importing this provides them."""

import importlib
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
