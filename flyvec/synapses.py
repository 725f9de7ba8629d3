"""The names under which pickles of the first release look for a model's weights."""

from flyvec.model.weights import ContextTable, Factors, Tables

__all__ = ["ContextTable", "Factors", "Tables"]
