"""`gensim.models.phrases`. Each of its names raises an error that says what to use."""

from flyvec.models import advice

__getattr__ = advice.missing_name
