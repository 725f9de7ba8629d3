"""flyvec under the names and paths of `gensim.models`, so that a script changes one import.

>>> from flyvec.models import KeyedVectors, Word2Vec
>>> Word2Vec.__name__, KeyedVectors.__name__
('BioWord', 'KeyedHashes')
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from flyvec.models import callbacks, keyedvectors
from flyvec.models.keyedvectors import KeyedVectors

_PHRASES = "pass phrases=True to Word2Vec, which finds them and keeps them with the model"
#: What to use for gensim's other models.
_INSTEAD = {
    **dict.fromkeys(("Phrases", "Phraser", "FrozenPhrases", "ENGLISH_CONNECTOR_WORDS"), _PHRASES),
    "FastText": "use Word2Vec, and wv.hash_unseen(word) for a word outside its vocabulary",
    "Doc2Vec": "use Word2Vec, and wv.hash_sentences(texts)",
}
# `from flyvec.models.phrases import Phrases` gets the same advice.
sys.modules[f"{__name__}.phrases"] = sys.modules[__name__]

if TYPE_CHECKING:
    from flyvec.models import word2vec
    from flyvec.models.word2vec import Word2Vec
else:

    def __getattr__(name: str) -> Any:
        if name in _INSTEAD:  # `from ... import` would hide the message of an AttributeError.
            raise ImportError(f"flyvec has no {name}; {_INSTEAD[name]}")
        # The trainer is imported at its first use, so that a query never pays for it.
        if name not in ("Word2Vec", "word2vec"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = importlib.import_module("flyvec.models.word2vec")
        return module if name == "word2vec" else module.Word2Vec


__all__ = ["KeyedVectors", "Word2Vec", "callbacks", "keyedvectors", "word2vec"]
