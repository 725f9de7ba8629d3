"""gensim's models, under the names and paths of `gensim.models`, so a script changes one import.

They give real numbers, as gensim's do, and need no gensim.
"""

import importlib
from typing import TYPE_CHECKING, Any

from flyvec.models.advice import missing_name

_HOMES = {name: name.lower() for name in ("Doc2Vec", "FastText", "KeyedVectors", "Word2Vec")}

if TYPE_CHECKING:
    from flyvec.models.doc2vec import Doc2Vec as Doc2Vec
    from flyvec.models.fasttext import FastText as FastText
    from flyvec.models.keyedvectors import KeyedVectors as KeyedVectors
    from flyvec.models.word2vec import Word2Vec as Word2Vec
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        # A module is imported at its first use, so that a query never pays for the trainer.
        if name in _HOMES:
            return getattr(__getattr__(_HOMES[name]), name)
        if name not in (*_HOMES.values(), "callbacks", "phrases"):
            missing_name(name)
        return importlib.import_module(f"{__name__}.{name}")
