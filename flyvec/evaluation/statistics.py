"""Moved to `scores`."""

from flyvec.evaluation.scores import bootstrap, correlations, spearman

__all__ = ["bootstrap", "correlations", "spearman"]
