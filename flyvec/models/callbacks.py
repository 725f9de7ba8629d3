"""The names of `gensim.models.callbacks`."""

from flyvec.callbacks import Callback

CallbackAny2Vec = Callback

__all__ = ["CallbackAny2Vec"]
