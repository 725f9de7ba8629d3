"""Sparse binary word codes, learned from a stream of text.

Names are imported at their first use, so that a query never pays for training.
"""

import importlib
from typing import TYPE_CHECKING, Any

from flyvec.errors import FlyvecError as FlyvecError

# Released pickles name modules that are gone, and this provides them.
from flyvec.migration import pickles as _pickles  # noqa: F401

__version__ = "0.3.0"

if TYPE_CHECKING:  # Type checkers would take any misspelled name for one that `__getattr__` gives.
    from flyvec import models as models
    from flyvec.analysis.change import changed_words as changed_words
    from flyvec.analysis.corpora import Change as Change, compare_corpora as compare_corpora
    from flyvec.analysis.nearest_uses import Usage as Usage, find_usages as find_usages
    from flyvec.analysis.sense_induction import Sense as Sense, find_senses as find_senses
    from flyvec.biodoc import BioDoc as BioDoc
    from flyvec.biograph import BioGraph as BioGraph
    from flyvec.bioword import BioWord as BioWord
    from flyvec.callbacks import Callback as Callback
    from flyvec.corpus.gensim_corpora import LineSentence as LineSentence
    from flyvec.corpus.records import Records as Records
    from flyvec.corpus.text_corpus import TextCorpus as TextCorpus
    from flyvec.corpus.tokenizer import tokenize as tokenize
    from flyvec.keyed_hashes import KeyedHashes as KeyedHashes
    from flyvec.matching.index import TextIndex as TextIndex, TextMatch as TextMatch
    from flyvec.pretrained import load_pretrained as load_pretrained
    from flyvec.pretrained.distilling import distill as distill
    from flyvec.runtime.warmup import compile_kernels as compile_kernels
else:
    _HOMES = {
        "analysis.change": ["changed_words"],
        "analysis.corpora": ["Change", "compare_corpora"],
        "analysis.sense_induction": ["Sense", "find_senses"],
        "analysis.nearest_uses": ["Usage", "find_usages"],
        "biodoc": ["BioDoc"],
        "biograph": ["BioGraph"],
        "bioword": ["BioWord"],
        "callbacks": ["Callback"],
        "corpus.gensim_corpora": ["LineSentence"],
        "corpus.records": ["Records"],
        "corpus.text_corpus": ["TextCorpus"],
        "corpus.tokenizer": ["tokenize"],
        "keyed_hashes": ["KeyedHashes"],
        "matching.index": ["TextIndex", "TextMatch"],
        "pretrained": ["load_pretrained"],
        "pretrained.distilling": ["distill"],
        "runtime.warmup": ["compile_kernels"],
    }
    __all__ = sorted(["FlyvecError", *(name for names in _HOMES.values() for name in names)])

    def __getattr__(name: str) -> Any:
        if name == "models":  # As after `import flyvec as gensim`.
            return importlib.import_module("flyvec.models")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"flyvec.{home}"), name)
        raise AttributeError(f"module 'flyvec' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
