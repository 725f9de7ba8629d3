"""Sparse binary word codes, learned from a stream of text.

Names are imported at their first use, so that a query never pays for training.
"""

import importlib
from typing import TYPE_CHECKING, Any

from flyvec.errors import FlyvecError

if TYPE_CHECKING:
    from flyvec.bioword import BioWord
    from flyvec.callbacks import Callback
    from flyvec.corpus.records import Records
    from flyvec.corpus.text import LineSentence, TextCorpus
    from flyvec.corpus.tokenizer import tokenize
    from flyvec.keyed_hashes import KeyedHashes
    from flyvec.pretrained import load_pretrained

__version__ = "0.1.0"
__all__ = [
    "BioWord",
    "Callback",
    "FlyvecError",
    "KeyedHashes",
    "LineSentence",
    "Records",
    "TextCorpus",
    "load_pretrained",
    "tokenize",
]

_HOMES = {
    "BioWord": "bioword",
    "Callback": "callbacks",
    "KeyedHashes": "keyed_hashes",
    "LineSentence": "corpus.text",
    "Records": "corpus.records",
    "TextCorpus": "corpus.text",
    "load_pretrained": "pretrained",
    "tokenize": "corpus.tokenizer",
}

if not TYPE_CHECKING:  # Type checkers would take any misspelled name for one that this gives.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'flyvec' has no attribute {name!r}")
        return getattr(importlib.import_module(f"flyvec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
