"""Sparse binary word codes, learned from a stream of text.

Names are imported at their first use, so that a query never pays for training.
"""

import importlib
from typing import TYPE_CHECKING, Any

from flyvec.errors import FlyvecError
from flyvec.runtime import old_names as old_names  # Released pickles name modules that are gone.

if TYPE_CHECKING:
    from flyvec import models as models
    from flyvec.analysis.change import changed_words
    from flyvec.analysis.corpora import Change, compare_corpora
    from flyvec.analysis.senses import Sense, find_senses
    from flyvec.analysis.usages import Usage, find_usages
    from flyvec.bioword import BioWord
    from flyvec.callbacks import Callback
    from flyvec.corpus.gensim_corpora import LineSentence
    from flyvec.corpus.records import Records
    from flyvec.corpus.text import TextCorpus
    from flyvec.corpus.tokenizer import tokenize
    from flyvec.keyed_hashes import KeyedHashes
    from flyvec.matching.index import TextIndex, TextMatch
    from flyvec.pretrained import load_pretrained
    from flyvec.pretrained.distilling import distill
    from flyvec.runtime.warmup import compile_kernels

__version__ = "0.2.0"
__all__ = [
    "BioWord",
    "Callback",
    "Change",
    "FlyvecError",
    "KeyedHashes",
    "LineSentence",
    "Records",
    "Sense",
    "TextCorpus",
    "TextIndex",
    "TextMatch",
    "Usage",
    "changed_words",
    "compare_corpora",
    "compile_kernels",
    "distill",
    "find_senses",
    "find_usages",
    "load_pretrained",
    "tokenize",
]

_HOMES = {
    "BioWord": "bioword",
    "Callback": "callbacks",
    "Change": "analysis.corpora",
    "KeyedHashes": "keyed_hashes",
    "LineSentence": "corpus.gensim_corpora",
    "Records": "corpus.records",
    "Sense": "analysis.senses",
    "TextCorpus": "corpus.text",
    "TextIndex": "matching.index",
    "TextMatch": "matching.index",
    "Usage": "analysis.usages",
    "changed_words": "analysis.change",
    "compare_corpora": "analysis.corpora",
    "compile_kernels": "runtime.warmup",
    "distill": "pretrained.distilling",
    "find_senses": "analysis.senses",
    "find_usages": "analysis.usages",
    "load_pretrained": "pretrained",
    "tokenize": "corpus.tokenizer",
}

if not TYPE_CHECKING:  # Type checkers would take any misspelled name for one that this gives.

    def __getattr__(name: str) -> Any:
        if name == "models":  # As after `import flyvec as gensim`.
            return importlib.import_module("flyvec.models")
        if name not in _HOMES:
            raise AttributeError(f"module 'flyvec' has no attribute {name!r}")
        return getattr(importlib.import_module(f"flyvec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
