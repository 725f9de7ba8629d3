"""`gensim.models.callbacks`."""

from flyvec.callbacks import Callback
from flyvec.models import advice

CallbackAny2Vec, __getattr__ = Callback, advice.missing_name
