"""The names under which pickles of the first release look for a model's weights."""

from collections import namedtuple

from flyvec.model.weights import Factors, Tables

__all__ = ["ContextTable", "Factors", "Tables"]

#: What those weights cached. Nothing reads it.
ContextTable = namedtuple("ContextTable", "rows scales weights attention")
